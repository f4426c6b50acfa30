"""Reading columns as predictors, labels or a response, and naming the cells that cannot be."""

import re
from collections.abc import Collection, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa

from sparsegev.errors import InputError, listing
from sparsegev.tables.numerals import ABSENT, FRACTION, LEADING_ZERO, QUANTITY, is_number, is_word, matches
from sparsegev.tables.table import Table, as_text, repeated

MAX_LEVELS = 30  # Text with more, or with a level for every two samples, is ids or free text.
_USUAL_CODES = (-9, -99, -999, -9999, -99999)
_GENOTYPE = re.compile(r"(([a-z])[/|]?\2)+", re.IGNORECASE)
_TEXT_ADVICE = "Leave such columns out with --exclude, name ids with --id-column, or code them as numbers."
_EVENT = "(?i:1(:.*)?|t(rue)?|y(es)?|dead|death|deceased|died|event)"  # cBioPortal writes 1:DECEASED.
_CENSORED = "(?i:0(:.*)?|f(alse)?|no?|alive|living|censored)"


def read_labels(table: Table, j: int) -> tuple[np.ndarray, list[str]]:
    """Read a column as text, with "" where it is missing. Also return its levels, sorted."""
    coded = table.cells(j).dictionary_encode()
    found, codes = as_text(coded.dictionary), coded.indices.to_numpy()
    levels = ["" if re.fullmatch(ABSENT, level) or level in table.grid.missing else level for level in found]
    if "NA" in levels and not table.grid.has_quotes:
        # A bare NA is a class only as North America is beside EU: a like code, and about as common.
        counts = dict(zip(levels, np.bincount(codes), strict=True))
        if not any(
            re.fullmatch("(?!NA)[A-Z]{2}", each) and n <= 2 * counts["NA"] for each, n in counts.items()
        ):
            levels[levels.index("NA")] = ""
    return np.array(levels)[codes], sorted(set(levels) - {""})


def read_response(table: Table, j: int) -> tuple[np.ndarray, np.ndarray]:
    """Read a response as integers or floats if it is all numbers, or else as text. Also tell where it is given."""
    values = _column(table, j)
    is_given, is_text = ~np.isnan(values), np.isinf(values)
    if not is_text.any():
        whole = np.nan_to_num(values).round()
        if (whole != values)[is_given].any() or np.abs(whole).max() >= 2**53:
            return values, is_given
        spellings = as_text(table.cells(j).filter(is_given).unique())
        is_code = len(spellings) <= 100 and any(x.isalpha() or LEADING_ZERO.fullmatch(x) for x in spellings)
        return read_labels(table, j)[0] if is_code else whole.astype(np.int64), is_given

    labels, levels = read_labels(table, j)
    quantities = [level for level in levels if is_number(level) or QUANTITY.fullmatch(level)]
    if not any(map(_is_finite_word, levels)):
        refuse(table, j, is_text, "is not finite")
    if len(quantities) > np.clip(len(labels) / 2, 4, 20) or any(map(FRACTION.fullmatch, levels)):
        refuse(table, j, is_text, f"has text such as {str(labels[is_text][0])!r} in place of a number")
    for level in levels:
        if not is_word(level) and not is_number(level):
            table.notes.append(
                f"{level!r} is read as a class ({np.sum(labels == level)} samples), not as missing."
            )
    _refuse_respellings(table, j, levels)
    return labels, labels != ""


def read_quantity(table: Table, j: int) -> np.ndarray:
    """Read a column that must be numbers, with NaN where it is missing."""
    values = _column(table, j)
    if (is_text := np.isinf(values)).any():
        refuse(table, j, is_text, f"must be numbers, but has text such as {table.text(j, is_text)[0]!r}")
    return values


def _column(table: Table, j: int) -> np.ndarray:
    values = table.numbers([j])
    values = np.array(values if isinstance(values, np.ndarray) else values.toarray(), dtype=float)[:, 0]
    # PLINK writes -9 for a missing phenotype, or 0 among controls (1) and cases (2).
    if table.header[j] in ("PHENOTYPE", "PHENO1") and table.places(("IID", "#IID")):
        codes = (-9, 0) if set(np.unique(values)) - {-9, 0} == {1, 2} else (-9,)
        values[np.isin(values, codes)] = np.nan
    _refuse_usual_code(table, j, values, (*_USUAL_CODES, 999, 9999, 99999))
    return values


def read_events(table: Table, j: int, value: str | int | None) -> np.ndarray:
    """Read whether each time ended in the event (1), which `value` may name, or not (0). NaN is missing."""
    labels, is_given = read_response(table, j)
    cells = pa.array(labels.astype(str))
    is_event = matches(cells, _EVENT if value is None else re.escape(str(value)))
    found = listing(np.unique(labels[is_given]).astype(str))
    if value is None and (is_given & ~is_event & ~matches(cells, _CENSORED)).any():
        raise InputError(
            f"{table.path}: {table.names[j]!r} must be 1 for the event or 0 for a censored time, but has {found}. "
            "Say which value is the event with --event-value."
        )
    if value is not None and not is_event.any():
        raise InputError(
            f"{table.path}: {table.names[j]!r} has {found}, but not the --event-value {value!r}."
        )
    return np.where(is_given, is_event, np.nan)


def _refuse_respellings(table: Table, j: int, levels: list[str]) -> None:
    """Refuse classes that differ only in case, spacing or a full stop. Case counts in genotypes such as Aa."""
    plain = {level: re.sub(r"[\s_]|\.$", "", normalize("NFKC", level)) for level in levels}
    if not all(map(_GENOTYPE.fullmatch, plain.values())):
        plain = {level: text.casefold() for level, text in plain.items()}
    if alike := repeated(plain.values()):
        spellings = listing(repr(level) for level in levels if plain[level] in alike)
        raise InputError(
            f"{table.path}: the classes {spellings} of {table.names[j]!r} look like spellings of one class. "
            "Spell them alike or, if they differ, give them distinct names."
        )


