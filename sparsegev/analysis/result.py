"""A fit together with its samples, and whatever has been measured about it."""

from collections import Counter
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sparsegev.analysis.assessment import Assessment, assess
from sparsegev.analysis.permutation import Evidence, permutation_test
from sparsegev.analysis.refits import Refits
from sparsegev.analysis.stability import Stability, measure_stability
from sparsegev.analysis.targets import target_of
from sparsegev.analysis.variables import table_numbers, variable_table
from sparsegev.core.data import Data
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.methods.copied_rows import group_copies
from sparsegev.model import Model
from sparsegev.model.fit import Fit


@dataclass(eq=False)
class Analysis:
    """A fit and its training samples. Make one with `analyze`. Plots and reports take it.

    Attributes
    ----------
    data : Data
    fit : Fit
    source, response : str
        What to call the data and the response.
    ids : ndarray or None
        The samples' names.
    notes : list of str
        How the data were read.
    assessment, stability, evidence
        The last results of `assess`, `measure_stability` and `permutation_test`, or None.
    """

    data: Data
    fit: Fit
    source: str = "X"
    response: str = "y"
    ids: Array | None = None
    notes: list[str] = field(default_factory=list)
    assessment: Assessment | None = None
    stability: Stability | None = None
    evidence: Evidence | None = None

    def assess(self, folds: int = 5, repeats: int = 5, *, jobs: int = 1, progress: bool = True) -> Assessment:
        """Estimate the performance on new samples by repeated nested cross-validation.

        Preparation, screening, tuning and the predictor are all fitted inside each training fold. The result does
        not depend on `jobs`, the number of processes.
        """
        refits = self._refits(jobs, progress)
        self.assessment = assess(refits, target_of(self.data, self.fit), folds, repeats)
        return self.assessment

    def measure_stability(self, subsamples: int = 100, *, jobs: int = 1, progress: bool = True) -> Stability:
        """Count how often each variable is chosen when the whole fit is repeated on half of the samples."""
        self.stability = measure_stability(self._refits(jobs, progress), subsamples, self.n_candidates)
        return self.stability

    def permutation_test(self, permutations: int = 99, *, jobs: int = 1, progress: bool = True) -> Evidence:
        """Give each direction a p-value, by repeating a search for it on permuted data."""
        self.evidence = permutation_test(self._refits(jobs, progress), self.fit, permutations)
        return self.evidence

    def _refits(self, jobs: int, progress: bool) -> Refits:
        return Refits.of(self._grouped, self.fit, jobs, progress)

    @cached_property
    def _grouped(self) -> Data:
        return group_copies(self.data, thorough=True)

    @cached_property
    def copies(self) -> list[Indices]:
        """The rows of each set of samples that are copies of one another, exactly or nearly."""
        labels = self._grouped.copies
        if labels is None:
            return []
        order = labels.argsort(kind="stable")
        return [rows for rows in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(rows) > 1]

    @property
    def n_candidates(self) -> int:
        """The number of columns that could be chosen, before any screening."""
        fit = self.fit
        return fit.p - len({*fit.constant, *fit.twins, *fit.covariates, *fit.explained})

    @property
    def constant(self) -> Indices:
        """The constant columns, but for those that were made so for being mostly empty."""
        preparation = self.fit.preparation
        return (
            self.fit.constant
            if preparation is None
            else np.setdiff1d(self.fit.constant, preparation.set_aside)
        )

    @cached_property
    def prepared(self) -> Data:
        """The samples as the search read them: with gross cells repaired, transformed, and with no empty cells."""
        data = self.fit.training(self.data)
        return data if self.fit.preparation is None else self.fit.preparation(data)

    @cached_property
    def scores(self) -> list[Array]:
        """The n x d coordinates of the samples along the directions, for each table."""
        return self.fit.method.table_scores(self.fit, self.fit.training(self.data))

    @cached_property
    def variables(self) -> pd.DataFrame:
        """A row for each chosen variable, the most important first, indexed by its column of X.

        `loading_k` is its weight in direction k in the units of X, and `standardized_k` that times its standard
        deviation. `drop_cost` is the share of the objective lost by refitting without it. `substitute_1` to
        `substitute_3` are the variables not chosen that correlate most with it, by `correlation_1` and so on.
        Classes add `high_in`, the class with the highest mean, and each `mean_CLASS`. Where the polish gives them,
        there are also each loading's `standard_error_k` and the variable's `p_value`.
        """
        return variable_table(self.fit.training(self.data), self.fit, self.names)

    @property
    def tuning_curves(self) -> pd.DataFrame:
        """A row for each point that the tuner scored, at the chosen number of directions."""
        tuning, tables = self.fit.tuning, []
        if not tuning.curves:
            raise InputError("Nothing was tuned in this fit, so it has no tuning curve.")
        for curve in tuning.curves:
            losses = pd.DataFrame(curve.losses[:, :, min(tuning.d, curve.losses.shape[2]) - 1])
            columns = {
                "shrinkage": curve.shrinkage,
                "grid": list(curve.grid)[: len(losses)],
                "variables": curve.sizes,
            }
            columns |= {"loss": losses.mean(axis=1), "standard_error": losses.sem(axis=1)}
            tables.append(
                pd.DataFrame(columns | {"chosen": (losses.index == tuning.index) & (curve is tuning.curve)})
            )
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def model(self) -> Model:
        """What is needed to apply the fit to new samples, and to save it."""
        about = {"data": self.source, "n_samples": self.data.n, "settings": self.settings}
        return Model.of(self.fit, self.data, **about, response=self.response if self.fit.response else None)

    @cached_property
    def names(self) -> list[str]:
        """The columns' names. One that occurs in both of two tables says which it is from."""
        names = [self.data.name(j) for j in range(self.data.p)]
        if self.fit.method.n_tables == 1:
            return names
        counts, tables = Counter(names), table_numbers(self.data, self.fit)
        return [
            f"{name} (table {t})" if counts[name] > 1 else name for name, t in zip(names, tables, strict=True)
        ]

    @cached_property
    def sample_names(self) -> Array:
        """The samples' ids, or else their row numbers, counted from 1."""
        return np.arange(1, self.data.n + 1) if self.ids is None else self.ids

    @property
    def settings(self) -> dict[str, Any]:
        """The settings of the fit, as plain data."""
        return {field.name: _plain(getattr(self.fit.settings, field.name)) for field in fields(Settings)}

    @property
    def selections(self) -> Stability | None:
        """What the subsamples chose or, failing those, the assessment's training folds."""
        return self.stability or (self.assessment.stability if self.assessment else None)


def _plain(value: Any) -> Any:
    """A setting as JSON can hold it."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, list | tuple | set | range):
        return [_plain(item) for item in value]
    if not isinstance(value, str | int | float | None):
        return repr(value)
    return str(value) if isinstance(value, float) and not np.isfinite(value) else value
