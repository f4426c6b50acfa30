"""Writing results so that a failure leaves earlier output whole, and users' text stays text."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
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
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Inside the folder, so that each move is a rename within one file system.
        with TemporaryDirectory(prefix=".staged-", dir=folder) as name:
            stage = Path(name)
            yield stage
            moves = {path: folder / path.relative_to(stage) for path in stage.rglob("*") if path.is_file()}
            for target in moves.values():
                target.parent.mkdir(parents=True, exist_ok=True)
                if target.is_dir():
                    raise InputError(f"Cannot write {target}: it is a folder.")
            for path, target in moves.items():
                os.replace(path, target)
    except OSError as error:
        if error.filename and not Path(error.filename).absolute().is_relative_to(folder.absolute()):
            raise  # The block failed on some other file.
        cause = "it is a file" if folder.is_file() else error.strerror or error
        raise InputError(f"Cannot write to the folder {folder}: {cause}.") from error
    finally:
        if is_new and folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def write_text(path: str | Path, text: str) -> None:
    """Write UTF-8 text atomically, making the folder if need be."""
    path = Path(path)
    with staged(path.parent) as stage:
        (stage / path.name).write_text(text, encoding="utf-8", newline="")


def write_table(frame: Any, path: str | Path) -> None:
    """Write a data frame as `table_text` spells it, atomically."""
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
