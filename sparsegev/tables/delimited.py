"""Cutting delimited text into cells, with Arrow's CSV reader."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv

from sparsegev.errors import InputError
from sparsegev.tables.grids import TextGrid, in_threads
from sparsegev.tables.limits import MAX_COLUMNS, read_bytes, require_filled
from sparsegev.tables.numerals import NUMBER

# A block is small enough for the cache, unless it then has too few rows to repay Arrow's cost for each column.
BLOCK_BYTES, BLOCK_ROWS, MAX_BLOCK_BYTES = 1 << 20, 256, 32 << 20
_QUOTED = re.compile(rb'"(?<![^,;|\s]")(?:[^"]++|"")*+"(?![^,;|\s])')  # A whole cell in quotes.


def read_grid(path: Path) -> TextGrid:
    """Read delimited text. Rows with too few or too many cells are made to fit, and are listed in the grid."""
    blocks = _blocks(_decoded(path))
    lines = _sample(blocks)
    if not lines:
        raise InputError(f"{path} is empty.")
    separator = _separator(lines)
    if any(_unpadded(line, separator) != line for line in lines):
        blocks = [_unpadded(block, separator) for block in blocks]
        lines = _sample(blocks)
    width = 1 + sorted(line.count(separator) for line in lines)[len(lines) // 2]
    if width > MAX_COLUMNS:
        raise InputError(f"{path} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Transpose it.")
    n_lines = [np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")) for block in blocks]
    require_filled(path, sum(n_lines), width, sum(map(len, blocks)))
    grid = TextGrid([], width, separator.decode(), has_quotes=any(b'"' in block for block in blocks))

    def cut(k: int) -> tuple[pa.Array, dict[int, int]]:
        block, blocks[k] = blocks[k], b""  # Free the text as its cells are made.
        cells, misfits = _cells(block, separator, width)
        rows = 0 if cells is None else len(cells) // width
        # Arrow lets a quote that is never closed swallow the lines below it.
        if cells is None or (rows < n_lines[k] and rows != _QUOTED.sub(b"", block).count(b"\n")):
            lines = enumerate(_QUOTED.sub(b"", block).splitlines(), 1 + sum(n_lines[:k]))
            first = next((number for number, line in lines if b'"' in line), "?")
            raise InputError(f"{path}, near line {first}: a quote is out of place.")
        return cells, misfits

    start = 0
    for cells, misfits in in_threads(cut, len(blocks)):
        grid.blocks.append(cells)
        grid.misfits |= {start + row: length for row, length in misfits.items()}
        start += len(cells) // width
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


def _blocks(text: str) -> list[bytes]:
    """Cut text into blocks of whole rows, each of which ends in a line end."""
    middle = len(text) // 2
    line_length = text.find("\n", middle) - text.rfind("\n", 0, middle)
    size, blocks, start = min(max(BLOCK_BYTES, BLOCK_ROWS * line_length), MAX_BLOCK_BYTES), [], 0
    while start < len(text):
        stop = text.find("\n", start + size) + 1 or len(text)
        is_in_quotes = text.find('"', start, stop) >= 0 and text.count('"', start, stop) % 2
        while is_in_quotes and stop < min(len(text), start + 2 * size):  # Past that, the quote is a stray.
            previous, stop = stop, text.find("\n", stop) + 1 or len(text)
            is_in_quotes ^= text.count('"', previous, stop) % 2
        blocks.append(text[start:stop].encode())
        start = stop
    if blocks and not blocks[-1].endswith(b"\n"):
        blocks[-1] += b"\n"
    return blocks


def _sample(blocks: list[bytes]) -> list[bytes]:
    """The first and last lines that are neither blank nor comments, with the text in quotes taken out."""
    lines = [
        line for block in blocks[:1] + blocks[1:][-1:] for line in _QUOTED.sub(b'""', block).splitlines()
    ]
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if line[0] not in b"#!"] or lines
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


def _cells(block: bytes, separator: bytes, width: int) -> tuple[pa.Array | None, dict[int, int]]:
    """Return a block's columns end to end, or None if quotes forbid, and the length of each row that misfits."""
    table, invalid = _parse(block, separator, width)
    misfits, fitted = {}, {}
    for row in invalid:
        line, spare = row.text.encode(), row.actual_columns - width
        if spare > 0 and line.endswith(separator * spare):  # Spare separators shift no cell.
            fitted[line] = line[:-spare]
            continue
        misfits[row.number - 1] = row.actual_columns
        if spare < 0:
            fitted[line] = (line if line.strip() else b"") + separator * -spare
        else:
            fitted[line] = b'"' + line.replace(b'"', b"") + b'"' + separator * (width - 1)
    if invalid:
        block = b"".join(fitted.get(line, line) + b"\n" for line in block.splitlines())
        table, invalid = _parse(block, separator, width)
    return None if invalid else pa.concat_arrays(table.combine_chunks().to_batches()[0].columns), misfits


def _parse(block: bytes, separator: bytes, width: int) -> tuple[pa.Table, list[Any]]:
    """Return the rows that have `width` cells, blank lines among them, and Arrow's account of the others."""
    names, invalid = list(map(str, range(width))), []

    def skip(row: Any) -> str:
        invalid.append(row)
        return "skip"

    table = csv.read_csv(
        pa.py_buffer(block),
        csv.ReadOptions(column_names=names, block_size=len(block) + 1, use_threads=False),
        csv.ParseOptions(
            delimiter=separator.decode(),
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=skip,
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=["NA"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
            check_utf8=False,
        ),
    )
    return table, invalid
