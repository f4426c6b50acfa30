"""Writing results so that a failure leaves earlier output whole, and users' text stays text."""

import os
import re
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import current_thread, main_thread
from typing import Any

from sparsegev.errors import InputError

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@contextmanager
def staged(folder: str | Path) -> Iterator[Path]:
    """Yield a temporary folder whose files are moved into `folder` if the block succeeds.

    Files of `folder` that the block does not write again are left alone.
    """
    folder = Path(folder)
    is_new = not folder.exists()
    with _clean_up_on_sigterm():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            # Inside the folder, so that each move is a rename within one file system.
            with TemporaryDirectory(prefix=".staged-", dir=folder) as name:
                yield Path(name)
                _move_files(Path(name), folder)
        except OSError as error:
            if error.filename and not Path(error.filename).absolute().is_relative_to(folder.absolute()):
                raise  # The block failed on some other file.
            cause = "it is a file" if folder.is_file() else error.strerror or error
            raise InputError(f"Cannot write to the folder {folder}: {cause}.") from error
        finally:
            if is_new and folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()


@contextmanager
def _clean_up_on_sigterm() -> Iterator[None]:
    """Make SIGTERM unwind the block, as Ctrl-C does, unless the program has a handler of its own."""
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _move_files(stage: Path, folder: Path) -> None:
    moves = {path: folder / path.relative_to(stage) for path in stage.rglob("*") if path.is_file()}
    for target in moves.values():
        target.parent.mkdir(parents=True, exist_ok=True)
        _refuse_protected(target)
    for path, target in moves.items():
        if _is_written_in_place(target):
            target.write_bytes(path.read_bytes())
            continue
        if target.exists():
            shutil.copymode(target, path)
        os.replace(path, target)


def _is_written_in_place(path: Path) -> bool:
    """Tell a link, a pipe or a device, which a rename would destroy, from a plain file."""
    return path.is_symlink() or (path.exists() and (not path.is_file() or path.stat().st_nlink > 1))


def _refuse_protected(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")


def require_writable(path: str | Path) -> None:
    """Refuse, before any long work, a path at which `write_text` would fail."""
    path = Path(path)
    _refuse_protected(path)
    if not _is_written_in_place(path):
        with staged(path.parent):
            pass


def write_text(path: str | Path, text: str) -> None:
    """Write UTF-8 text, making the folder if need be.

    A plain file is replaced atomically, and keeps its mode. A link, a pipe or a device is written through.
    """
    path, content = Path(path), text.encode()
    _refuse_protected(path)
    if _is_written_in_place(path):
        path.write_bytes(content)
        return
    with staged(path.parent) as stage:
        (stage / path.name).write_bytes(content)


def write_table(frame: Any, path: str | Path) -> None:
    """Write a data frame as `table_text` spells it, in the manner of `write_text`."""
    write_text(path, table_text(frame))


def table_text(frame: Any) -> str:
    """Spell a data frame as CSV.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. The index is written if it has a
    name or holds anything but integers.
    """
    if any(name is not None for name in frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    safe = frame.rename(columns=_inert)
    for j, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biuf":
            safe.isetitem(j, frame.iloc[:, j].astype(object).map(_inert))
    # Only with CRLF as the line end is a cell that holds a lone CR quoted.
    text = safe.to_csv(index=False, lineterminator="\r\n")
    return re.sub(r'("[^"]*")|\r(?=\n)', r"\1", text)


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
