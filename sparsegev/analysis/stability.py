"""How often each variable is chosen when the samples change."""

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
    """

    supports: list[Indices]
    p: int
    parts: str
    failures: list[str]

    @property
    def frequency(self) -> Array:
        """For each of the p columns, the share of the fits that chose it."""
        return np.bincount(np.concatenate(self.supports), minlength=self.p) / len(self.supports)

    def table(self, names: list[str], support: Indices) -> pd.DataFrame:
        """Every variable that was ever chosen, the most frequent first, and whether it is in `support`."""
        frequency = self.frequency
        columns = np.union1d(np.flatnonzero(frequency), support)
        columns = columns[np.argsort(-frequency[columns], kind="stable")]
        rows = {"variable": [names[j] for j in columns], "frequency": frequency[columns]}
        return pd.DataFrame(rows | {"selected": np.isin(columns, support)})


def measure_stability(refits: Refits, subsamples: int) -> Stability:
    """Refit on complementary halves of the samples."""
    whole_number("The number of subsamples", subsamples, 2, MAX_REFITS)
    pairs = refits.splits("stability", 2, (subsamples + 1) // 2)
    halves = [(rows,) for pair in pairs for rows, _ in pair][:subsamples]
    results = refits.map(_support, halves, len(halves), "Subsamples")
    supports = [result for result in results if not isinstance(result, str)]
    return Stability(
        supports, refits.data.p, "random halves of the samples", failures_among(results, "subsamples")
    )


def _support(refits: Refits, rows: Indices) -> Indices | str:
    fit = refits.fit(refits.data.take(rows))
    return fit if isinstance(fit, str) else fit.support
