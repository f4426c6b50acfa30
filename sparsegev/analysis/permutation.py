"""Evidence for each direction: a search for it, repeated on data from which it has been removed.

References
----------
Cook and Yin (2001). Dimension reduction and visualization in discriminant analysis. Australian and New Zealand
Journal of Statistics 43, 147-199.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sparsegev.analysis.refits import MAX_REFITS, Refits, failures_among
from sparsegev.analysis.shuffling import Shuffler
from sparsegev.analysis.strengths import curvatures, dense_strength, eigenvalues, residual_probes
from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.errors import InputError, SolverError
from sparsegev.linalg.arrays import Array, take_columns
from sparsegev.methods import method_class
from sparsegev.model.fit import Fit

MAX_DENSE = 10**8  # entries in the largest X that is copied
ROUNDING = 1e-9  # statistics that differ by less than this share are equal


@dataclass(frozen=True, eq=False)
class Evidence:
    """A permutation test of each direction, given the earlier ones.

    Attributes
    ----------
    gains : ndarray of shape (d,)
        How strong each direction is at the size of model that shows it best, in standard deviations above the
        mean over the data and their permutations.
    null : ndarray of shape (d, permutations)
        The same on the permuted data. NaN marks a search that failed, which counts against the direction.
    scheme : str
        What was permuted, in words.
    failures : list of str
        Why those searches failed.
    """

    gains: Array
    null: Array
    scheme: str
    failures: list[str]

    @property
    def p_values(self) -> Array:
        """One for each direction. None is below an earlier one, as a direction presumes those before it."""
        as_good = ~(self.null < self.gains[:, None] - ROUNDING)
        return np.maximum.accumulate((1 + as_good.sum(axis=1)) / (1 + self.null.shape[1]))

    def table(self) -> pd.DataFrame:
        """A row for each direction."""
        directions, highest = np.arange(1, len(self.gains) + 1), pd.DataFrame(self.null.T).quantile(0.95)
        return pd.DataFrame(
            {"direction": directions, "gain": self.gains, "null_95": highest, "p_value": self.p_values}
        )


@dataclass(frozen=True, eq=False)
class _Explained:
    """The part of the first table that the earlier scores and the covariates explain: granted @ slopes.

    Attributes
    ----------
    granted : ndarray
        The scores and then the covariates, centred.
    slopes : ndarray
    loadings : ndarray
        Those that give the scores, with a row for each column of the table.
    """

    granted: Array
    slopes: Array
    loadings: Array

    @classmethod
    def of(cls, table: Array, loadings: Array, covariates: Array) -> "_Explained":
        granted = _centred(np.hstack([table @ loadings, covariates]))
        spread = np.where(granted.any(axis=0), granted.std(axis=0), np.inf)
        return cls(granted, np.linalg.lstsq(granted / spread, _centred(table))[0] / spread[:, None], loadings)

    def change(self, table: Array, shuffle: Callable[[Array], Array]) -> Array:
        """What to add to the table so that the rest of it is shuffled, while the scores stay as they are."""
        rest = _centred(table) - self.granted @ self.slopes
        moved = shuffle(rest)
        # Columns that are shuffled separately leak variance into the scores, and the next direction would look
        # strong beside them. So it is handed back. Neither step changes rows that moved whole.
        moved -= (moved @ self.loadings) @ self.slopes[: self.loadings.shape[1]]
        before, after = (np.einsum("ij,ij->j", part, part) for part in (rest, moved))
        return moved * np.sqrt(before / np.where(after > 0, after, np.inf)) - rest


@dataclass(frozen=True, eq=False)
class _Hypothesis:
    """That X bears on the response (or the other table, or itself) only through the covariates and earlier scores.

    Attributes
    ----------
    direction : int
        The direction that it denies, counted from 1.
    taken : int
        The size of the model of the earlier directions.
    explained : _Explained or None
        None if it is the response that moves, so that X need not be copied.
    probes : ndarray or None
        For a polished fit, what `curvatures` needs.
    """

    direction: int
    taken: int
    shuffler: Shuffler
    explained: _Explained | None
    probes: Array | None


def permutation_test(refits: Refits, fit: Fit, permutations: int) -> Evidence:
    """Test each of a fit's directions."""
    data, d, method = refits.data, fit.solution.d, fit.method
    whole_number("The number of permutations", permutations, 1, MAX_REFITS)
    if (d > 1 or fit.response is None) and data.n * data.p > MAX_DENSE:
        raise InputError(
            f"This permutation test needs a dense copy of X, and {data.n:,} x {data.p:,} is above the limit of "
            f"{MAX_DENSE:,} entries. Use fewer variables, or test one direction of a response (d = 1)."
        )
    # Repairs and preparation never read the response, so they are made once for all the permutations.
    data = fit.training(data)
    if fit.preparation is not None:
        data = fit.preparation(data)
    refits = replace(refits, data=data, settings=replace(refits.settings, transform=None))
    shuffler = Shuffler.of(data, supervised=fit.response is not None)
    hypotheses = refits.map(_hypothesis, [(fit, k, shuffler) for k in range(1, d + 1)], d, "Directions")
    seeds = [None, *refits.generator("permutations").integers(2**63, size=permutations)]
    tasks = ((hypothesis, seed) for hypothesis in hypotheses for seed in seeds)
    results = refits.map(_strengths, tasks, d * len(seeds), "Permutations")
    scores = np.array([_best_z(results[k * len(seeds) : (k + 1) * len(seeds)]) for k in range(d)])
    scheme = f"{method.permuted} {shuffler.words}"
    if len(refits.covariates):
        scheme += " (only where the covariates are similar)"
    return Evidence(scores[:, 0], scores[:, 1:], scheme, failures_among(results, "permutations"))


