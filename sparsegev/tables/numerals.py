"""Turning the text of cells into numbers."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparsegev.errors import InputError
from sparsegev.tables.source import Mark

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", ".", "-", "?"})
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
# A number with a unit, a currency or a bound: neither a label nor an id, and not ours to interpret.
QUANTITY = re.compile(r"[-+(<>~$€£¥\s']*\d[\d.,'\s]*(\s[^\d\s]{1,5}|[%$€£)-])?|[-+]?\d+[.,]\d+\D{1,5}")
_MINUS = "\N{MINUS SIGN}"


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Tell which cells match a regular expression in full."""
    return pc.match_substring_regex(cells, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def to_numbers(cells: pa.Array, mark: Mark = ".") -> np.ndarray:
    """Convert text to floats, with NaN where a cell is not a number. TRUE and FALSE are 1 and 0."""
    if mark == ".":
        with suppress(pa.ArrowInvalid):
            cells[:100].cast(pa.float64())  # A cast reads every cell before it fails, so try a few first.
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    if len(cells) > 1000 and pc.count_distinct(cells[:1000]).as_py() < 100:  # Labels: convert each once.
        coded = cells.dictionary_encode()
        return to_numbers(coded.dictionary, mark)[coded.indices.to_numpy()]
    cells = pc.replace_substring(pc.utf8_lower(cells), _MINUS, "-")
    other = "," if mark == "." else "."
    thousands = f"[{other}' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
    grouped = matches(cells, rf"[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+([{mark}]\d*)?")
    if grouped.any():
        cells = pc.if_else(grouped, pc.replace_substring_regex(cells, thousands, ""), cells)
    valid = matches(cells, NUMBER.replace(r"\.", f"[{mark}]"))
    values = np.full(len(cells), np.nan)
    values[valid] = pc.replace_substring(cells.filter(valid), mark, ".").cast(pa.float64())
    for value, word in enumerate(("false", "true")):
        values[pc.equal(cells, word).to_numpy(zero_copy_only=False)] = value
    return values


def decimal_mark(cells: pa.Array, separator: str, path: Path) -> Mark:
    """Find the decimal mark from a sample of cells, and refuse to guess what ``1,234`` alone means."""
    if separator != ";" and not pc.any(pc.match_substring(cells, ",")).as_py():
        return "."
    either = matches(cells, rf"[+{_MINUS}-]?[1-9]\d{{0,2}}[.,]\d{{3}}")
    comma, point = (
        np.count_nonzero(matches(cells, rf"[+{_MINUS}-]?[^{mark}\pL]*[{mark}]\d+([eE][+-]?\d+)?") & ~either)
        for mark in ",."
    )
    if comma or point:
        return "," if comma > point else "."
    doubtful = [cell for cell in cells.filter(either).to_pylist() if separator == ";" or "," in cell]
    if doubtful:
        cell = doubtful[0]
        raise InputError(
            f"{path}: {cell!r} could be {cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}. "
            "Give the decimal mark with --decimal ',' or --decimal '.'."
        )
    return "."
