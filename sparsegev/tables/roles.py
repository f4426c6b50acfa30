"""Reading columns by their role: ids, response, batch and predictors."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.tables.numerals import MISSING, NUMBER, QUANTITY
from sparsegev.tables.table import BLOCK, Table

# What R, readr and pandas call a column of row names.
_UNNAMED = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1|row[._]?names?", re.IGNORECASE)
_ID = re.compile(
    r"(?i:(sample|patient|subject|participant|specimen)[ _.-]?(id|name|no|number|code)?"
    r"|(.*[ _.-]|case|row|cell|gene|probe)?id|id[ _.-]\D+|index|barcode|obs|#)|.*[a-z]I[Dd]"
)
_FRACTION = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE][+-]?\d+)?")
_TOTALS = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)
_LEADING_ZERO = re.compile(r"0\d+")
_GENOTYPE = re.compile(r"(([a-z])[/|]?\2)+", re.IGNORECASE)


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number with either decimal mark."""
    return bool(re.fullmatch(NUMBER, cell.replace(",", ".")))


def names_variables(first: list[str], second: list[str]) -> bool:
    """Tell a header from a row of data. Wavelengths, Entrez ids and pandas' 0, 1, 2 are names too."""
    words = [cell for cell in first[1:] if cell.lower() not in MISSING and not is_number(cell)]
    if words or _UNNAMED.fullmatch(first[0]) or _ID.fullmatch(first[0]):
        return True
    if not is_number(first[0]) and (len(first) == 1 or not second or is_number(second[0])):
        return True
    values = [float(cell.replace(",", ".")) for cell in first if is_number(cell)]
    if values == list(range(len(values))) and len(values) > 1:
        return True
    steps = np.diff(values)
    if len(steps) >= 7 and steps[0] and np.allclose(steps, steps[0], rtol=0.1, atol=0):
        return True
    fractions = [sum(bool(_FRACTION.fullmatch(cell)) for cell in row) for row in (first, second)]
    return fractions[0] == 0 and 2 * fractions[1] > len(second) and len(set(values)) == len(values) > 1


def counts_rows(ids: Sequence[str]) -> bool:
    """Tell whether ids are only the row numbers, from 0 or from 1."""
    return ids[0] in ("0", "1") and all(each == str(i) for i, each in enumerate(ids, int(ids[0])))


def could_be_ids(cells: Sequence[str]) -> bool:
    """Tell whether cells are all different, and none is a fraction."""
    return len(set(cells)) == len(cells) and not any(map(_FRACTION.fullmatch, cells))


def id_columns(table: Table, taken: Collection[int]) -> list[int]:
    """Find the columns that identify rows, the most telling first. Those in `taken` have another role."""
    free = [j for j in range(len(table.header)) if j not in taken]
    found = {}
    for j in free:
        name = table.header[j]
        unnamed = (j == 0 and table.row_names) or (_UNNAMED.fullmatch(name) and (name or j == 0))
        is_named = unnamed or _ID.fullmatch(name)
        if not is_named and j != free[0] and name != "X":
            continue
        head = table.text(j, slice(200))
        if any(map(_FRACTION.fullmatch, head)) and all(map(is_number, head)):
            continue
        is_text = not any(is_number(cell) or QUANTITY.fullmatch(cell) for cell in head)
        repeats, counter = len(set(head)) < len(head), counts_rows(head)
        is_code = is_text or any(map(_LEADING_ZERO.fullmatch, head))
        # R's read.csv renames row names to X.
        if is_named or (name == "X" and counter) or (is_code and not repeats):
            found[j] = (counter, repeats, bool(unnamed) and all(map(is_number, head)))
    return sorted(found, key=found.__getitem__)


def read_ids(table: Table, j: int) -> np.ndarray:
    """Read a column of ids, and refuse a last row of totals."""
    refuse_totals(table, j)
    return np.array(table.text(j))


def refuse_totals(table: Table, j: int) -> None:
    """Refuse a last row that column `j` calls a total."""
    if _TOTALS.fullmatch(last := table.text(j, [-1])[0]):
        raise InputError(f"{table.path}, {table.where([-1])} is {last!r}: a summary, not data. Remove it.")


