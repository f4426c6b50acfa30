"""Cutting delimited text into cells, with Arrow's CSV reader."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv

from sparsegev.errors import InputError
from sparsegev.tables.grids import TextGrid, in_threads
from sparsegev.tables.limits import MAX_COLUMNS, read_bytes, require_filled
from sparsegev.tables.numerals import NUMBER

BLOCK = 1 << 19  # Characters cut at a time, so that the work stays in the cache.
_END = b"\x1e"  # ASCII's record separator.
_ROW_END = b"\n" + _END + b"\n"
_QUOTED = re.compile(rb'"(?<![^,;|\s]")(?:[^"]++|"")*+"(?![^,;|\s])')  # A whole cell in quotes.
_REST_OF_ROW = re.compile(r'[^"]*+"(?:[^"\n]++|"[^"]*+")*+(?:\n|\Z)')  # From inside quotes.
_DATA_LINE = re.compile(rb"(?![#!])\s*\S")


def read_grid(path: Path) -> TextGrid:
    """Read delimited text. Rows with too few or too many cells are made to fit, and are listed in the grid."""
    text = _decoded(path)
    spans, n_lines = _spans(text)
    lines = _sample([text[span].encode() for span in spans[:1] + spans[1:][-1:]])
    if not lines:
        raise InputError(f"{path} is empty.")
    separator = _separator(lines)
    is_padded = any(_unpadded(line, separator) != line for line in lines)
    width = 1 + sorted(_unpadded(line, separator).count(separator) for line in lines)[len(lines) // 2]
    if width > MAX_COLUMNS:
        raise InputError(f"{path} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Transpose it.")
    require_filled(path, sum(n_lines), width, len(text))

    def cut(k: int) -> tuple[pa.Array, dict[int, int]]:
        block = text[spans[k]].encode()
        cells = _cells(_unpadded(block, separator) if is_padded else block, separator)
        ends = np.flatnonzero(pc.equal(cells, _END.decode()).fill_null(False))
        if len(ends) < n_lines[k] and (line := _stray_quote(block, len(ends))):
            raise InputError(f"{path}, near line {sum(n_lines[:k]) + line}: a quote is out of place.")
        return _fitted(cells, ends, width)

    grid, start = TextGrid([], width, separator.decode(), has_quotes='"' in text), 0
    for cells, misfits in in_threads(cut, len(spans)):
        grid.blocks.append(cells)
        grid.misfits |= {start + row: length for row, length in misfits.items()}
        start += len(cells) // (width + 1)
    return grid


def _decoded(path: Path) -> str:
    # The first three options turn off the library's test for natural language, which tables of numbers fail.
    match = from_bytes(
        read_bytes(path),
        steps=1,
        chunk_size=1,
        threshold=np.inf,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in str(match):
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as 'CSV UTF-8'.")
    return str(match)


def _spans(text: str) -> tuple[list[slice], list[int]]:
    """Divide text into blocks of whole rows, and count the lines of each."""
    spans, n_lines, start = [], [], 0
    while start < len(text):
        stop = text.find("\n", start + BLOCK) + 1 or len(text)
        block = np.frombuffer(text[start:stop].encode(), np.uint8)  # NumPy counts faster than str.
        n_lines.append(int(np.count_nonzero(block == ord("\n"))) + (text[stop - 1] != "\n"))
        if np.count_nonzero(block == ord('"')) % 2 and (rest := _REST_OF_ROW.match(text, stop, stop + BLOCK)):
            stop = rest.end()  # The block ended inside quotes.
            n_lines[-1] += rest[0].count("\n")
        spans.append(slice(start, stop))
        start = stop
    return spans, n_lines


def _sample(blocks: list[bytes]) -> list[bytes]:
    """The first and last lines that are neither blank nor comments, with the text in quotes taken out."""
    lines = [line for block in blocks for line in _QUOTED.sub(b'""', block).splitlines()]
    lines = [*filter(_DATA_LINE.match, lines)] or [*filter(bytes.strip, lines)]
    return lines[:10] + lines[10:][-30:]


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
    return re.sub(rb"(?m)^ | (?=\r?$)", b"", text)


def _cells(block: bytes, separator: bytes) -> pa.Array:
    """Cut a block into one array of cells, in which `_END` follows each row.

    Arrow spends microseconds and kilobytes on each column, and takes no ragged rows. So it is given a file of one
    column, with each cell on a line of its own.
    """
    if b"\r" in block:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    column = np.frombuffer(block.removesuffix(b"\n").replace(b"\n", _ROW_END) + _ROW_END, np.uint8)
    # Arithmetic turns the separators into line ends several times faster than bytes.replace.
    column = column - (column == ord(separator)) * np.uint8((ord(separator) - ord("\n")) % 256)
    table = csv.read_csv(
        pa.py_buffer(column),
        csv.ReadOptions(column_names=["cell"], block_size=len(column) + 1, use_threads=False),
        csv.ParseOptions(delimiter="\x1f", ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types={"cell": pa.string()},
            null_values=["NA"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            check_utf8=False,
        ),
    )
    cells = table["cell"].chunk(0)
    if b'"' in block and b"\n" in cells.buffers()[2].to_pybytes():  # Restore what was inside quotes.
        cells = pc.replace_substring(cells, "\n", separator)
        cells = pc.replace_substring(cells, separator + _END + separator, "\n")
    return cells


def _stray_quote(block: bytes, n_rows: int) -> int | None:
    """Find the line of a quote that swallowed the rows below it, which Arrow allows."""
    lines = _QUOTED.sub(b"q", block).splitlines()
    if len(lines) <= n_rows:  # The line ends are inside proper cells.
        return None
    return next((i for i, line in enumerate(lines, 1) if b'"' in line), 1)


def _fitted(cells: pa.Array, ends: np.ndarray, width: int) -> tuple[pa.Array, dict[int, int]]:
    """Give each row `width` cells and its end. Also return the true length of each row that this changes."""
    lengths = np.diff(ends, prepend=-1) - 1
    if (lengths == width).all():
        return cells, {}
    starts, steps = ends - lengths, np.arange(width + 1)
    places = np.where(steps < np.minimum(lengths, width)[:, None], starts[:, None] + steps, len(cells))
    # Spare separators at the end of a row shift no cell.
    filled = np.cumsum(pc.binary_length(cells).fill_null(1).to_numpy() > 0)
    is_misfit = (lengths < width) | (filled[ends - 1] > filled[np.minimum(starts + width, ends) - 1])
    misfits = dict(zip(np.flatnonzero(is_misfit).tolist(), lengths[is_misfit].tolist(), strict=True))
    return pa.concat_arrays([cells, pa.array([""])]).take(places.ravel()), misfits
