"""Cutting delimited text into cells with Arrow's CSV reader, a block of rows at a time."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv

from sparsegev.errors import InputError
from sparsegev.tables.grids import TextGrid, in_threads
from sparsegev.tables.limits import MAX_COLUMNS, chunks, opener, require_filled
from sparsegev.tables.numerals import NUMBER, split_off_decimals

BLOCK = 1 << 19  # Characters cut at a time, so that the work stays in the cache.
NARROW = 200  # Arrow spends microseconds on each column of a block, which outweighs the cells in wider files.
_LINES = 200  # The most that show the separator, or that one cell may span.
_END = b"\x1e"  # ASCII's record separator.
_QUOTED = re.compile(rb'"(?<![^,;|\s]")(?:[^"]++|"")*+"(?![^,;|\s])')  # A whole cell in quotes.


def read_grid(path: Path) -> TextGrid:
    """Read delimited text. Rows with too few or too many cells are made to fit, and are listed in the grid."""
    with opener(path)(path, "rt", encoding=_encoding(path)) as stream:
        lines = _first_lines(stream, path)
        separator = _separator(lines)
        is_padded = any(_unpadded(line, separator) != line for line in lines)
        width = 1 + sorted(_unpadded(line, separator).count(separator) for line in lines)[len(lines) // 2]
        if width > MAX_COLUMNS:
            raise InputError(f"{path} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Transpose it.")
        grid = TextGrid([], width, separator.decode())

        def cut(block: bytes, lines: range) -> tuple[pa.Array, np.ndarray | None, dict[int, int]]:
            cells, misfits = _cells(_unpadded(block, separator) if is_padded else block, separator, width)
            grid.has_quotes |= b'"' in block
            if len(cells) < len(lines) * width:  # Some line ends are in quotes, which Arrow lets stray.
                rows = _QUOTED.sub(b"q", block).splitlines()
                if len(cells) < len(rows) * width:
                    line = next(i for i, row in zip(lines, rows, strict=False) if b'"' in row)
                    raise InputError(f"{path}, near line {line}: a quote is out of place.")
            if width <= NARROW or lines[0] == 1:  # A header of numbers keeps its spelling.
                return cells, None, misfits
            return *split_off_decimals(cells), misfits

        stream.seek(0)
        n_rows = 0
        for cells, decimals, misfits in in_threads(cut, _blocks(stream, path, width)):
            if decimals is not None:
                grid.decimals[len(grid.blocks)] = decimals
            grid.blocks.append(cells)
            grid.misfits |= {n_rows + i: length for i, length in misfits.items()}
            n_rows += len(cells) // width
    return grid


def _encoding(path: Path) -> str:
    # The library holds its input twice, so it is spared the ASCII, which is the same in every candidate. The first
    # three options turn off its test for natural language, which tables of numbers fail.
    match = from_bytes(
        b"".join(chunk for chunk in chunks(path) if not chunk.isascii()),
        steps=1,
        chunk_size=1,
        threshold=np.inf,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise _not_text(path)
    return match.encoding.replace("utf_8", "utf_8_sig")


def _not_text(path: Path) -> InputError:
    return InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as 'CSV UTF-8'.")


def _first_lines(stream: TextIO, path: Path) -> list[bytes]:
    """The first lines that are neither blank nor comments, with the text in quotes taken out."""
    lines: list[str] = []
    comment = ""
    for line in filter(str.strip, stream):
        if line.startswith(("#", "!")):
            comment = line
            continue
        lines.append(line)
        if len(lines) == _LINES or (len(lines) > 4 and len(lines) * len(line) > BLOCK):
            break
    text = "".join(lines) or comment
    if not text:
        raise InputError(f"{path} is empty.")
    if "\0" in text:
        raise _not_text(path)
    return _QUOTED.sub(b'""', text.encode()).splitlines()


def _separator(lines: list[bytes]) -> bytes:
    """Choose the character that cuts most lines into the same number of cells."""

    def agreement(separator: bytes) -> int:
        return max(Counter(line.count(separator) for line in lines if separator in line).values(), default=0)

    best = max((b"\t", b";", b",", b"|"), key=agreement)
    if 2 * sum(best in line for line in lines) > len(lines):
        return best
    # Spaces separate only where there are numbers or quotes: a list of labels may hold "stage 2".
    two_cells = re.compile(rf'(^|\s)(""|{NUMBER})\s+(""|{NUMBER})(\s|$)'.encode())
    is_spaced = 2 * sum(bool(two_cells.search(line)) for line in lines) >= len(lines)
    return b" " if is_spaced or lines[0].split()[:2] == [b"FID", b"IID"] else best  # The latter is PLINK's.


def _unpadded(text: bytes, separator: bytes) -> bytes:
    """Remove the spaces that Arrow would take for empty cells, or that would hide a quote from it."""
    if separator != b" ":
        return re.sub(re.escape(separator) + b' +"', separator + b'"', text) if b'"' in text else text
    text = re.sub(rb'("[^"\n]*")|[ \t]{2,}|\t', lambda match: match[1] or b" ", text)
    return re.sub(rb"(?m)^ | $", b"", text)


def _blocks(stream: TextIO, path: Path, width: int) -> Iterator[tuple[bytes, range]]:
    """Yield blocks of whole rows in UTF-8, each with the numbers of its lines."""
    start, size = 1, 0
    while block := (stream.read(BLOCK) + stream.readline()).encode():
        for _ in range(_LINES):
            if _count(block, '"') % 2 == 0:
                break
            block += stream.readline().encode()  # The block ended inside quotes.
        block += b"" if block.endswith(b"\n") else b"\n"
        stop, size = start + _count(block, "\n"), size + len(block)
        require_filled(path, stop - 1, width, size)
        yield block, range(start, stop)
        start = stop


def _count(block: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(character)))  # Faster than bytes.count.


def _cells(block: bytes, separator: bytes, width: int) -> tuple[pa.Array, dict[int, int]]:
    """Cut a block into `width` columns, end to end. Also return the true length of each row that does not fit."""
    if width <= NARROW:
        with suppress(pa.ArrowInvalid):
            return _read_csv(block, separator.decode(), width), {}

    # Wide or ragged rows are given to Arrow as one column: each cell on a line of its own, and _END after a row.
    cells = _read_csv(block.replace(b"\n", b"\n" + _END + b"\n").replace(separator, b"\n"), "\x1f", 1)
    if b"\n" in cells.buffers()[2].to_pybytes():  # Restore what was inside quotes.
        cells = pc.replace_substring(cells, "\n", separator)
        cells = pc.replace_substring(cells, separator + _END + separator, "\n")
    ends = np.flatnonzero(pc.equal(cells, _END.decode()).fill_null(False))
    starts, steps = np.r_[0, ends + 1][:-1], np.arange(width)[:, None]
    misfits = {
        i: int(ends[i] - starts[i])
        for i in np.flatnonzero(ends - starts != width).tolist()
        # Spare separators at the end of a row shift no cell.
        if ends[i] - starts[i] < width or set(cells[starts[i] + width : ends[i]].to_pylist()) != {""}
    }
    places = np.where(starts + steps < ends, starts + steps, len(cells))
    return pa.concat_arrays([cells, pa.array([""])]).take(places.ravel()), misfits


def _read_csv(text: bytes, separator: str, width: int) -> pa.Array:
    names = list(map(str, range(width)))
    table = csv.read_csv(
        pa.py_buffer(text),
        csv.ReadOptions(column_names=names, block_size=len(text) + 1, use_threads=False),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=["NA"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            check_utf8=False,
        ),
    )
    return pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
