"""The table of the chosen variables: their loadings, what dropping each would cost, and what could stand in."""

import numpy as np
import pandas as pd

from sparsegev.core.data import Data
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import whitener
from sparsegev.linalg.standardized import Standardized, standardize
from sparsegev.methods import pose
from sparsegev.model.fitting import Fit

DETAILED = 120
"""Costs are computed for signatures up to this size, and substitutes for this many leading variables."""
SUBSTITUTES = 3


def variable_table(data: Data, fit: Fit, names: list[str]) -> pd.DataFrame:
    """A row for each chosen variable, the most important first. `Analysis.variables` describes the columns."""
    Z, support = standardize(data.X, np.zeros((data.n, 0)))[0], fit.support
    raw = fit.loadings * np.sqrt(1 if data.split is None else 2)
    standardized = raw * Z.scale[np.searchsorted(Z.origin, support), None]
    costs = _drop_costs(data, fit) if len(support) <= DETAILED else np.full(len(support), np.nan)
    order = np.lexsort((-np.linalg.norm(standardized, axis=1), -np.nan_to_num(costs).round(9)))

    table = pd.DataFrame({"variable": [names[j] for j in support]}, index=support)
    if data.split is not None:
        table["table"] = 1 + (support >= data.split)
    for prefix, loadings in (("loading", raw), ("standardized", standardized)):
        table[[f"{prefix}_{k + 1}" for k in range(fit.solution.d)]] = loadings
    table["drop_cost"] = costs
    return table.iloc[order].join(_substitutes(data, Z, support[order], fit.twins, names))


def _drop_costs(data: Data, fit: Fit) -> Array:
    """The share of the search's objective that is lost when the directions are refitted without each variable."""
    problem = pose(data, fit.settings).problem.shrunk(fit.tuning.shrinkage)
    M, Sigma = problem.M.block(fit.solution.support), problem.Sigma.block(fit.solution.support)

    def objective(keep: Indices) -> float:
        T = whitener(Sigma[np.ix_(keep, keep)])
        return np.linalg.eigvalsh(T.T @ M[np.ix_(keep, keep)] @ T)[-fit.solution.d :].clip(0).sum()

    every = np.arange(len(M))
    whole = objective(every)
    rest = np.array([objective(np.delete(every, j)) if len(M) > 1 else 0.0 for j in every])
    return np.maximum(1 - rest / whole, 0) if whole > 0 else 0 * rest


def _substitutes(
    data: Data, Z: Standardized, support: Indices, twins: dict[int, int], names: list[str]
) -> pd.DataFrame:
    """For each leading variable, the columns of its own table that were not chosen and correlate most with it."""
    leading, others = support[:DETAILED], np.flatnonzero(~np.isin(Z.origin, support))
    correlations = Z.covariance_with(Z.take(np.searchsorted(Z.origin, leading)))[others].clip(-1, 1)
    stands_for = np.array([twins.get(j, -1) for j in Z.origin[others].tolist()], dtype=np.intp)
    split, rows = data.split or 0, []
    for j, r in zip(leading, correlations.T, strict=True):
        # A copy of some other variable adds nothing to the list.
        own = np.flatnonzero(((Z.origin[others] < split) == (j < split)) & np.isin(stands_for, (-1, j)))
        row: dict[str, str | float] = {}
        for rank, k in enumerate(own[np.argsort(-np.abs(r[own]), kind="stable")[:SUBSTITUTES]], 1):
            row |= {f"substitute_{rank}": names[Z.origin[others[k]]], f"correlation_{rank}": r[k]}
        rows.append(row)
    return pd.DataFrame(rows, index=leading)
