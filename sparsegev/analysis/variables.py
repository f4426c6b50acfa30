"""The table of the chosen variables: their loadings, what dropping each would cost, and what could stand in."""

import numpy as np
import pandas as pd

from sparsegev.core.data import Data
from sparsegev.linalg.adjustment import Adjustment
from sparsegev.linalg.arrays import Array, Indices, column_parts, take_columns
from sparsegev.linalg.eigen import whitener
from sparsegev.linalg.standardized import Standardized, standardize
from sparsegev.methods import pose
from sparsegev.methods.base import Method
from sparsegev.model.fit import Fit

DETAILED = 120
"""Costs are computed for signatures up to this size, and substitutes for this many leading variables."""
SUBSTITUTES = 3


def variable_table(data: Data, fit: Fit, names: list[str]) -> pd.DataFrame:
    """A row for each chosen variable, the most important first. `Analysis.variables` describes the columns."""
    method, support, design = fit.method, fit.support, pose(data, fit.settings)
    data = design.data  # as the fit saw them, after any preparation
    weighting = None if data.weights is None else Adjustment.of(data.X, data.weights, support[:0])
    Z = standardize(data.X, np.zeros((data.n, 0)), adjustment=weighting)[0]
    raw = method.table_loadings(fit.loadings)
    standardized = raw * Z.scale[np.searchsorted(Z.origin, support), None]
    costs = _drop_costs(design, fit) if len(support) <= DETAILED else np.full(len(support), np.nan)
    order = np.lexsort((-np.linalg.norm(standardized, axis=1), -np.nan_to_num(costs).round(9)))

    table, table_of = (
        pd.DataFrame({"variable": [names[j] for j in support]}, index=support),
        table_numbers(data, fit),
    )
    if method.n_tables > 1:
        table["table"] = table_of[support]
    by_direction = {"loading": raw, "standardized": standardized}
    if fit.polish is not None and fit.polish.standard_errors is not None:
        by_direction["standard_error"] = fit.polish.standard_errors / fit.scale[:, None]
    for prefix, values in by_direction.items():
        table[[f"{prefix}_{k + 1}" for k in range(fit.solution.d)]] = values
    if fit.polish is not None and fit.polish.p_values is not None:
        table["p_value"] = fit.polish.p_values
    table["drop_cost"] = costs
    if fit.response is not None and fit.response.categorical:
        means = class_means(data, support)
        table = pd.concat([table.assign(high_in=means.idxmax(axis=1)), means.add_prefix("mean_")], axis=1)
    return table.iloc[order].join(_substitutes(Z, fit, support[order], table_of, names))


def table_numbers(data: Data, fit: Fit) -> Indices:
    """For each column of X, the table that it is from, counted from 1."""
    tables = fit.method.tables(data)
    return np.repeat(np.arange(1, len(tables) + 1), [len(table) for table in tables])


def class_means(data: Data, columns: Indices) -> pd.DataFrame:
    """The weighted mean of each of these columns of X (a row) in each class (a column)."""
    classes, codes = np.unique(np.asarray(data.y), return_inverse=True)
    members = np.eye(len(classes))[codes] * (1 if data.weights is None else data.weights[:, None])
    totals = members.sum(axis=0)
    sums = [take_columns(data.X, columns[part]).T @ members for part in column_parts(data.X, columns)]
    return pd.DataFrame(np.vstack(sums) / np.where(totals > 0, totals, np.nan), columns, classes)


def _drop_costs(design: Method, fit: Fit) -> Array:
    """The share of the search's objective that is lost when the directions are refitted without each variable."""
    problem = design.problem.shrunk(fit.tuning.shrinkage)
    M, Sigma = problem.M.block(fit.solution.support), problem.Sigma.block(fit.solution.support)

    def objective(keep: Indices) -> float:
        T = whitener(Sigma[np.ix_(keep, keep)])
        return np.linalg.eigvalsh(T.T @ M[np.ix_(keep, keep)] @ T)[-fit.solution.d :].clip(0).sum()

    every = np.arange(len(M))
    whole = objective(every)
    rest = np.array([objective(np.delete(every, j)) if len(M) > 1 else 0.0 for j in every])
    return np.maximum(1 - rest / whole, 0) if whole > 0 else 0 * rest


def _substitutes(
    Z: Standardized, fit: Fit, support: Indices, table_of: Indices, names: list[str]
) -> pd.DataFrame:
    """For each leading variable, the columns of its own table that were not chosen and correlate most with it."""
    leading, others = support[:DETAILED], np.flatnonzero(~np.isin(Z.origin, [*support, *fit.covariates]))
    correlations = Z.covariance_with(Z.take(np.searchsorted(Z.origin, leading)))[others].clip(-1, 1)
    stands_for = np.array([fit.twins.get(j, -1) for j in Z.origin[others].tolist()], dtype=np.intp)
    rows = []
    for j, r in zip(leading, correlations.T, strict=True):
        # A copy of some other variable adds nothing to the list.
        own = np.flatnonzero((table_of[Z.origin[others]] == table_of[j]) & np.isin(stands_for, (-1, j)))
        row: dict[str, str | float] = {}
        for rank, k in enumerate(own[np.argsort(-np.abs(r[own]), kind="stable")[:SUBSTITUTES]], 1):
            row |= {f"substitute_{rank}": names[Z.origin[others[k]]], f"correlation_{rank}": r[k]}
        rows.append(row)
    return pd.DataFrame(rows, index=leading)
