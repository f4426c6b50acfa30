"""The largest files that are read. Each limit is checked before the memory is taken."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from sparsegev.errors import InputError

MAX_BYTES = 16 << 30  # Of text or of an archive's contents. Larger data belong in a mapped .npy file.
MAX_COLUMNS = 2_000_000  # Of text. Twice the probes of a methylation array.
# Real tables shrink 3 to 30 times when packed, and a file made to exhaust memory 200 times or more.
MAX_EXPANSION = 100
SMALL_BYTES = 64 << 20  # Any file may expand this far.
SMALL_CELLS = 20_000_000  # A table may span this many cells, however few are filled.


def require_size(path: Path, size: int) -> None:
    """Refuse a file whose contents take `size` bytes, if that is past a limit."""
    if size > MAX_BYTES:
        raise InputError(f"{path} holds more than the limit of {MAX_BYTES >> 30} GB. Save it as .npy.")
    if size > max(SMALL_BYTES, MAX_EXPANSION * path.stat().st_size):
        raise InputError(
            f"{path} expands past the limit, which is {MAX_EXPANSION} times its own size or {SMALL_BYTES >> 20} MB. "
            "If it really holds so much data, unpack it, or save it without compression."
        )


def require_zip_size(path: Path) -> None:
    """Refuse a zip archive that expands too far. Python never unpacks more than the sizes that it lists."""
    with ZipFile(path) as archive:
        require_size(path, sum(member.file_size for member in archive.infolist()))


def require_filled(path: Path, rows: int, columns: int, filled: int) -> None:
    """Refuse a huge table that is nearly all empty, as a stray cell far from the others makes it."""
    if rows * columns > max(SMALL_CELLS, 20 * filled):
        raise InputError(
            f"{path} reaches row {rows:,} and column {columns:,} but is nearly empty, and the limit for such a "
            f"table is {SMALL_CELLS:,} cells. Delete the stray cells or blank rows."
        )


def opener(path: Path) -> Any:
    """Return the function that opens a file, and unpacks it if its name ends in .gz."""
    return gzip.open if path.suffix.lower() == ".gz" else open


def chunks(path: Path) -> Iterator[bytes]:
    """Go through a file's contents until they pass a limit. gzip records no size that can be trusted."""
    require_size(path, path.stat().st_size)
    with opener(path)(path, "rb") as stream:
        while chunk := stream.read(1 << 18):
            require_size(path, stream.tell())
            yield chunk
