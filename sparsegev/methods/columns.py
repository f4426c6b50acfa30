"""Decide which columns a solver sees: no constants, one of each set of copies, the best by screening."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sparsegev.core.checks import as_groups, as_indices
from sparsegev.core.data import Data
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError, listing
from sparsegev.linalg.adjustment import AdjustedFunctions, Adjustment
from sparsegev.linalg.arrays import CHUNK, Array, Indices, chunks
from sparsegev.linalg.eigen import COLLINEAR
from sparsegev.linalg.moments import Moments, measure, require_finite
from sparsegev.linalg.standardized import Standardized, from_moments


@dataclass(frozen=True, eq=False)
class Columns:
    """The variables of a problem, and the columns of X that were set aside.

    Attributes
    ----------
    Z : Standardized
        The variables; `Z.origin` holds their places in X.
    Phi : ndarray
        The functions of y given to `choose_columns`. Under weights or covariates they are adjusted as Z is, and
        made orthonormal again.
    covariances : ndarray
        Z'Phi / n.
    groups, forced : ndarray
        `groups` and `always_include`, in terms of the variables.
    constant : ndarray
        The constant columns of X.
    twins : dict
        For each column of X that copies another up to its units, the column that stands for it.
    variance : float
        The total variance of all the columns of X, less what the covariates explain.
    covariates : ndarray
        The columns of X named by `adjust_for`.
    explained : ndarray
        The other columns of X that the covariates explain wholly.
    effective_n : float
        The number of samples for tests and prices: `Data.effective_n`, less one for each independent covariate.
    functions : AdjustedFunctions or None
        How Phi was made from the functions given. None without weights and covariates.
    largest_share : ndarray
        For each column of X, the share of its variance that its farthest cell holds.
    """

    Z: Standardized
    Phi: Array
    covariances: Array
    groups: Indices | None
    forced: Indices
    constant: Indices
    twins: dict[int, int]
    variance: float
    covariates: Indices
    explained: Indices
    effective_n: float
    functions: AdjustedFunctions | None
    largest_share: Array

    def held_out(self, data: Data, V: Array) -> tuple[Standardized, Array]:
        """Z and Phi for other samples, whose functions of y are V, by what was learnt from the training ones."""
        Z = self.Z.on(data.X, data.weights)
        return Z, V if self.functions is None or Z.adjustment is None else self.functions(Z.adjustment, V)


def choose_columns(
    data: Data,
    settings: Settings,
    V: Array,
    relevance: Callable[[Standardized], Array],
    *,
    strict: bool = True,
    copies: bool = False,
    orthonormalize: bool = True,
) -> Columns:
    """Standardise X and take its covariances with V, the centred n x r functions of y, in one pass.

    `relevance` scores variables for screening. Unless `strict`, as in a fold, a forced column may be constant.
    With `copies`, columns that copy each other all stay. Unless `orthonormalize`, V is adjusted but not rescaled.
    """
    groups = as_groups(settings.groups, data.p)
    forced = as_indices("always_include", settings.always_include, data.p, data.names)
    covariates = as_indices("adjust_for", settings.adjust_for, data.p, data.names)
    adjustment = _adjustment(data, covariates)
    Phi, functions = V, None
    if adjustment is not None:
        functions = AdjustedFunctions.of(adjustment, V, orthonormalize=orthonormalize)
        Phi = functions(adjustment, V)
    if V.shape[1] and not Phi.shape[1]:
        cause = "follows from adjust_for" if len(covariates) else "is constant where the weights are not zero"
        raise InputError(f"y {cause}, so nothing is left to explain.")

    moments = measure(data.X, [Phi, _probe(data.n)], data.names, adjustment)
    moments.variance[covariates] = 0
    Z, covariances = from_moments(data.X, moments, adjustment)
    _require_usable(data, moments, forced if strict else forced[:0])
    is_forced = np.zeros(data.p, dtype=bool)
    is_forced[forced] = True
    is_explained = (moments.variance == 0) & ~moments.is_constant
    is_explained[covariates] = False

    # Copies in different groups, or in different tables, are different choices.
    family = np.zeros(data.p, dtype=np.intp) if groups is None else 2 * groups
    if data.split is not None:
        family[data.split :] += 1
    is_forced, variance = is_forced[Z.origin], float(Z.scale @ Z.scale)
    none = np.zeros(0, dtype=np.intp)
    repeats, originals = (none, none) if copies else _copies(Z, covariances, family[Z.origin], is_forced)
    if strict and len(clash := np.flatnonzero(is_forced[repeats])):
        pair = Z.origin[[originals[clash[0]], repeats[clash[0]]]]
        raise InputError(f"always_include has columns that copy each other: {listing(map(data.name, pair))}.")
    twins = dict(zip(Z.origin[repeats].tolist(), Z.origin[originals].tolist(), strict=True))

    keep = np.ones(Z.shape[1], dtype=bool)
    keep[repeats] = False
    if settings.screen is not None and settings.screen < keep.sum():
        unit = Z.origin if groups is None else groups[Z.origin]
        keep &= _screened(np.where(keep, relevance(Z), -np.inf), unit, is_forced & keep, settings.screen)
    if not keep.all():
        Z, covariances, is_forced = Z.subset(np.flatnonzero(keep)), covariances[keep], is_forced[keep]
    if groups is not None:
        groups = np.unique(groups[Z.origin], return_inverse=True)[1]
    return Columns(
        Z=Z,
        Phi=Phi,
        covariances=np.ascontiguousarray(covariances[:, :-1]),
        groups=groups,
        forced=np.flatnonzero(is_forced),
        constant=np.flatnonzero(moments.is_constant),
        twins=twins,
        variance=variance,
        covariates=covariates,
        explained=np.flatnonzero(is_explained),
        effective_n=data.effective_n - (len(moments.coefficients) - 1),
        functions=functions,
        largest_share=moments.largest_share,
    )


def _adjustment(data: Data, covariates: Indices) -> Adjustment | None:
    if data.weights is None and not len(covariates):
        return None
    require_finite(data.X, covariates, data.names)
    return Adjustment.of(data.X, data.weights, covariates)


def _require_usable(data: Data, moments: Moments, forced: Indices) -> None:
    """Refuse a table with no column to choose, and forced columns that were set aside."""
    if moments.is_constant.all():
        raise InputError(f"Every column of X is constant in these {data.n} samples.")
    if not moments.variance.any():
        raise InputError(f"The covariates in adjust_for leave nothing of X in these {data.n} samples.")
    if not len(lost := forced[moments.variance[forced] == 0]):
        return
    if len(constant := lost[moments.is_constant[lost]]):
        raise InputError(f"always_include has constant columns: {listing(map(data.name, constant))}.")
    raise InputError(
        f"always_include has columns that adjust_for takes out wholly: {listing(map(data.name, lost))}."
    )


def _screened(scores: Array, unit: Indices, is_forced: Array, count: int) -> Array:
    """A mask of the forced variables and the best others, `count` in all, with the rest of their groups."""
    ranked = np.argsort(-np.where(is_forced, np.inf, scores), kind="stable")
    return np.isin(unit, unit[ranked[: max(count, is_forced.sum())]])


@lru_cache(maxsize=4)
def _probe(n: int) -> Array:
    """A fixed random vector: columns that have the same covariance with it are likely to be copies."""
    probe = np.random.default_rng(20_270_102).standard_normal(n)
    return probe - probe.mean()


def _copies(Z: Standardized, covariances: Array, family: Indices, forced: Array) -> tuple[Indices, Indices]:
    """The variables that equal another of their family up to sign, and for each the one that is kept."""
    # Copies agree in the size of every covariance, so runs of near-equal keys hold all the candidates.
    tolerance = 4 * np.sqrt(COLLINEAR / Z.shape[0])
    suspects, run = np.arange(Z.shape[1]), family
    for key in covariances.T[::-1][:3]:
        size = np.abs(key[suspects]) + 4 * run
        order = size.argsort()
        linked = np.diff(size[order]) < tolerance
        crowded = np.concatenate([linked, [False]]) | np.concatenate([[False], linked])
        suspects, run = suspects[order][crowded], np.concatenate([[0], (~linked).cumsum()])[crowded]
        if not len(suspects):
            return suspects, suspects

    order = np.lexsort((suspects, ~forced[suspects], run))
    suspects, run = suspects[order], run[order]
    copies, originals = [suspects[:0]], [suspects[:0]]
    while len(suspects):
        # Compare each suspect with the first of its run; those that differ stay for the next round.
        first = suspects[np.searchsorted(run, run)]
        others = first != suspects
        suspects, run, first = suspects[others], run[others], first[others]
        same = np.zeros(len(suspects), dtype=bool)
        for part in chunks(len(suspects), CHUNK // Z.shape[0]):
            correlation = np.einsum("ij,ij->j", Z.take(suspects[part]), Z.take(first[part])) / Z.shape[0]
            same[part] = 1 - correlation**2 < COLLINEAR
        copies.append(suspects[same])
        originals.append(first[same])
        suspects, run = suspects[~same], run[~same]
    return np.concatenate(copies), np.concatenate(originals)
