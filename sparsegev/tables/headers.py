"""Telling titles, comments and headers from rows of data."""

import re
from collections.abc import Callable

import numpy as np

from sparsegev.tables.numerals import FRACTION, NUMBER, is_number, is_word
from sparsegev.tables.roles import ID_NAME, ROW_NAMES
from sparsegev.tables.table import HEAD

# Is the first row a header? It is given that row, the starts of the next few, and the number of rows in all.
HeaderRule = Callable[[list[str], list[list[str]], int], bool]
MIN_AXIS = 6  # Fewer numbers are too often in order by chance.


def is_title(row: list[str], below: list[str], width: int, usual: int) -> bool:
    """Tell a title or a comment from a header, given the usual number of cells and of filled cells."""
    words = [cell for cell in row if cell] or [""]
    if row[0].startswith(("!", "sep=")):
        return True
    if row[0].startswith("#") and is_word(row[0]):
        # Some programs start the header itself with #, as in "#OTU ID". It then fits the data, which come next.
        names = {word.lstrip("#") for word in words}
        fits = len(row) <= width and len(words) >= usual - 1 and 2 * len(names) > max(len(words), 2)
        is_last = not below[0].startswith("#")
        return not (fits and is_last) or (row[0].startswith("# ") and not any(map(is_number, below)))
    if re.fullmatch(NUMBER, words[0]):
        return False
    if len(row) < width - 1 or (2 * len(words) < usual and len(words) <= 3):
        return True
    return len(words) == 1 < usual and bool(row[0]) and (len(row) == width or " " in row[0])


def names_variables(first: list[str], below: list[list[str]]) -> bool:
    """Tell a header from a row of data. Wavelengths, Entrez ids and pandas' 0, 1, 2 are names too."""
    corner, second = first[0], below[0] if below else []
    if any(map(is_word, first[1:])) or ROW_NAMES.fullmatch(corner) or ID_NAME.fullmatch(corner):
        return True
    if not is_number(corner) and (len(first) == 1 or not second or is_number(second[0])):
        return True
    values = _values(first)
    if len(values) > 1 and (values == np.arange(len(values))).all():
        return True
    if _is_even(values, 0.1) or _has_odd_label(first, below) or _is_axis(first, below):
        return True
    if is_monotone(values, 8) and below and all(_order(_values(row)) < 0.6 for row in below[-2:]):
        return True
    is_whole = len(set(values)) == len(values) > 1 and not any(map(FRACTION.fullmatch, first))
    return is_whole and 2 * sum(bool(FRACTION.fullmatch(cell)) for cell in second) > len(second)


def continues_header(row: list[str], below: list[list[str]], has_axes: bool) -> bool:
    """Tell a further row of a header from the first row of data: units or, if `has_axes`, a second axis."""
    numeric = [row[j] for j in range(len(row)) if below and all(is_number(other[j]) for other in below)]
    if sum(map(is_word, numeric)) > 1 and not any(map(is_number, numeric)):
        return True
    return has_axes and _is_axis(row, below)


def is_monotone(values: np.ndarray, least: int = MIN_AXIS) -> bool:
    """Tell whether there are enough numbers, all rising or all falling, to be an axis such as wavelengths."""
    return len(values) >= least and _order(values) == 1


def _order(values: np.ndarray) -> float:
    """1 for numbers that only rise or only fall, and about 0 for numbers in no order."""
    return abs(np.sign(np.diff(values)).sum()) / max(len(values) - 1, 1)


def _is_axis(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row's numbers are in order, and the row stands out from those below."""
    if len(below) < 3:
        return False
    # The nearest rows may be further axes, so the last two stand for the data.
    values, others = _values(row), [_values(other) for other in below[-2:]]
    is_far = np.abs(values).min(initial=np.inf) > 10 * np.abs(np.concatenate(others)).max(initial=0) > 0
    is_odd = _has_odd_label(row, below)
    if is_far:
        return is_monotone(values, 3 if is_odd else MIN_AXIS)
    return is_monotone(values) and (is_odd or _is_even(values, 0.3)) and not is_monotone(others[-1])


def _has_odd_label(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row starts with a plain word, such as Spectrum, above numbered ids such as S01."""
    is_numbered = [bool(re.search(r"\d", each[0])) for each in [row, *below[-2:]]]
    return is_numbered == [False, True, True]


def _is_even(values: np.ndarray, tolerance: float) -> bool:
    steps = np.diff(values)
    return len(values) >= 8 and steps[0] != 0 and np.allclose(steps, steps[0], rtol=tolerance, atol=0)


def _values(row: list[str]) -> np.ndarray:
    cells = (cell.replace(",", ".") for cell in row[HEAD])
    return np.array([cell for cell in cells if re.fullmatch(NUMBER, cell)], float)
