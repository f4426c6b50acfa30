"""Turn text columns into indicators, and keep each one's indicators together."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np

from sparsegev.core.checks import as_groups, as_indices
from sparsegev.core.data import Data
from sparsegev.core.schema import Factor, Schema
from sparsegev.core.settings import Settings
from sparsegev.core.solving import make_solver
from sparsegev.errors import InputError, UnsupportedError, listing
from sparsegev.linalg.arrays import Array, Indices, Matrix, is_sparse, take_columns


def encode(data: Data, levels: Mapping[str, Sequence[str]], **roles: Iterable[str]) -> Data:
    """Mark data as a table's, whose empty cells may be imputed, and replace its text columns by indicators.

    Each column named in `levels` holds numbers that count its levels from 0, or NaN. `roles` name the columns that
    belong in the fields `annotations`, `appended` and `twins` of `Schema`.
    """
    names, factors = [data.name(j) for j in range(data.p)] if levels else data.names or [], []
    for name, own in levels.items():
        places = (names.index(name), *range(len(names), len(names) + len(own) - 2))
        factors.append(factor := Factor(name, tuple(own), places))
        first, *others = (f"{name}={level}" for level in factor.indicated)
        names = [*names[: places[0]], first, *names[places[0] + 1 :], *others]
    place = {name: j for j, name in enumerate(data.names or ())} if roles else {}
    columns = {role: tuple(place[name] for name in own) for role, own in roles.items()}
    schema = Schema(_has_gaps(data.X), tuple(factors), **columns)
    return replace(data, X=with_indicators(data.X, factors), names=names or None, schema=schema)


def with_indicators(X: Matrix, factors: Sequence[Factor]) -> Matrix:
    """X with each factor's column of level numbers replaced by its indicators."""
    if not factors:
        return X
    p, blocks = X.shape[1], []
    for factor in factors:
        codes = take_columns(X, np.array(factor.columns[:1]))
        indicated = [factor.levels.index(level) for level in factor.indicated]
        blocks.append(np.where(np.isnan(codes), np.nan, codes == indicated))
    places, indicators = [j for factor in factors for j in factor.columns], np.hstack(blocks)
    width = max(p, max(places) + 1)
    if is_sparse(X):
        from scipy.sparse import csc_array, hstack

        order = np.arange(width)
        order[places] = p + np.arange(len(places))
        return hstack([X, csc_array(indicators)], format="csc")[:, order]
    wider = np.empty_like(
        X, dtype=np.result_type(X.dtype, np.float32), shape=(X.shape[0], width), subok=False
    )
    wider[:, :p], wider[:, places] = X, indicators
    return wider


def level_numbers(name: str, cells: Any, levels: Sequence[str]) -> Array:
    """Each cell's place among the levels that a fit saw, or NaN if it is empty. `cells` is a pandas Series."""
    codes, values = distinct_text(cells)
    if unknown := sorted(set(values).difference(levels, [""])):
        raise InputError(
            f"{name!r} has levels that the training samples did not: {listing(map(repr, unknown))}. Theirs are "
            f"{listing(map(repr, levels), 20)}. Recode them, or have them imputed: empty those cells, or use --missing."
        )
    return np.array([levels.index(value) if value else np.nan for value in values])[codes]


def distinct_text(cells: Any) -> tuple[Indices, list[str]]:
    """The values of a pandas Series as tidy text, which is "" for an empty cell, and each cell's place among them."""
    codes, values = cells.factorize()
    texts = (normalize("NFC", str(value)).strip() for value in values)
    # One empty cell makes pandas hold whole numbers as floats. Empty cells have the code -1.
    return codes, [*(re.sub(r"^(-?\d+)\.0$", r"\1", text) for text in texts), ""]


def table_names(data: Data, columns: Indices | None = None) -> list[str]:
    """The names of the columns before text became indicators: all of them, or the one behind each of `columns`."""
    schema = data.schema or Schema()
    text, owners = {factor.columns[0]: factor.name for factor in schema.factors}, schema.owners(data.p)
    owners = np.unique(owners) if columns is None else owners[columns]
    return [text.get(j) or data.name(j) for j in owners.tolist()]


def whole_columns(settings: Settings, data: Data) -> Settings:
    """Settings that speak of a table's columns, restated for X, in which a text column may be several.

    The indicators of a column with three or more levels become a group, which enters or leaves whole.
    """
    if data.schema is None or not data.schema.factors:
        return settings
    owners = data.schema.owners(data.p)
    own_places = np.unique(owners)
    names = table_names(data)

    def restated(setting: str) -> list[str] | None:
        chosen = as_indices(setting, getattr(settings, setting), len(own_places), names)
        return [data.name(j) for j in np.flatnonzero(np.isin(owners, own_places[chosen])).tolist()] or None

    forced, covariates = restated("always_include"), restated("adjust_for")
    groups = as_groups(settings.groups, len(own_places))
    if groups is not None:
        groups = groups[np.searchsorted(own_places, owners)]
    elif grouped := [
        factor.name
        for factor in data.schema.factors
        if len(factor.columns) > 1 and data.name(factor.columns[0]) not in (covariates or ())
    ]:
        _require_groups(settings, grouped)
        groups = owners
    return replace(settings, always_include=forced, adjust_for=covariates, groups=groups)


def _require_groups(settings: Settings, names: list[str]) -> None:
    solver = make_solver(settings.solver, settings.solver_options)
    if not solver.supports_groups:
        raise UnsupportedError(
            f"A text column of three or more levels ({listing(names)}) enters whole, as a group, and the solver "
            f"{type(solver).__name__} does not support groups. Leave the column out, adjust for it, or use the "
            "default solver."
        )


def _has_gaps(X: Matrix) -> bool:
    if X.dtype.kind != "f" or not (is_sparse(X) or isinstance(X, np.ndarray)):
        return False
    # One product is the quickest way to read X, and NaN spreads through it.
    with np.errstate(invalid="ignore", over="ignore"):
        return bool(np.isnan(np.ones(X.shape[0], dtype=X.dtype) @ X).any())
