"""Find gross cells, such as a mistyped number: one of them can hide a variable, or bring in hundreds.

References
----------
Hill (1975), A simple general approach to inference about the tail of a distribution.
"""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.solution import Solution
from sparsegev.linalg.adjustment import Adjustment
from sparsegev.linalg.arrays import Array, Indices, column_parts, is_sparse, patched, take_columns
from sparsegev.methods.base import Method

MAX_CELLS = 10  # in one column, and at most one cell in twenty; more than that are a group of samples
TAIL = 20  # the values below a gap that show how heavy the column's tail is
MIN_RATIO = 4  # a gross cell is at least this many times as far from the median as any ordinary one
MIN_GAP = 8  # the log of that ratio, in tail indexes; one Pareto column in 1,000 has such a gap
MAX_ROWS = 0.1  # if more samples than this have one, bursts are the table's nature, as in a microbiome
MIN_UNTIED = 0.1  # with a smaller share of its cells off the median, a column records rare events


@dataclass(frozen=True, eq=False)
class GrossCells:
    """Cells that lie far beyond all the others of their column.

    Attributes
    ----------
    rows, columns : ndarray
        Their places in X.
    values : ndarray
        What they hold.
    medians : ndarray
        The median of each one's column, which `repair` puts in its place.
    """

    rows: Indices
    columns: Indices
    values: Array
    medians: Array

    def repair(self, data: Data) -> Data:
        """The samples in which the cells were found, with medians in their place. X itself is not changed."""
        return replace(data, X=patched(data.X, self.rows, self.columns, self.medians))


def find_gross_cells(design: Method) -> GrossCells | None:
    """The gross cells of a posed method's samples, or None. They are judged after any transform.

    Only columns in which one cell holds a large share of the variance are read, so clean data cost nothing.
    """
    data, prepared, columns = design.raw, design.data.X, design.columns
    counted = np.arange(data.n) if data.weights is None else np.flatnonzero(data.weights)
    most = min(MAX_CELLS, len(counted) // 20)
    if not most:
        return None
    # Each of m equal cells that dwarf the rest holds nearly 1 / m of the variance.
    suspects = np.flatnonzero(columns.largest_share > 1 / (most + 2))
    if is_sparse(prepared):
        suspects = suspects[np.diff(prepared.indptr)[suspects] >= MIN_UNTIED * len(counted)]
    found: dict[int, Indices] = {}
    for part in column_parts(prepared, suspects):
        values = take_columns(prepared, suspects[part]).T
        values = values if data.weights is None else values[:, counted]
        full = np.count_nonzero(values, axis=1) >= MIN_UNTIED * len(counted)  # which saves sorting the others
        index, gross = suspects[part][full], _is_gross(np.ascontiguousarray(values[full]), most)
        found |= {int(index[j]): counted[gross[j]] for j in np.flatnonzero(gross.any(axis=1))}
    found = _without_rare_groups(found, columns.Phi)
    touched = {row for rows in found.values() for row in rows.tolist()}
    if not 0 < len(touched) <= max(MAX_CELLS, MAX_ROWS * len(counted)):
        return None
    cells, index = [], np.array(list(found))
    for part in column_parts(data.X, index):
        for j, values in zip(index[part], take_columns(data.X, index[part]).T, strict=True):
            median = np.nanmedian(values[counted])
            cells += [(i, j, values[i], median) for i in found[j]]
    return GrossCells(*map(np.array, zip(*cells, strict=True)))


def normalised_on(data: Data, design: Method, solution: Solution) -> tuple[Solution, Array]:
    """A solution that was found on repaired samples, with B' Sigma B = I on `data`, the samples as they were given.

    The first k directions keep their span, for every k, and the eigenvalues stay those of the repaired samples.
    Also returns the means of the chosen columns in `data`.
    """
    data = design.prepared(data)
    Z, chosen = design.columns.Z, design.columns.Z.origin[solution.support]
    adjustment = Adjustment.of(data.X, data.weights, design.columns.covariates)
    values = take_columns(data.X, chosen)
    mean = adjustment.coefficients(values)[0]
    if design.orthonormal_directions:
        return solution, mean
    adjusted, loadings = adjustment(values) / Z.scale[solution.support], solution.loadings.copy()
    tables = design.tables(data)
    for table in tables:  # each has an equal part in a direction's variance
        own = (table.start <= chosen) & (chosen < table.stop)
        R = np.linalg.qr(adjusted[:, own] @ loadings[own], mode="r") * np.sqrt(len(tables) / data.n)
        loadings[own] = np.linalg.solve(R.T, loadings[own].T).T * np.sign(R.diagonal())
    return replace(solution, loadings=loadings), mean


def _is_gross(values: Array, most: int) -> Array:
    """For each row of values, a mask of the few that lie beyond a gap which the tail below it cannot explain."""
    n = values.shape[1]
    tail, ordered = min(TAIL, n // 3), np.sort(values, axis=1)
    median = (ordered[:, n // 2] + ordered[:, (n - 1) // 2])[:, None] / 2
    untied = np.mean(ordered != median, axis=1, keepdims=True)
    count = most + tail + 1
    ends = np.hstack([ordered[:, :count], ordered[:, -count:]])
    farthest = -np.sort(-np.abs(ends - median), axis=1)[:, :count]

    with np.errstate(divide="ignore", invalid="ignore"):  # a tail that reaches the median has no gap
        logs = np.log(farthest)
        gaps = logs[:, :most] - logs[:, 1 : most + 1]
        below = np.lib.stride_tricks.sliding_window_view(logs[:, 1:], tail + 1, axis=1)
        tail_index = below[..., :-1].mean(axis=2) - below[..., -1]  # Hill's estimate
        # Ties hide a tail, as in counts that are mostly zero, so they call for a wider gap.
        is_gap = (gaps > MIN_GAP * tail_index) & (gaps > np.log(MIN_RATIO / untied)) & (untied >= MIN_UNTIED)
    nearest_gross = np.where(is_gap, farthest[:, :most], np.inf).min(axis=1, keepdims=True)
    return np.abs(values - median) >= nearest_gross


def _without_rare_groups(found: dict[int, Indices], Phi: Array) -> dict[int, Indices]:
    """Leave out the markers of a rare group of samples: one that y sets apart or, with no y, another column."""
    n, r = Phi.shape
    patterns = Counter(rows.tobytes() for rows in found.values())

    def is_group(rows: Indices) -> bool:
        if not r:
            return patterns[rows.tobytes()] > 1
        explained = np.sum(Phi[rows].sum(axis=0) ** 2) / (n * len(rows))  # the R^2 of their indicator on Phi
        return bool(explained > 1 / 3)

    return {j: rows for j, rows in found.items() if len(rows) == 1 or not is_group(rows)}
