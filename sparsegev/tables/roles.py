"""Recognising the columns that are not predictors: ids, and what standard tools add to their tables."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from sparsegev.errors import InputError
from sparsegev.tables.numerals import FRACTION, LEADING_ZERO, QUANTITY, is_number, is_word
from sparsegev.tables.table import HEAD, Table

# What R, readr and pandas call a column of row names.
ROW_NAMES = re.compile(r"|Unnamed: 0(\.\d+)?|\.\.\.1|row[._]?names?", re.IGNORECASE)
ID_NAME = re.compile(
    r"(?i:#?(sample|patient|subject|participant|specimen|individual)[ _.-]?(id|name|no|number|code)?"
    r"|(.*[ _.-]|case|row|cell|gene|probe|fam|family|ind)?id|id[ _.-]\D+|index|barcode|obs|#)|.*[a-z]I[Dd]|#?[FI]ID"
)
# The counters that HTSeq, STAR, featureCounts and HUMAnN list among the genes.
_COUNTER = re.compile(
    r"(__|N_)(noFeature|ambiguous|unmapped|multimapping)|(__)?(no_feature|too_low_aQual|not_aligned)"
    r"|(__)?alignment_not_unique|Unassigned_\w+|UNMAPPED|UNGROUPED|UNINTEGRATED"
)
_PEDIGREE = ("SID", "PAT", "MAT", "SEX", "PHENOTYPE", "PHENO1")  # PLINK's columns between ids and genotypes.
_TOTALS = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)


def counts_rows(ids: Sequence[str] | np.ndarray) -> bool:
    """Tell whether ids are only the row numbers, from 0 or from 1."""
    return ids[0] in ("0", "1") and all(each == str(i) for i, each in enumerate(ids, int(ids[0])))


def could_be_ids(cells: Sequence[str]) -> bool:
    """Tell whether cells are all different, and none is a fraction."""
    return len(set(cells)) == len(cells) and not any(map(FRACTION.fullmatch, cells))


def id_columns(table: Table, taken: Collection[int]) -> list[int]:
    """Find the columns that identify rows, the most telling first. Those in `taken` have another role."""
    free = [j for j in range(len(table.header)) if j not in taken]
    found = {}
    for j in free:
        name = table.header[j]
        is_unnamed = bool(ROW_NAMES.fullmatch(name) and (name or j == 0))
        is_named = is_unnamed or ID_NAME.fullmatch(name)
        if not is_named and j != free[0] and name != "X":
            continue
        head = table.text(j, HEAD)
        if any(map(FRACTION.fullmatch, head)) and not any(map(is_word, head)):
            continue
        is_text = not any(is_number(cell) or QUANTITY.fullmatch(cell) for cell in head)
        # Beside a header of wavelengths, a column with a word for its name holds no measurement.
        is_corner = len(free) > 3 and is_word(name) and all(is_number(table.header[k]) for k in free[1:])
        is_code = is_text or is_corner or any(map(LEADING_ZERO.fullmatch, head))
        repeats, is_counter = len(set(head)) < len(head), counts_rows(head)
        # R's read.csv renames row names to X.
        if is_named or (name == "X" and is_counter) or (is_code and not repeats):
            found[j] = (name.endswith("FID"), is_counter, repeats, is_unnamed and all(map(is_number, head)))
    return sorted(found, key=found.__getitem__)


def bookkeeping_columns(table: Table, taken: Collection[int]) -> list[int]:
    """Find the counters and the pedigree that a tool wrote among the variables."""
    pedigree = _PEDIGREE if {"PAT", "MAT"}.issubset(table.header[:5]) else ()
    names = [*pedigree, *filter(_COUNTER.fullmatch, table.header)]
    if "no_feature" in names:  # Old HTSeq gave its counters no prefix.
        names.append("ambiguous")
    return sorted(table.places(names).difference(taken))


def refuse_totals(table: Table, last: str) -> None:
    """Refuse a last row whose name calls it a total."""
    if _TOTALS.fullmatch(last):
        raise InputError(
            f"{table.path}, {table.where([-1])} is {str(last)!r}: a summary, not data. Remove it."
        )
