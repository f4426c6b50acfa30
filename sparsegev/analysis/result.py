"""A fit together with its samples, and whatever has been measured about it."""

from collections import Counter
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sparsegev.analysis.assessment import Assessment, assess
from sparsegev.analysis.permutation import Evidence, permutation_test
from sparsegev.analysis.refits import Refits
from sparsegev.analysis.stability import Stability, measure_stability
from sparsegev.analysis.targets import target_of
from sparsegev.analysis.variables import variable_table
from sparsegev.core.data import Data
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError, unknown
from sparsegev.linalg.arrays import Array
from sparsegev.methods.cca import two_tables
from sparsegev.model import Model
from sparsegev.model.fitting import Fit, fit_model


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

        Screening, tuning and the classifier or link are all fitted inside each training fold. The result does
        not depend on `jobs`, the number of processes.
        """
        refits = Refits.of(self.data, self.fit, jobs, progress)
        self.assessment = assess(refits, target_of(self.data, self.fit), folds, repeats)
        return self.assessment

    def measure_stability(self, subsamples: int = 100, *, jobs: int = 1, progress: bool = True) -> Stability:
        """Count how often each variable is chosen when the whole fit is repeated on half of the samples."""
        self.stability = measure_stability(Refits.of(self.data, self.fit, jobs, progress), subsamples)
        return self.stability

    def permutation_test(self, permutations: int = 99, *, jobs: int = 1, progress: bool = True) -> Evidence:
        """Give each direction a p-value, by repeating the whole selection on permuted data."""
        self.evidence = permutation_test(
            Refits.of(self.data, self.fit, jobs, progress), self.fit, permutations
        )
        return self.evidence

    @cached_property
    def variables(self) -> pd.DataFrame:
        """A row for each chosen variable, the most important first, indexed by its column of X.

        `loading_k` is its weight in direction k in the units of X, and `standardized_k` that times its standard
        deviation. `drop_cost` is the share of the objective lost by refitting without it. `substitute_1` to
        `substitute_3` are the variables not chosen that correlate most with it, by `correlation_1` and so on.
        """
        return variable_table(self.data, self.fit, self.names)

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
        names, split = [self.data.name(j) for j in range(self.data.p)], self.data.split
        if split is None:
            return names
        counts = Counter(names)
        return [
            f"{name} (table {1 + (j >= split)})" if counts[name] > 1 else name for j, name in enumerate(names)
        ]

    @property
    def settings(self) -> dict[str, Any]:
        """The settings of the fit, as plain data."""
        return {field.name: _plain(getattr(self.fit.settings, field.name)) for field in fields(Settings)}

    @property
    def selections(self) -> Stability | None:
        """What the subsamples chose or, failing those, the assessment's training folds."""
        return self.stability or (self.assessment.stability if self.assessment else None)


def analyze(
    X: Any, y: Any = None, estimator: Any = None, *, batches: Any = None, **settings: Any
) -> Analysis:
    """Fit a model, and keep it with its samples for further study.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n, p)
    y : array of shape (n,), optional
        The response; for CCA, the second table. For PCA it only colours the plots.
    estimator : estimator, optional
        One of sparsegev's, fitted or not. Its method and parameters are used, and it is left as it is.
    batches : array of shape (n,), optional
        Samples that share a label, such as a patient's, stay together in folds, subsamples and permutations.
    **settings
        `method`, and any parameters of `SparseSIR`.

    Examples
    --------
    >>> from sparsegev import simulate
    >>> data = simulate("tang_c", n=500, p=50)
    >>> analysis = analyze(data.X, data.y)
    >>> len(analysis.variables)
    8
    >>> print(analysis.assess(repeats=1).summary.loc["r2", "mean"].round(1))
    0.7
    """
    valid = [field.name for field in fields(Settings)]
    if estimator is not None:
        if not hasattr(estimator, "method"):
            raise InputError(f"estimator must be one of sparsegev's, not {type(estimator).__name__}.")
        settings = {"method": estimator.method} | estimator.get_params(deep=False) | settings
    for name in settings.keys() - valid:
        raise InputError(unknown("setting", name, valid))
    chosen = Settings(**settings)
    if chosen.method == "cca" and y is None:
        raise InputError("CCA needs two tables: give the second as y.")
    data = two_tables(X, y, batches=batches) if chosen.method == "cca" else Data.of(X, y, batches=batches)
    analysis = Analysis(data, fit_model(data, chosen), response=str(getattr(y, "name", None) or "y"))
    return replace(analysis, ids=X.index.to_numpy()) if hasattr(X, "columns") else analysis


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