def _hypothesis(refits: Refits, fit: Fit, direction: int, shuffler: Shuffler) -> _Hypothesis:
    data, response, first = refits.data, fit.response, np.array(fit.method.tables(refits.data)[0])
    scores, loadings, taken = np.zeros((data.n, 0)), np.zeros((len(first), 0)), 0
    if direction > 1:
        earlier = refits.fit(data, n_components=direction - 1)
        if isinstance(earlier, str):
            raise InputError(
                f"The permutation test needs a fit with d = {direction - 1}, which failed: {earlier}"
            )
        scores, loadings = fit.method.table_scores(earlier, data)[0], earlier.components.T[first]
        groups = earlier.settings.groups
        taken = len(earlier.support if groups is None else np.unique(np.asarray(groups)[earlier.support]))

    covariates, explained, probes = take_columns(data.X, refits.covariates), None, None
    if direction > 1 or response is None:
        explained = _Explained.of(take_columns(data.X, first), loadings, covariates)
    if fit.polish is not None:
        probes = residual_probes(np.asarray(data.y, dtype=float), scores, covariates, data.weights)
    # Trading between neighbours also keeps any curved dependence on the scores and covariates. But classes often
    # lie apart along the earlier scores, and neighbours in those would then leave every class mean in place.
    if response is None or response.categorical:
        scores = scores[:, :0]
    return _Hypothesis(
        direction, taken, shuffler.among_neighbours(np.hstack([scores, covariates])), explained, probes
    )


def _centred(values: Array) -> Array:
    shifted = values - values[0]  # a constant column becomes exactly zero
    return shifted - shifted.mean(axis=0)


def _strengths(refits: Refits, hypothesis: _Hypothesis, seed: int | None) -> Array | str:
    """The statistics of one permutation, or of the data themselves if there is no seed; or else why there are none."""
    data, probes = refits.data, hypothesis.probes
    if seed is not None:
        data, probes = _permuted(refits, hypothesis, np.random.default_rng(seed))
    try:
        design = refits.pose(data)
        found = eigenvalues(design, hypothesis.direction, hypothesis.taken)
    except (InputError, SolverError) as error:
        if seed is None:
            raise
        return str(error)
    if hypothesis.direction == 1:
        found = np.append(found, dense_strength(design))
    return found if probes is None else np.concatenate([found, curvatures(design.columns.Z, probes)])


def _permuted(refits: Refits, hypothesis: _Hypothesis, rng: np.random.Generator) -> tuple[Data, Array | None]:
    """Data in which the hypothesis holds, and the probes that go with their response."""
    data, probes, shuffler = refits.data, hypothesis.probes, hypothesis.shuffler
    if hypothesis.explained is None:
        rows = shuffler.draw(rng)
        # Weights go with the response, since they may be a function of it.
        weights = None if data.weights is None else data.weights[rows]
        moved = replace(data, y=np.asarray(data.y)[rows], weights=weights)
        return moved, None if probes is None else probes[rows]
    X, method = take_columns(data.X, np.arange(data.p)), method_class(refits.settings.method)
    first = X[:, : len(hypothesis.explained.loadings)]
    first += hypothesis.explained.change(
        first, lambda rest: method.shuffle(rest, lambda: shuffler.draw(rng), data.schema)
    )
    return replace(data, X=X), probes


def _best_z(results: list[Array | str]) -> Array:
    """Each data set's highest statistic, once all are on one scale. The real data count like any permutation."""
    worked = np.array([not isinstance(result, str) for result in results])
    table = np.array([result for result in results if not isinstance(result, str)])
    varies = np.ptp(table, axis=0) > ROUNDING * np.abs(table).max(axis=0)
    table = table[:, varies]
    best = np.full(len(results), np.nan)
    best[worked] = ((table - table.mean(axis=0)) / table.std(axis=0)).max(axis=1) if varies.any() else 0.0
    return best
