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
        block = block if block.endswith(b"\n") else block + b"\n"
        cells, misfits = _cells(_unpadded(block, separator) if is_padded else block, separator, width)
        # Arrow lets a quote that is never closed swallow the lines below it.
        if cells is None or len(cells) < width * n_lines[k]:
            unquoted = _QUOTED.sub(b"", block).splitlines()
            if cells is None or len(cells) < width * len(unquoted):
                line = sum(n_lines[:k]) + next((i for i, line in enumerate(unquoted, 1) if b'"' in line), 1)
                raise InputError(f"{path}, near line {line}: a quote is out of place.")
        return cells, misfits

    grid, start = TextGrid([], width, separator.decode(), has_quotes='"' in text), 0
    for cells, misfits in in_threads(cut, len(spans)):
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


def _spans(text: str) -> tuple[list[slice], list[int]]:
    """Divide text into blocks of whole rows, and count the lines of each."""
    middle = len(text) // 2
    line_length = text.find("\n", middle) - text.rfind("\n", 0, middle)
    size = min(max(BLOCK_BYTES, BLOCK_ROWS * line_length), MAX_BLOCK_BYTES)
    spans, n_lines, start = [], [], 0
    while start < len(text):
        stop = text.find("\n", start + size) + 1 or len(text)
        block = np.frombuffer(
            text[start:stop].encode(), np.uint8
        )  # NumPy counts several times faster than str.
        n_lines.append(np.count_nonzero(block == ord("\n")) + (text[stop - 1] != "\n"))
        if np.count_nonzero(block == ord('"')) % 2 and (rest := _REST_OF_ROW.match(text, stop, stop + size)):
            stop = rest.end()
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
