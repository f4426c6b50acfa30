"""How often each variable is chosen when the samples change.

References
----------
Shah and Samworth (2013). Variable selection with error control: another look at stability selection. Journal of
the Royal Statistical Society B 75, 55-80.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sparsegev.analysis.refits import MAX_REFITS, Refits, failures_among
from sparsegev.core.checks import whole_number
from sparsegev.linalg.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class Stability:
    """The variables chosen by fits to parts of the samples.

    Attributes
    ----------
    supports : list of ndarray
        The columns that each fit chose.
    p : int
    parts : str
        What the parts were, in words.
    failures : list of str
        Why any other fits failed.
    pairs, candidates : int
        The number of pairs of complementary halves, and of the columns that could be chosen. Both are zero if the
        parts were not such halves.
    """

    supports: list[Indices]
    p: int
    parts: str
    failures: list[str]
    pairs: int = 0
    candidates: int = 0

    @property
    def frequency(self) -> Array:
        """For each of the p columns, the share of the fits that chose it."""
        return self._counts / len(self.supports)

    @property
    def false_choices(self) -> Array:
        """For each column, a bound on the expected number of false choices among those chosen at least as often.

        The bound is q^2 / ((2f - 1) m), for a frequency f and fits that choose q of m candidates on average. It
        counts as false any variable that is chosen no more often than one picked at random. It is NaN unless f
        is above one half and the parts were complementary halves.
        """
        if not self.pairs:
            return np.full(self.p, np.nan)
        # A half whose fit failed, or that was left without its complement's, chose nothing.
        margin = self._counts / self.pairs - 1
        size = np.mean([len(support) for support in self.supports])
        return size**2 / (self.candidates * np.where(margin > 0, margin, np.nan))

    @property
    def _counts(self) -> Array:
        return np.bincount(np.concatenate(self.supports), minlength=self.p)

    def table(self, names: list[str], support: Indices) -> pd.DataFrame:
        """Every variable that was ever chosen, the most frequent first, and whether it is in `support`."""
        frequency = self.frequency
        columns = np.union1d(np.flatnonzero(frequency), support)
        columns = columns[np.argsort(-frequency[columns], kind="stable")]
        rows = {"variable": [names[j] for j in columns], "frequency": frequency[columns]}
        table = pd.DataFrame(rows | {"selected": np.isin(columns, support)})
        return table.assign(false_choices=self.false_choices[columns]) if self.pairs else table


def measure_stability(refits: Refits, subsamples: int, candidates: int) -> Stability:
    """Refit on complementary halves of the samples."""
    whole_number("The number of subsamples", subsamples, 2, MAX_REFITS)
    pairs = refits.splits("stability", 2, (subsamples + 1) // 2)
    halves = [(rows,) for pair in pairs for rows, _ in pair][:subsamples]
    results = refits.map(_support, halves, len(halves), "Subsamples")
    supports = [result for result in results if not isinstance(result, str)]
    failures = failures_among(results, "subsamples")
    return Stability(
        supports, refits.data.p, "random halves of the samples", failures, len(pairs), candidates
    )


def _support(refits: Refits, rows: Indices) -> Indices | str:
    fit = refits.fit(refits.data.take(rows))
    return fit if isinstance(fit, str) else fit.support
