"""Finding the table in delimited text or a sheet: the separator, titles, blank rows and the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparsegev.errors import InputError
from sparsegev.tables.numerals import NUMBER, decimal_mark, matches
from sparsegev.tables.source import Mark
from sparsegev.tables.table import TextTable, default_names

# Is the first row a header? It is given that row, the next, and the number of rows with both.
HeaderRule = Callable[[list[str], list[str], int], bool]
_SAMPLE = 20_000  # Cells from which the decimal mark is found.


@dataclass
class Rows:
    """Rows of cells laid end to end, with the length and the line number of each."""

    cells: pa.Array
    lengths: np.ndarray
    lines: np.ndarray
    separator: str = ""


def split(text: str, path: Path) -> Rows:
    """Cut text into cells."""
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    separator = _separator(lines[:200].filter(pc.not_equal(lines[:200], ""))[:40].to_pylist())
    if separator == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = pc.split_pattern(lines, separator)
    cells = rows.flatten()
    if not text.isascii() or any(space in text for space in " \t" if space != separator):
        cells = pc.utf8_trim_whitespace(cells)
    if '"' in text:
        quoted = pc.match_substring(cells, '"')
        if not matches(cells.filter(quoted), '"[^"]*"').all():
            return _split_quoted(text, separator, path)
        if text.startswith('"'):  # R quotes all text, so its bare NA is a missing value and not a label.
            cells = pc.if_else(pc.equal(cells, "NA"), pa.scalar("", cells.type), cells)
        cells = pc.utf8_trim_whitespace(pc.ascii_trim(cells, '"'))
    return Rows(cells, np.diff(rows.offsets), np.arange(1, len(lines) + 1), separator)


def _separator(lines: list[str]) -> str:
    """Choose the character that cuts most lines into the same number of cells."""
    lines = [re.sub('"[^"]*"', "q", line) for line in lines if not line.startswith("#")] or lines

    def agreement(separator: str) -> int:
        return max(Counter(line.count(separator) for line in lines if separator in line).values(), default=0)

    best = max("\t;,|", key=agreement)
    if 2 * sum(best in line for line in lines) > len(lines):
        return best
    # Spaces separate only where there are numbers or quotes: a list of labels may hold "stage 2".
    spaced = sum(bool(re.search(rf"(^|\s)(q|{NUMBER})\s+(q|{NUMBER})(\s|$)", line)) for line in lines)
    return " " if 2 * spaced >= len(lines) else best


def _split_quoted(text: str, separator: str, path: Path) -> Rows:
    """Cut text whose cells hold separators, quotes or line ends."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return gather(((reader.line_num, row) for row in reader), separator)
    except csv.Error as error:
        raise InputError(f"{path}, by line {reader.line_num}: a quote is out of place ({error}).") from None


def gather(rows: Iterable[tuple[int, list[str]]], separator: str = "") -> Rows:
    """Lay numbered rows end to end."""
    cells: list[str] = []
    lengths, lines = [], []
    for line, row in rows:
        cells += row or [""]
        lengths.append(len(row) or 1)
        lines.append(line)
    trimmed = pc.utf8_trim_whitespace(pa.array(cells, pa.large_string()))
    return Rows(trimmed, np.array(lengths, dtype=int), np.array(lines), separator)


def arrange(rows: Rows, path: Path, is_header: HeaderRule, mark: Mark | None) -> TextTable:
    """Find the header and the body among rows of cells."""
    cells, unit = rows.cells, "line" if rows.separator else "row"
    filled = pc.not_equal(cells, "").to_numpy(zero_copy_only=False)
    if not filled.any():
        raise InputError(f"{path} is empty.")
    starts = np.cumsum(rows.lengths) - rows.lengths
    counts = np.add.reduceat(filled, starts, dtype=int)
    starts, lengths, lines, counts = (a[counts > 0] for a in (starts, rows.lengths, rows.lines, counts))

    def row(i: int) -> list[str]:
        return cells[starts[i] : starts[i] + lengths[i]].to_pylist() if i < len(starts) else []

    def misfit(i: int) -> InputError:
        return InputError(
            f"{path}, {unit} {lines[i]} (starting {row(i)[0][:40]!r}) has {lengths[i]} cell(s), but most "
            f"{unit}s have {width}."
            + " If commas are also decimal marks, save it with semicolons or tabs."
            * (rows.separator == ",")
        )

    width, usual = (int(np.sort(a)[len(a) // 2]) for a in (lengths, counts))
    top = 2 if row(0)[0] in ("#1.2", "#1.3") and len(starts) > 2 else 0  # GCT: a version and a size.
    while top < len(starts) - 1 and _is_title(row(top), width, usual):
        top += 1
    notes = [f"{path.name}: skipped the text above {unit} {lines[top]}."] if top else []
    first, body = row(top), np.arange(top + 1, len(starts))

    # A row may end in spare separators, but any other difference in length would shift cells between columns.
    for i in body[lengths[body] != width]:
        if lengths[i] < width or any(row(i)[width:]):
            raise misfit(i)
    index = starts[body, None] + np.arange(width)
    used = filled[index].any(axis=0)
    is_short = len(first) == np.flatnonzero(used).max(initial=-1)
    if is_short and pc.count_distinct(cells.take(index[:, 0])).as_py() == len(body):
        first = ["", *first]  # R's write.table gives the row names, which are unique, no header.
    if any(first[width:]) or used[len(first) :].any():
        raise misfit(top)
    keep = [j for j, name in enumerate(first[:width]) if name or used[j]]
    header = [first[j] for j in keep]
    index = index if len(keep) == width else index[:, keep]
    second = cells.take(index[:1].ravel()).to_pylist()
    has_header = len(first) > lengths[top] or is_header(header, second, len(body) + 1)
    if not has_header:
        if top and counts[top - 1] > 1 and not row(top - 1)[0].startswith("#"):
            raise misfit(top - 1)  # That was no title, but a header that does not fit.
        index, body = np.vstack([starts[top] + keep, index]), np.r_[top, body]
        header = default_names(len(keep))
    if not len(body):
        raise InputError(f"{path} has a header but no rows.")
    mark = mark or decimal_mark(cells.take(index.ravel()[:_SAMPLE]), rows.separator, path)
    if mark == ",":
        notes.append(f"{path.name}: commas are decimal marks.")
    return TextTable(
        path=path,
        header=header,
        rows=lines[body],
        unit=unit,
        has_header=has_header,
        notes=notes,
        cells=cells,
        index=index,
        mark=mark,
    )


def _is_title(row: list[str], width: int, usual: int) -> bool:
    """Tell a title or a comment from a header, given the usual number of cells and of filled cells."""
    words = [cell for cell in row if cell]
    if re.fullmatch(NUMBER, words[0]):
        return False
    if len(row) < width - 1 or (2 * len(words) < usual and len(words) <= 3) or row[0].startswith("sep="):
        return True
    return len(words) == 1 < usual and bool(row[0]) and (len(row) == width or " " in row[0])