def _refuse_usual_code(table: Table, j: int, values: np.ndarray, codes: Sequence[int] = _USUAL_CODES) -> None:
    """Refuse a number such as -9 that stands apart from the column's others, unless told that NA is the code."""
    if "NA" in table.grid.missing:
        return
    for code in (code for code in codes if code in values):
        others = values[np.isfinite(values) & (values != code)]
        if len(others) < 5:  # Too few to stand apart from.
            continue
        gap, count = max(others.min() - code, code - others.max()), np.sum(values == code)
        # The only negative value is suspect at a smaller distance, or if it recurs.
        is_out_of_sign = code < 0 <= others.min() and (count > 1 or 3 * gap > np.ptp(others))
        if gap > 5 * np.ptp(others) or is_out_of_sign:
            raise InputError(
                f"{table.path}: {table.names[j]!r} has {code} in {count} sample(s), far from its "
                f"other values, so it looks like a code for a missing value. If it is, give --missing={code}. If "
                "it is a real value, give --missing NA."
            )


def refuse(table: Table, j: int, is_bad: np.ndarray, problem: str) -> None:
    """Name the rows in which a column has a problem, if there are any."""
    if is_bad.any():
        raise InputError(f"{table.path}: {table.names[j]!r} {problem} in {table.where(is_bad)}.")


def read_numbers(table: Table, columns: Sequence[int]) -> Any:
    """Read columns as finite numbers, or name the cells that are not."""
    X = table.numbers(columns)
    _refuse_cells(table, columns, X, allow_nan=False)
    return X


def read_predictors(
    table: Table, columns: Sequence[int], raw: bool, categorical: Collection[str] | None
) -> tuple[Any, dict[str, list[str]]]:
    """Read predictors, and the levels of those that are text.

    Unless `raw`, they must be finite numbers. `categorical` names the text columns, or is None to find them.
    """
    X, levels = table.numbers(columns), {}
    text = [k for k, j in enumerate(columns) if table.names[j] in categorical] if categorical else []
    if categorical is None and isinstance(X, np.ndarray):
        # The extremes of the whole matrix are much quicker to find than each column's, and usually settle it.
        if np.fmin.reduce(X, axis=None) <= max(_USUAL_CODES):
            for k in np.flatnonzero(np.isin(np.fmin.reduce(X), _USUAL_CODES)).tolist():
                _refuse_usual_code(table, columns[k], X[:, k])
        if raw and np.fmax.reduce(X, axis=None) == np.inf:
            has_words = np.flatnonzero(np.fmax.reduce(X) == np.inf).tolist()
            text = [k for k in has_words if np.isinf(X[:, k]).sum() > np.isfinite(X[:, k]).sum()]
    if text and not X.flags.writeable:
        X = X.copy()
    for k in text:
        labels, own = read_labels(table, columns[k])
        if categorical or (are_levels(len(own), np.sum(labels != "").item()) and _are_mostly_words(own)):
            _refuse_respellings(table, columns[k], own)
            levels[table.names[columns[k]]] = own
            X[:, k] = np.where(labels == "", np.nan, np.searchsorted(own, labels))
    _refuse_cells(table, columns, X, raw, _TEXT_ADVICE if categorical is None else "")
    return X, levels


def _is_finite_word(level: str) -> bool:
    return is_word(level) and not re.fullmatch("(?i:[+-]?inf(inity)?)", level)


def _are_mostly_words(levels: list[str]) -> bool:
    """Tell stages such as 0, I and II from measurements, most of which may be "below the limit"."""
    numbers = list(filter(is_number, levels))
    return sum(map(_is_finite_word, levels)) > len(numbers) and not any(map(FRACTION.fullmatch, numbers))


def are_levels(n_distinct: int, n: int) -> bool:
    """Tell whether text with so many distinct values among n is a few levels, and not ids or free text."""
    return n_distinct <= min(MAX_LEVELS, max(n / 2, 2))


def _refuse_cells(table: Table, columns: Sequence[int], X: Any, allow_nan: bool, advice: str = "") -> None:
    """Name the cells that are not finite numbers. `advice` is for columns that have no number at all."""
    entries = X if isinstance(X, np.ndarray) else X.data
    with np.errstate(all="ignore"):
        if np.isfinite(entries.sum()):  # One pass, with no temporary array.
            return
    is_bad = np.isinf(entries) if allow_nan else ~np.isfinite(entries)
    if not is_bad.any():
        return
    i, k = np.nonzero(is_bad) if entries is X else (axis[is_bad] for axis in X.tocoo().coords)

    def example(c: int) -> str:
        rows = i[k == c]
        cell = table.text(columns[c], rows[:1])[0]
        return f"{table.where(rows)} ({repr(cell) if cell else 'empty'})"

    troubled = np.unique(k).tolist()
    if entries is X and (text := [c for c in troubled if not np.isfinite(X[:, c]).any()]):
        names = listing(repr(table.names[columns[c]]) for c in text)
        cause = " That is ids or free text, not a few levels." if allow_nan and advice else ""
        raise InputError(
            f"{table.path}: there are no numbers in {names}: see {example(text[0])}.{cause} {advice}".strip()
        )
    places = "; ".join(f"{table.names[columns[c]]!r} in {example(c)}" for c in troubled[:5])
    rest = f"; and {len(troubled) - 5} more variables" if len(troubled) > 5 else ""
    raise InputError(
        f"{table.path}: {len(i)} cell(s) are missing or not a finite number: {places}{rest}. "
        "If a word stands for a missing value, name it with --missing."
    )
