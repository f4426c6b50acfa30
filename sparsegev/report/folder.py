"""An output folder, in which we replace or remove only what we wrote.

A file is ours while its checksum is the one that we recorded. The record has the format of ``sha256sum``.
"""

import hashlib
import json
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sparsegev.errors import InputError, listing
from sparsegev.tables import require_writable, staged, write_text

RECORD = "sparsegev.sha256"
_ENTRY = re.compile(r"([0-9a-f]{64})  (.+)")
_DRAWING_NS = 10**8  # Release 0.1.0 took longer to draw its page, and copying a file takes less.


@dataclass(frozen=True)
class OutputFolder:
    """A folder that holds our output, and perhaps the user's files too.

    Parameters
    ----------
    path : Path
    unrecorded : collection of str
        The files that count as ours if the folder has no record, because release 0.1.0 wrote it.
    """

    path: Path
    unrecorded: Collection[str] = ()

    def require_room(self, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
        """Refuse, before any long work, to write these files over an input or over a file that is not ours."""
        names, ours = set(names), self._ours()
        at_risk = {(self.path / name).resolve() for name in names.union(ours)}
        for path in inputs:
            if path.resolve() in at_risk:
                raise InputError(
                    f"Writing to {self.path} would replace the input {path}. Choose another folder."
                )
        self._refuse_foreign(names, ours)
        for name in (RECORD, *names.intersection(ours)):
            require_writable(self.path / name)

    @contextmanager
    def writing(self, keep: Collection[str] = ()) -> Iterator[Path]:
        """Yield a temporary folder whose files take the place of our earlier output if the block succeeds.

        Earlier files that are not written again would pass for part of the new output, so they are removed,
        unless they are named in `keep` or the user has changed them.
        """
        with staged(self.path) as stage:
            yield stage
            files = (path for path in stage.rglob("*") if path.is_file())
            new = {path.relative_to(stage).as_posix(): file_checksum(path) for path in files}
            old = self._ours()
            self._refuse_foreign(new, old)
            self._record([*old.items(), *new.items()])  # Both are ours if the moves are cut short.
        for name in old.keys() - new.keys() - set(keep):
            (self.path / name).unlink()
            del old[name]
        self._record((old | new).items())

    def _ours(self) -> dict[str, str]:
        """The checksum of each file that is still as we wrote it."""
        record = self.path / RECORD
        if not os.path.lexists(record):
            return {name: file_checksum(self.path / name) for name in self.unrecorded if self._holds(name)}
        lines = record.read_text("utf-8", "replace").splitlines() if self._holds(RECORD) else [""]
        entries = [entry.groups() for entry in map(_ENTRY.fullmatch, lines) if entry]
        if len(entries) < len(lines):
            raise InputError(
                f"{record} is not a record that sparsegev wrote. Move it, or choose another folder."
            )
        return {
            name: checksum
            for checksum, name in entries
            if self._holds(name) and file_checksum(self.path / name) == checksum
        }

    def _holds(self, name: str) -> bool:
        """Whether this is a plain file inside the folder. We write no links, so a link is the user's."""
        path = self.path / name
        return path.is_file() and not path.is_symlink() and path.resolve().is_relative_to(self.path.resolve())

    def _refuse_foreign(self, names: Iterable[str], ours: Collection[str]) -> None:
        if foreign := sorted(
            name for name in names if name not in ours and os.path.lexists(self.path / name)
        ):
            raise InputError(
                f"Writing to {self.path} would replace {listing(foreign)}, which an earlier run did not write or "
                "which changed since. Move or delete what is in the way, or choose another folder."
            )

    def _record(self, entries: Iterable[tuple[str, str]]) -> None:
        write_text(self.path / RECORD, "".join(f"{checksum}  {name}\n" for name, checksum in sorted(entries)))


def fit_folder(path: str | Path) -> OutputFolder:
    """The output folder of a fit."""
    return OutputFolder(Path(path), _unchanged_since_release_0_1(Path(path)))


def _unchanged_since_release_0_1(folder: Path) -> list[str]:
    """The files of a fit's report that has no checksums, going by their times.

    Release 0.1.0 wrote the tables and the model, then summary.json, which lists them, then report.html, and then
    moved them all into place. A file whose time is out of that order was changed later. A copy that did not
    keep the times tells nothing, so none of its files counts.
    """
    summary, page = folder / "summary.json", folder / "report.html"
    if not (summary.is_file() and page.is_file()):
        return []
    try:
        names = json.loads(summary.read_bytes())["files"]
        written = {name: (folder / name).stat().st_mtime_ns for name in names if (folder / name).exists()}
        listed, drawn, moved = written[summary.name], written.pop(page.name), summary.stat().st_ctime_ns
    except (OSError, ValueError, KeyError, TypeError):
        return []
    if drawn - listed < _DRAWING_NS:
        return []
    unchanged = [name for name, time in written.items() if time <= listed]
    return [*unchanged, page.name] if drawn <= moved else unchanged


def file_checksum(path: Path) -> str:
    """The SHA-256 of a file's contents."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
