"""Pair the rows of two pandas objects, which may list the same samples in different orders."""

from typing import Any

import numpy as np

from sparsegev.core.inputs import is_anndata, row_ids
from sparsegev.errors import InputError


def is_numbering(ids: Any) -> bool:
    """Whether an index is 0, 1, 2, ..., which is what a table without ids gets."""
    if len(ids) and isinstance(ids[0], str):  # as in an AnnData object
        return ids[0] == "0" and list(ids) == [str(row) for row in range(len(ids))]
    return ids.dtype.kind in "iu" and np.array_equal(ids, np.arange(len(ids)))


def in_order_of(X: Any, other: Any, name: str) -> Any:
    """`other`, with its rows in the order of X's if both carry the same ids.

    Rows are paired by position when either has no ids, or when the ids do not contradict that pairing.
    """
    ours, theirs = row_ids(X), row_ids(other)
    if ours is None or theirs is None or len(ours) != len(theirs):
        return other
    ours, theirs = ours.to_flat_index(), theirs.to_flat_index()
    if (ours.inferred_type == "string") != (theirs.inferred_type == "string"):  # 1001 and "1001" are one id
        ours, theirs = ours.astype(str), theirs.astype(str)
    if ours.equals(theirs):
        return other
    ours_shared, theirs_shared = ours[ours.isin(theirs)], theirs[theirs.isin(ours)]
    if ours_shared.unique().equals(theirs_shared.unique()) and len(ours_shared) < len(ours):
        return other  # unrelated ids, or a series and its lag
    same_ids = len(ours_shared) == len(theirs_shared) == len(ours)
    if is_numbering(ours) or is_numbering(theirs):
        if not same_ids:
            return other
        doubt = "one index is 0, 1, 2, ..., which may be ids or may have been reset"
    elif not same_ids:
        doubt = "not all of the ids are in both"
    elif not ours.is_unique:
        doubt = "some ids repeat"
    else:
        order = theirs.get_indexer(ours)
        return other[order] if is_anndata(other) else other.iloc[order]
    raise InputError(
        f"The indexes of X and {name} hold the same ids in another order, and {doubt}. To pair the rows "
        "by id, put them in one order with .loc[X.index]; to pair them by position, use .to_numpy()."
    )
