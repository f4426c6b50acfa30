"""Find samples that are present more than once, exactly or nearly, so that no split separates them.

Rows are copies when they are far closer to each other than to the next nearest row, by more than chance allows in
data of that intrinsic dimension. So neighbouring spectra, and ties among a few discrete columns, are not copies.

References
----------
Levina and Bickel (2004), Maximum likelihood estimation of intrinsic dimension.
Dasgupta and Freund (2008), Random projection trees and low dimensional manifolds.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from sparsegev.core.data import Data
from sparsegev.linalg.arrays import CHUNK, TILE, Array, Indices, Key, Matrix, chunks, is_sparse, take_columns
from sparsegev.methods.response import is_categorical

MIN_WIDTH = 48  # the columns that the quick look compares; distances are then right to about a tenth
MAX_WIDTH = 1024  # the columns that the full search compares, if memory allows
MIN_NONZERO = 5  # cells of a row, among those compared
ROUNDING = 1e-6  # of a distance that is computed from inner products
MAX_GROUP = 10  # copies of one sample, and at most a fifth of the rows; more are a cluster
MAX_RATIO = 0.5  # of the distance between copies to the distance to the next nearest row
FALSE_SHARE = 0.002  # the expected share of groups that are found by chance
PAIRS = 12  # the quick look meets about this many pairs of copies if every sample is present twice
LONG = 200_000  # and a third as many in a table longer than this, where it would cost a tenth of a fit
FEW_ROWS = 200  # it takes all the rows of a table as short as this
LEAF = 256  # a long table is divided into sets of at most this many rows
TREES = 6  # and in this many ways, as each division parts some copies


def group_copies(data: Data, *, thorough: bool = False) -> Data:
    """The same samples, with `copies` set and each set of copies in one batch; `data` itself if there are none.

    Unless `thorough`, all rows are searched only if a random subset holds copies. That costs next to nothing, and
    may miss copies that are too few to sway a fit.
    """
    if data.copies is not None:
        return data
    if not thorough and not _quick_look(data.X):
        return data
    values = _read(data.X, slice(None), int(np.clip(4 * CHUNK // data.n, MIN_WIDTH, MAX_WIDTH)))
    telling, points = np.flatnonzero(_is_telling(values)), _standardized(values)
    pairs = np.concatenate([rows[_pairs(points[rows])] for rows in _neighbourhoods(points, telling)])
    if not len(pairs):
        return data
    copies = _without_classes(_connected(pairs, data.n), points, data.y)
    if (copies == np.arange(data.n)).all():
        return data
    return replace(data, copies=copies, batches=_merged(copies, data.batches))


@lru_cache(maxsize=8)
def _some_rows(n: int) -> Indices:
    pairs = PAIRS if n <= LONG else PAIRS / 3
    size = n if n <= FEW_ROWS else int(np.sqrt(2 * pairs * n))
    return np.sort(np.random.default_rng(0).choice(n, size, replace=False))


def _read(X: Matrix, rows: Key, width: int) -> Array:
    """These rows, in `width` columns: evenly spaced ones, or the fullest of a sparse table."""
    p, width = X.shape[1], min(width, X.shape[1])
    if is_sparse(X):
        return take_columns(X, np.sort(np.argsort(-np.diff(X.indptr), kind="stable")[:width]), rows)
    return take_columns(X, np.arange(width) * p // width, rows)


def _quick_look(X: Matrix) -> bool:
    """Whether a random subset of the rows seems to hold copies, judging by a few columns."""
    rows = _some_rows(X.shape[0])
    values = _read(X, rows, MIN_WIDTH)
    density = np.count_nonzero(values) / values.size
    if density < 0.5 and X.shape[1] > MIN_WIDTH:  # zeros do not tell rows apart
        values = _read(X, rows, int(MIN_WIDTH / max(density, 0.1)))
    return len(_pairs(_standardized(values[_is_telling(values)]))) > 0


def _is_telling(values: Array) -> Array:
    """Rows that are nearly all zero resemble each other by chance."""
    return np.count_nonzero(values, axis=1) >= min(MIN_NONZERO, values.shape[1] // 4)


def _standardized(values: Array) -> Array:
    """Centre and scale the columns in place. Empty cells get the mean."""
    if not (known := np.isfinite(values)).all():
        means = np.sum(values, axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        np.copyto(values, means, where=~known)
    values -= values[:1].copy()
    values -= np.ones(len(values)) @ values / max(len(values), 1)
    spread = np.sqrt(np.einsum("ij,ij->j", values, values) / max(len(values), 1))
    values /= np.where(spread > 0, spread, 1)
    return values


def _neighbourhoods(points: Array, rows: Indices) -> Iterator[Indices]:
    """Sets of rows to compare all with all, such that rows which are close share at least one of them."""
    if len(rows) <= TREES * LEAF:
        yield rows
        return
    rng, pending = np.random.default_rng(0), [rows] * TREES
    while pending:
        rows = pending.pop()
        if len(rows) <= LEAF:
            yield rows
        else:
            order = np.argpartition(points[rows] @ rng.standard_normal(points.shape[1]), len(rows) // 2)
            pending += np.split(rows[order], [len(rows) // 2])


def _pairs(points: Array) -> Indices:
    """The pairs of rows that are copies, as a k x 2 array."""
    n, none = len(points), np.zeros((0, 2), dtype=np.intp)
    most = min(MAX_GROUP, n // 5)
    if most < 2:
        return none
    count = min(4 * most, n - 1)
    rows, distances, neighbours = _nearest(points, count)
    # The jump from a row's k-th nearest neighbour to the next, for groups of k + 1 copies.
    inner, outer = distances[:, : most - 1], distances[:, 1:most]
    if not (inner < MAX_RATIO * outer).any():
        return none
    ratios = np.maximum(inner, _resolution(points)) / np.maximum(outer, 1e-300)
    ratio, size = ratios.min(axis=1), ratios.argmin(axis=1) + 1

    # In D dimensions the number of rows within r grows as r^D, and ratio^D is uniform by chance.
    growth = np.median(distances[:, -1] / np.maximum(distances[:, most - 1], 1e-300))
    chance = np.minimum(ratio, 1) ** (np.log(count / most) / np.log(max(growth, 1.01)))
    ordered = np.sort(chance)
    passed = ordered[
        ordered <= FALSE_SHARE * np.arange(1, len(ordered) + 1) / n
    ]  # Benjamini and Hochberg's rule
    is_copy = (chance <= passed.max(initial=-1)) & (ratio < MAX_RATIO)
    i, k = np.nonzero(is_copy[:, None] & (np.arange(count) < size[:, None]))
    return np.column_stack([rows[i], neighbours[i, k]])


def _nearest(points: Array, count: int) -> tuple[Indices, Array, Indices]:
    """The rows that have a close neighbour, their distances to the `count` nearest rows, and those rows."""
    n, norms = len(points), np.vecdot(points, points)
    # One product gives every |a|^2 - 2 a'b + |b|^2.
    left = np.column_stack([points, norms, np.ones(n)])
    right = np.column_stack([-2 * points, np.ones(n), norms])
    typical = norms.mean() - np.sum(points.mean(axis=0) ** 2)  # half the mean squared distance between rows
    rows = np.flatnonzero(_least_off_diagonal(left, right) < MAX_RATIO**2 * typical)
    distances, neighbours = np.empty((len(rows), count)), np.empty((len(rows), count), dtype=np.intp)
    for part in chunks(len(rows), CHUNK // n):
        squares, each = left[rows[part]] @ right.T, np.arange(len(rows[part]))[:, None]
        squares[each, rows[part, None]] = np.inf
        nearest = np.argpartition(squares, count - 1, axis=1)[:, :count]
        neighbours[part] = nearest[each, squares[each, nearest].argsort(axis=1)]
        distances[part] = np.sqrt(np.maximum(squares[each, neighbours[part]], 0))
    return rows, distances, neighbours


def _least_off_diagonal(left: Array, right: Array) -> Array:
    """The least entry of each row of left @ right.T, but for the diagonal, in single precision."""
    left, right, least = left.astype(np.float32), right.astype(np.float32), np.empty(len(left))
    for part in chunks(len(left), 4 * TILE // len(left)):
        product = left[part] @ right.T
        np.fill_diagonal(product[:, part], np.inf)
        least[part] = product.min(axis=1)
    return least


def _resolution(points: Array) -> float:
    """How far apart rows that tie may really be: in a few columns, the least step in any of them."""
    if points.shape[1] >= MIN_WIDTH:
        return ROUNDING
    steps = np.diff(np.sort(points, axis=0), axis=0)
    return float(steps.min(initial=np.inf, where=steps > 0)) + ROUNDING


def _connected(pairs: Indices, n: int) -> Indices:
    """For each row, the first of the rows that the pairs link it to."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(coo_array((np.ones(len(pairs)), pairs.T), shape=(n, n)), directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]


def _without_classes(copies: Indices, points: Array, y: Array | None) -> Indices:
    """Dissolve each group of unequal rows that makes up most of a class: it is a tight class, not one sample."""
    if y is None or y.ndim > 1 or y.dtype.names or not is_categorical(y):
        return copies
    n, classes = len(y), np.unique(y, return_inverse=True)[1]
    alike = np.bincount(copies, classes == classes[copies], minlength=n)
    unequal = np.bincount(copies, np.abs(points - points[copies]).max(axis=1) > 1e-9, minlength=n)
    is_class = (2 * alike > np.bincount(classes)[classes]) & (unequal > 0)
    return np.where(is_class[copies], np.arange(n), copies)


def _merged(copies: Indices, batches: Array | None) -> Array:
    """Batches that hold both the given batches and the copies, unless that would leave none to hold out."""
    if batches is None:
        return copies
    _, first, batch = np.unique(batches, return_index=True, return_inverse=True)
    rows = np.arange(len(copies))
    links = np.column_stack([np.tile(rows, 2), np.concatenate([copies, first[batch]])])
    merged = _connected(links, len(rows))
    return batches[merged] if merged.any() else batches
