"""Shuffled, seeded, stratified splits."""

from numbers import Integral

import numpy as np

from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.methods.base import Method

Split = tuple[Indices, Indices]


class NoFoldsError(InputError):
    """The samples cannot be split into folds that each have something to explain."""


def stratified_folds(
    order: Indices, strata: Array | None, k: int, batches: Array | None = None
) -> list[Split]:
    """At most k (training, held-out) pairs of rows, from a shuffled order of the rows.

    Each fold gets an even share of each stratum, as far as keeping every batch whole allows.
    """
    n = len(order)
    labels = np.zeros(n, dtype=np.intp) if strata is None else _by_first_appearance(strata, order)
    fold = np.empty(n, dtype=np.intp)
    if batches is None:
        fold[order[labels[order].argsort(kind="stable")]] = np.arange(n) % k
    else:
        batch = _by_first_appearance(batches, order)
        if batch.max() == 0:
            raise NoFoldsError("All the samples are in one batch, so no batch can be held out.")
        counts = np.zeros((batch.max() + 1, labels.max() + 1))
        np.add.at(counts, (batch, labels), 1)
        shares = counts / counts.sum(axis=0)
        filled, home = np.zeros((k, shares.shape[1])), np.empty(len(shares), dtype=np.intp)
        for b in np.argsort(-counts.sum(axis=1), kind="stable"):
            home[b] = np.lexsort((filled.sum(axis=1), filled @ shares[b]))[0]
            filled[home[b]] += shares[b]
        fold = home[batch]
    return [(np.flatnonzero(fold != f), np.flatnonzero(fold == f)) for f in np.unique(fold)]


def design_folds(design: Method, k: int, seed: int | np.random.Generator | None) -> list[Split]:
    """Folds that do not depend on the order of the rows or columns, on units, or on the sign or coding of y."""
    data, response = design.data, design.response
    norms = design.columns.Z.row_norms()
    order = norms.argsort(kind="stable")[np.random.default_rng(seed).permutation(data.n)]
    strata = response.strata(data.y, k, order, norms) if response and data.y is not None else None
    return _usable(design, stratified_folds(order, strata, k, data.batches), 2)


def tuning_folds(design: Method) -> list[Split]:
    """The folds of the setting `cv`: a number of them, a scikit-learn splitter, or a list of its splits."""
    cv, data = design.settings.cv, design.data
    if isinstance(cv, Integral):
        return design_folds(design, int(cv), design.settings.random_state)
    y = data.y["event"] if data.y is not None and data.y.dtype.names else data.y
    rows = np.arange(data.n)
    try:
        splits = cv.split(rows[:, None], y, data.batches) if hasattr(cv, "split") else cv
        folds = [(rows[train], rows[test]) for train, test in splits]
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"cv cannot split these {data.n} samples: {error}") from None
    # Whatever the splitter, no fold trains on a sample that it holds out, or on another of its batch.
    batch = rows if data.batches is None else data.batches
    folds = [(train[~np.isin(batch[train], batch[test])], test) for train, test in folds]
    return _usable(design, folds, max(len(folds), 1))


def _usable(design: Method, folds: list[Split], least: int) -> list[Split]:
    """The folds whose training samples have something to explain."""
    y, response = design.data.y, design.response
    folds = [(train, test) for train, test in folds if len(train) > 1 and len(test)]
    if response and y is not None:
        folds = [(train, test) for train, test in folds if response.varies(y[train])]
    if len(folds) < least:
        about = f": y is {response.describe()}" if response else ""
        batches = "" if design.data.batches is None else ", in too few batches"
        raise NoFoldsError(f"Cross-validation needs more samples{about}{batches}. Use tuning='criterion'.")
    return folds


def _by_first_appearance(labels: Array, order: Indices) -> Indices:
    """Number the labels from 0, as they first appear in this order of the rows."""
    codes = np.unique(labels, return_inverse=True)[1]
    return np.unique(codes[order], return_index=True)[1].argsort().argsort()[codes]