def repeated(items: Any) -> list[str]:
    """Return the items that occur more than once."""
    return [str(item) for item, count in Counter(items).items() if count > 1]


def read_labels(table: Table, j: int, rows: np.ndarray) -> np.ndarray:
    """Read a column as text, with no cell empty."""
    cells = np.array(table.text(j, rows))
    _refuse(table, j, rows[cells == ""], "is missing")
    return cells


def read_response(table: Table, j: int, rows: np.ndarray, notes: list[str]) -> np.ndarray:
    """Read a response as integers or floats if it is all numbers, and otherwise as text."""
    values = table.numbers([j])
    values = np.array(values if isinstance(values, np.ndarray) else values.toarray(), dtype=float)[rows, 0]
    finite = np.isfinite(values)
    if finite.all() and (values != values.round()).any():
        return values
    cells = read_labels(table, j, rows)
    levels = sorted(set(cells.tolist()))
    if finite.all():
        is_code = len(levels) <= 100 and any(x.isalpha() or _LEADING_ZERO.fullmatch(x) for x in levels)
        return cells if is_code else values.astype(np.int64) if np.abs(values).max() < 2**53 else values
    words = set(levels).difference(cells[finite].tolist())
    if all(word.lower().lstrip("+-") in MISSING | {"inf", "infinity"} for word in words):
        _refuse(table, j, rows[~finite], "is missing or not finite")
    quantities = [level for level in levels if is_number(level) or QUANTITY.fullmatch(level)]
    if len(quantities) > np.clip(len(cells) / 2, 4, 20) or any(map(_FRACTION.fullmatch, levels)):
        _refuse(table, j, rows[~finite], f"has text such as {str(cells[~finite][0])!r} in place of a number")
    for word in sorted(words):
        if word.lower() in MISSING:
            notes.append(f"{word!r} is read as a class ({np.sum(cells == word)} samples), not as missing.")
    _refuse_respellings(table, j, levels)
    return cells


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


def _refuse(table: Table, j: int, rows: np.ndarray, problem: str) -> None:
    if len(rows):
        raise InputError(f"{table.path}: {table.names[j]!r} {problem} in {table.where(rows)}.")


def read_numbers(table: Table, columns: Sequence[int], rows: np.ndarray | None = None, hint: str = "") -> Any:
    """Read columns as finite numbers, or name the cells that are not. `hint` is the advice for text columns."""
    X = table.numbers(columns)
    if rows is None or len(rows) == X.shape[0]:
        rows = np.arange(X.shape[0])
    else:
        X = X[rows]
    if isinstance(X, np.ndarray):
        step = 1 + BLOCK // X.shape[1]
        if all(np.isfinite(X[start : start + step]).all() for start in range(0, len(X), step)):
            return X
        i, k = np.nonzero(~np.isfinite(X))
    elif np.isfinite(X.data).all():
        return X
    else:
        entries = X.tocoo()
        i, k = (axis[~np.isfinite(entries.data)] for axis in (entries.row, entries.col))

    counts = np.bincount(k)
    if whole := [columns[c] for c in np.flatnonzero(counts == len(rows)).tolist()]:
        cell = table.text(whole[0], rows[:1])[0]
        example = f"has {cell!r}" if cell else "is empty"
        raise InputError(
            f"{table.path}: there are no numbers in {listing(repr(table.names[j]) for j in whole)} "
            f"({table.where(rows[:1])} {example}). {hint}".strip()
        )
    troubled, places = np.flatnonzero(counts), []
    for c in troubled[:5]:
        bad = rows[i[k == c]]
        cell = table.text(columns[c], bad[:1])[0]
        places.append(
            f"{table.names[columns[c]]!r} in {table.where(bad)} ({repr(cell) if cell else 'empty'})"
        )
    rest = f"; and {len(troubled) - 5} more variables" if len(troubled) > 5 else ""
    raise InputError(
        f"{table.path}: {len(i)} cell{'s are' if len(i) > 1 else ' is'} missing or not a finite number: "
        f"{'; '.join(places)}{rest}."
    )
