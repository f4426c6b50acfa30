"""Evidence for each direction: the whole selection, repeated on data from which that direction is removed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sparsegev.analysis.refits import MAX_REFITS, Refits, failures_among
from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices, take_columns
from sparsegev.methods.cca import table_scores
from sparsegev.model.fitting import Fit

MAX_DENSE = 10**8  # entries in the largest X that is copied


@dataclass(frozen=True, eq=False)
class Evidence:
    """A permutation test of each direction, given the earlier ones.

    Attributes
    ----------
    gains : ndarray of shape (d,)
        How much the k-th direction improves the tuner's best loss, or the objective if nothing is tuned.
    null : ndarray of shape (d, permutations)
        The same on the permuted data. NaN marks a fit that failed, which counts against the direction.
    scheme : str
        What was permuted, in words.
    failures : list of str
        Why those fits failed.
    """

    gains: Array
    null: Array
    scheme: str
    failures: list[str]

    @property
    def p_values(self) -> Array:
        """One for each direction. None is below an earlier one, as a direction presumes those before it."""
        as_good = ~(self.null < (self.gains - 1e-9 * np.abs(self.gains))[:, None])
        # The null of a later direction is approximate, and too low among gains that are no gain at all.
        as_good[1:] |= self.gains[1:, None] <= 0
        return np.maximum.accumulate((1 + as_good.sum(axis=1)) / (1 + self.null.shape[1]))

    def table(self) -> pd.DataFrame:
        """A row for each direction."""
        directions, highest = np.arange(1, len(self.gains) + 1), pd.DataFrame(self.null.T).quantile(0.95)
        return pd.DataFrame(
            {"direction": directions, "gain": self.gains, "null_95": highest, "p_value": self.p_values}
        )


@dataclass(frozen=True, eq=False)
class Shuffler:
    """Draws orders of the samples that respect batches.

    Attributes
    ----------
    batch : ndarray
        Each sample's batch, numbered from 0.
    whole : bool
        Whether whole batches trade places, as when each patient has one label, or samples move within them.
    """

    batch: Indices
    whole: bool

    @classmethod
    def of(cls, data: Data, supervised: bool) -> "Shuffler":
        if data.batches is None:
            return cls(np.arange(data.n), whole=True)
        _, first, batch = np.unique(data.batches, return_index=True, return_inverse=True)
        one_label = supervised and data.y is not None and bool((data.y == data.y[first][batch]).all())
        return cls(batch, whole=one_label or len(first) == data.n)

    def draw(self, rng: np.random.Generator) -> Indices:
        """For each sample, the one whose response it takes."""
        grouped, sizes = self.batch.argsort(kind="stable"), np.bincount(self.batch)
        own, starts = self.batch[grouped], sizes.cumsum() - sizes
        rows = np.empty_like(grouped)
        if self.whole:
            donor = rng.permutation(len(sizes))[own]
            rows[grouped] = grouped[starts[donor] + (np.arange(len(own)) - starts[own]) % sizes[donor]]
        else:
            rows[grouped] = np.lexsort((rng.random(len(own)), self.batch))
        return rows

    def describe(self) -> str:
        if self.batch.max() + 1 == len(self.batch):
            return "among the samples"
        return "among whole batches" if self.whole else "within each batch"


def permutation_test(refits: Refits, fit: Fit, permutations: int) -> Evidence:
    """Test each of a fit's directions, after Cook and Yin (2001).

    For direction k, the response and the first k - 1 scores stay together, and the rest of X is detached from them.
    """
    data, d = refits.data, fit.solution.d
    whole_number("The number of permutations", permutations, 1, MAX_REFITS)
    if (d > 1 or fit.response is None) and data.n * data.p > MAX_DENSE:
        raise InputError(
            f"This permutation test needs a dense copy of X, and {data.n:,} x {data.p:,} is above the limit of "
            f"{MAX_DENSE:,} entries. Use fewer variables, or test one direction of a response (d = 1)."
        )
    fits: list[Fit | None] = [None]
    for k, each in enumerate(refits.map(_fit_with, [(k,) for k in range(1, d + 1)], d, "Directions"), 1):
        if isinstance(each, str):
            raise InputError(f"The permutation test needs a fit with d = {k}, which failed: {each}")
        fits.append(each)

    shuffler = Shuffler.of(data, supervised=fit.response is not None)
    seeds = refits.generator("permutations").integers(2**63, size=permutations)
    kept = [_kept_scores(data, each) for each in fits[:d]]
    tasks = ((k + 1, kept[k], shuffler, seed) for k in range(d) for seed in seeds)
    results = refits.map(_null_gain, tasks, d * permutations, "Permutations")
    null = np.reshape([np.nan if isinstance(gain, str) else gain for gain in results], (d, permutations))
    moved = {"pca": "each variable", "cca": "the second table"}.get(fit.settings.method, "the response")
    gains, scheme = np.diff([_merit(each) for each in fits]), f"{moved} {shuffler.describe()}"
    return Evidence(gains, null, scheme, failures_among(results, "permutations"))


def _fit_with(refits: Refits, d: int) -> Fit | str:
    return refits.fit(refits.data, n_components=d)


def _merit(fit: Fit | None) -> float:
    """How good the best model is; zero for no model. Where s is tuned, the objective would only measure s."""
    if fit is None:
        return 0.0
    if not fit.tuning.curves:
        return fit.solution.objective
    losses = np.concatenate([curve.losses[:, :, -1].mean(axis=1) for curve in fit.tuning.curves])
    return -float(np.nanmin(losses))


def _kept_scores(data: Data, fit: Fit | None) -> Array:
    """The scores that the null hypothesis grants."""
    if fit is None:
        return np.zeros((data.n, 0))
    return fit.transform(data.X) if data.split is None else table_scores(fit, data)[0]


def _null_gain(refits: Refits, k: int, scores: Array, shuffler: Shuffler, seed: int) -> float | str:
    data = _detached(refits.data, refits.settings.method, scores, shuffler, np.random.default_rng(seed))
    fewer, fit = (refits.fit(data, n_components=d) if d else None for d in (k - 1, k))
    if isinstance(fewer, str) or isinstance(fit, str):
        return fewer if isinstance(fewer, str) else str(fit)
    return _merit(fit) - _merit(fewer)


def _detached(data: Data, method: str, scores: Array, shuffler: Shuffler, rng: np.random.Generator) -> Data:
    """Data in which X bears on the response (or the other table, or itself) only through these scores."""
    rows = shuffler.draw(rng)
    y = None if data.y is None else data.y[rows]
    if not scores.size and method not in ("pca", "cca"):
        return replace(data, y=y)
    X = take_columns(data.X, np.arange(data.p))
    first = X[:, : data.split]
    # X = scores @ slopes + residuals. Centring on one sample first keeps a constant column exactly constant.
    slopes = np.linalg.pinv(scores) @ (first - first[0] - (first - first[0]).mean(axis=0))
    if method == "pca":
        X -= scores @ slopes
        for column in X.T:
            column[:] = column[shuffler.draw(rng)]
        X += scores @ slopes
    else:
        first += (scores[rows] - scores) @ slopes
        if data.split is not None:
            X[:, data.split :] = X[rows, data.split :]
    return replace(data, X=X, y=y)
