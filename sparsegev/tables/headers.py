"""Telling titles, comments and headers from rows of data."""

import re
from collections.abc import Callable

import numpy as np

from sparsegev.tables.numerals import FRACTION, NUMBER, is_number, is_word
from sparsegev.tables.roles import ID_NAME, ROW_NAMES
from sparsegev.tables.table import HEAD

# Is the first row a header? It is given that row, the starts of the next few, and the number of rows in all.
HeaderRule = Callable[[list[str], list[list[str]], int], bool]
MIN_AXIS = 8  # Fewer numbers are too often in order by chance.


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
    is_even = is_monotone(values) and np.allclose(np.diff(values), values[1] - values[0], rtol=0.1, atol=0)
    if is_even or _is_axis(first, below):
        return True
    if _has_odd_label(
        first, below
    ):  # Unless it is a sample such as "control", whose numbers are like the others'.
        sizes = np.abs(values).sum(), np.abs(_values(below[-1])).sum()
        if max(sizes) > 3 * min(sizes):
            return True
    is_whole = len(set(values)) == len(values) > 1 and not any(map(FRACTION.fullmatch, first))
    return is_whole and 2 * sum(bool(FRACTION.fullmatch(cell)) for cell in second) > len(second)


def continues_header(row: list[str], below: list[list[str]], has_axes: bool) -> bool:
    """Tell a further row of a header from the first row of data: units or, if `has_axes`, a second axis."""
    numeric = [row[j] for j in range(len(row)) if below and all(is_number(other[j]) for other in below)]
    is_units = sum(map(is_word, numeric)) > 1 and not any(map(is_number, numeric))
    return is_units or (has_axes and _is_axis(row, below))


def is_monotone(values: np.ndarray, least: int = MIN_AXIS) -> bool:
    """Tell whether there are enough numbers, all rising or all falling, to be an axis such as wavelengths."""
    return len(values) >= least and abs(np.sign(np.diff(values)).sum()) == len(values) - 1


def _is_axis(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row's numbers are in order, and are either far above the data or alone in that order."""
    if len(below) < 3 or not is_monotone(
        values := _values(row), 3 if _has_odd_label(row, below) else MIN_AXIS
    ):
        return False
    data = _values(below[-1])  # The nearest rows may be further axes.
    is_far = np.abs(values).min() > 10 * np.abs(data).max(initial=0) > 0
    is_jumbled = 2 * abs(np.sign(np.diff(data)).sum()) < len(data)
    return is_far or (is_monotone(values) and is_jumbled)


def _has_odd_label(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row starts with a plain word, such as Spectrum, above numbered ids such as S01."""
    return [bool(re.search(r"\d", each[0])) for each in [row, *below[-2:]]] == [False, True, True]


def _values(row: list[str]) -> np.ndarray:
    cells = (cell.replace(",", ".") for cell in row[HEAD])
    return np.array([cell for cell in cells if re.fullmatch(NUMBER, cell)], float)
