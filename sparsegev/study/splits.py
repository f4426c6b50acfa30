"""Choose the samples of a file that a replicate holds out. Samples that share a batch stay together."""

import numpy as np

from sparsegev.core.data import Data
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.tuning.folds import stratified_folds

MAX_STRATA = 10
"""A number is stratified by its tenths, or by fewer parts so that each has about this many samples."""


def held_out_rows(data: Data, share: float, categorical: bool, rng: np.random.Generator) -> Indices:
    """A random share of each class, of the events, or of each tenth of a number."""
    order, strata = rng.permutation(data.n), np.zeros(data.n, dtype=np.intp)
    if (labels := _classes(data, categorical)) is not None:
        strata = labels
    elif data.y is not None and data.y.ndim == 1:
        parts = np.clip(data.n // MAX_STRATA, 1, MAX_STRATA)
        strata[order[data.y[order].argsort(kind="stable")]] = np.arange(data.n) * parts // data.n
    if data.batches is not None:
        folds = stratified_folds(order, strata, max(round(1 / share), 2), data.batches)
        return folds[rng.integers(len(folds))][1]
    # Evenly spaced picks along the strata. Each class keeps a sample for training.
    order = order[strata[order].argsort(kind="stable")]
    counts = np.bincount(strata)
    count = max(round(share * data.n), 1)
    picks = ((np.arange(count) + rng.random()) * data.n / count).astype(np.intp)
    emptied = np.flatnonzero(np.bincount(strata[order[picks]], minlength=len(counts)) == counts)
    picks = np.setdiff1d(picks, counts.cumsum()[emptied] - 1)
    if not len(picks) or data.n - len(picks) < 3:
        raise InputError(
            f"{data.n} samples in {len(counts)} strata are too few to hold out {share:g} of them."
        )
    return order[picks]


def fold_rows(data: Data, folds: int, categorical: bool, seed: int, replicate: int) -> Indices:
    """This split of scikit-learn's `RepeatedKFold`, stratified by class or event, so that others can repeat it."""
    from sklearn.model_selection import KFold, StratifiedKFold

    labels, random = _classes(data, categorical), np.random.RandomState(seed)
    repeat, fold = divmod(replicate, folds)
    for _ in range(repeat + 1):  # each repeat takes up the generator where the last left it
        if data.batches is not None:
            splits = stratified_folds(random.permutation(data.n), labels, folds, data.batches)
        else:
            splitter = (KFold if labels is None else StratifiedKFold)(
                folds, shuffle=True, random_state=random
            )
            try:
                splits = list(splitter.split(np.zeros(data.n), labels))
            except ValueError:
                splits = []
        if len(splits) < folds:
            raise InputError(f"There are too few samples, or batches, for {folds} folds.")
    return splits[fold][1]


def _classes(data: Data, categorical: bool) -> Array | None:
    """Each sample's class or event, as a number."""
    if data.y is None or not (categorical or data.y.dtype.names):
        return None
    return np.unique(data.y["event"] if data.y.dtype.names else data.y, return_inverse=True)[1]
