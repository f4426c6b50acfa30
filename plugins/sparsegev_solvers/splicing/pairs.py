"""The value of pairs of variables, from which a direction that no single variable shows can start."""

from weakref import WeakKeyDictionary

import numpy as np

from sparsegev import COLLINEAR, Array, Operator, Problem

SCANNED_PAIRS = 2**23

# One scan serves every path on the same M. Values are kept times the variance, so that they follow shrinkage.
_SCANS: WeakKeyDictionary[Operator, Array] = WeakKeyDictionary()


def pair_values(M_rows: Array, S_rows: Array, M_diagonal: Array, variance: Array, rows: Array) -> Array:
    """The top eigenvalue on each pair (one of `rows`, any variable); -inf where the pair is collinear."""
    unit = np.where(variance > 0, variance, np.inf) ** -0.5
    scale, alone = unit[rows, None] * unit, M_diagonal * unit**2
    m, r = M_rows * scale, S_rows * scale
    # The larger root of (a - x)(b - x) = (m - rx)^2.
    room = 1 - r * r
    half = (alone[rows, None] + alone) / 2 - m * r
    root = half + np.sqrt(np.abs(half * half - room * (alone[rows, None] * alone - m * m)))
    usable = (room > 1e4 * COLLINEAR) & (scale > 0)
    return np.where(usable, root / np.where(usable, room, 1), -np.inf)


def best_pair_values(problem: Problem) -> Array:
    """Each variable's best value with one partner. Past `SCANNED_PAIRS`, partners are the best single variables."""
    variance = problem.Sigma.diagonal()
    variance = np.where(variance > 0, variance, 1)
    if problem.M not in _SCANS:
        _SCANS[problem.M] = _scan(problem, variance) * variance
    return _SCANS[problem.M] / variance


def _scan(problem: Problem, variance: Array) -> Array:
    M, S, p = problem.M, problem.Sigma, problem.p
    rows = np.arange(p) if problem.split is None else min(np.split(np.arange(p), [problem.split]), key=len)
    alone, unit = (M.diagonal() / variance)[rows], variance**-0.5
    informative = np.ptp(alone) > 0.05 * np.abs(alone).max()
    rows = rows[
        np.argsort(-alone, kind="stable")[: max(SCANNED_PAIRS // p // (64 if informative else 1), 16)]
    ]
    if hasattr(M, "largest_entries"):  # two tables of data, whose variables all have one variance
        return M.largest_entries(rows) / variance
    best = np.full(p, -np.inf)
    for part in np.array_split(rows, -(-len(rows) // max(2**18 // p, 16))):
        if problem.split is None:
            values = pair_values(M.columns(part).T, S.columns(part).T, M.diagonal(), S.diagonal(), part)
        else:
            values = np.abs(M.columns(part).T) * unit[part, None] * unit  # a correlation across the tables
        best = np.maximum(best, values.max(axis=0))
        best[part] = np.maximum(best[part], values.max(axis=1))
    return best
