"""Turning the text of cells into numbers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparsegev.errors import InputError
from sparsegev.tables.source import Mark

# What programs write for a missing value, Excel's errors such as #DIV/0! included.
ABSENT = r"(?i:|n/a|nan|<na>|null|[.?]|#n/a|#nv|#[^\s!?]+[!?]|\[not (available|applicable|evaluated)\])"
MISSING = ABSENT + "|(?i:na|none|-+)"  # These are missing among numbers, but can be labels among text.
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?")
LEADING_ZERO = re.compile(r"0\d+")
# A number with a unit, a currency or a bound: neither a label nor an id, and not ours to interpret.
QUANTITY = re.compile(r"[-+(<>~$€£¥\s']*\d[\d.,'\s]*(\s[^\d\s]{1,5}|[%$€£)-])?|[-+]?\d+[.,]\d+\D{1,5}")
_LONG = 12  # Characters. A float takes 8 bytes, and a few more are not worth the time.
_MINUS = "\N{MINUS SIGN}"


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number with either decimal mark."""
    return bool(re.fullmatch(NUMBER, cell.replace(",", ".").replace(_MINUS, "-")))


def is_word(cell: str) -> bool:
    """Tell whether a cell is neither a number nor a missing value."""
    return not is_number(cell) and not re.fullmatch(MISSING, cell)


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    """Tell which cells match a regular expression in full."""
    return pc.match_substring_regex(cells.fill_null(""), f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def to_numbers(cells: pa.Array, mark: Mark = ".", missing: Sequence[str] = ()) -> np.ndarray:
    """Convert text to floats: NaN where a cell is missing, infinity where it is a word, and 1 for TRUE."""
    cells = _only(cells, lengths(cells) > 0)
    if mark == ",":  # Codes for missing values must not have their points swapped.
        cells = _swap_marks(pc.if_else(pc.is_in(cells, pa.array([".", *missing])), None, cells))
    with suppress(pa.ArrowInvalid):
        cells[:100].cast(pa.float64())  # A cast reads every cell before it fails, so try a few first.
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)

    coded = cells.fill_null("").dictionary_encode()  # Each distinct cell is converted once.
    cells = pc.replace_substring(pc.utf8_trim_whitespace(coded.dictionary), _MINUS, "-")
    values = np.where(matches(cells, "|".join([MISSING, *map(re.escape, missing)])), np.nan, np.inf)
    thousands = "[,' \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
    valid = matches(cells, rf"{NUMBER}|[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+(\.\d*)?")
    values[valid] = pc.replace_substring_regex(cells.filter(valid), thousands, "").cast(pa.float64())
    values[matches(cells, "(?i:false)")] = 0
    values[matches(cells, "(?i:true)")] = 1
    return values[coded.indices.to_numpy()]


def split_off_decimals(cells: pa.Array) -> tuple[pa.Array, np.ndarray | None]:
    """Convert the decimals that are longer as text than as floats, if most cells are, and make their cells null."""
    is_long = lengths(cells) > _LONG
    if 2 * is_long.sum() > len(cells):
        with suppress(pa.ArrowInvalid):
            is_long &= np.asarray(pc.less(cells, "A").fill_null(False))  # Words sort after digits and signs.
            values = _only(cells, is_long).cast(pa.float64()).to_numpy(zero_copy_only=False)
            is_decimal = is_long & (values != values.round())  # Long whole numbers may be ids.
            return pa.concat_arrays([cells.take(pa.array(np.arange(len(cells)), mask=is_decimal))]), values
    return cells, None


def lengths(cells: pa.Array) -> np.ndarray:
    """Count the bytes of each cell, from where each starts. This is several times faster than Arrow's function."""
    return np.diff(np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, 4 * cells.offset))


def _only(cells: pa.Array, is_kept: np.ndarray) -> pa.Array:
    """Make the other cells null, with no copy of the text."""
    _, starts, text = cells.buffers()
    validity = pa.py_buffer(np.packbits(is_kept, bitorder="little"))
    return pa.Array.from_buffers(cells.type, len(cells), [validity, starts.slice(4 * cells.offset), text])


def _swap_marks(cells: pa.Array) -> pa.Array:
    """Turn 1.234,5 into 1,234.5."""
    validity, offsets, text = cells.buffers()
    swapped = pa.py_buffer(text.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
    return pa.Array.from_buffers(cells.type, len(cells), [validity, offsets, swapped], offset=cells.offset)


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
