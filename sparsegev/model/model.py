"""A fitted model as plain data: enough to score and predict new samples, and to keep as model.json."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sparsegev import __version__
from sparsegev.core.data import Data, per_sample
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array
from sparsegev.model import storage
from sparsegev.model.fit import Fit
from sparsegev.model.new_samples import NewSamples
from sparsegev.model.predictors import Predictor, fit_predictor, input_bounds, prediction_columns
from sparsegev.model.predictors.bounds import bounded
from sparsegev.model.projection import Projection


@dataclass(frozen=True, eq=False)
class Model:
    """What is needed to apply a fit. Get one from `Analysis.model` or `Model.load`.

    Its methods take new samples as a data frame, whose columns are matched by name, or as an array with all the
    training columns. They prepare them as the training samples were, and refuse samples that are plainly on
    another scale unless `check=False`. With `rescale=True` each variable is first standardised by the new samples'
    own mean and spread.

    Attributes
    ----------
    method : str
        The method's name, which applying the model does not need.
    tables : list of Projection
        One, or two for CCA.
    predictor : Classifier, Link, Links, Risk or None
        None if the method has no response.
    signal : bool or None
        False if the fit found no more than chance would.
    about : dict
        A record of the fit, which applying it does not need.
    covariates : Projection or None
        Reads the covariates that the predictor takes after the scores.
    """

    method: str
    tables: list[Projection]
    predictor: Predictor | None
    signal: bool | None
    about: dict[str, Any]
    covariates: Projection | None = None

    @classmethod
    def of(cls, fit: Fit, data: Data, /, **about: Any) -> "Model":
        """The model of a fit and its training samples."""
        repaired = fit.training(data)  # a mistyped cell must not widen the range that counts as ordinary
        projection = partial(Projection.of, repaired, fit.preparation, _classes(fit, repaired))
        loadings, spans, tables = fit.method.table_loadings(fit.loadings), fit.method.tables(data), []
        for span in spans:
            own = (span.start <= fit.support) & (fit.support < span.stop)
            tables.append(projection(span, fit.support[own], fit.mean[own], loadings[own]))
        predictor = covariates = None
        if fit.response is not None:
            predictor, bounds, s = fit_predictor(fit, data), input_bounds(fit, data), len(fit.support)
            tables[0] = replace(tables[0], bounds=bounds[:, :s])
            if k := len(fit.covariates):
                covariates = projection(spans[0], fit.covariates, np.zeros(k), np.eye(k))
                covariates = replace(covariates, bounds=bounds[:, s:])
        about = {"sparsegev": __version__, **about}
        return cls(fit.settings.method, tables, predictor, fit.signal, about, covariates)

    def transform(self, X: Any, *, rescale: bool = False, check: bool = True) -> Array:
        """The n x d scores."""
        signature = self.tables[0]
        return signature.scores(signature.values(self._samples(X), [], rescale, check))

    def inputs(self, X: Any, *, rescale: bool = False, check: bool = True) -> Array:
        """What the predictor reads of each sample: its scores, and then its covariates.

        A value far beyond its variable's training range counts as only somewhat beyond it, unlike in `transform`.
        """
        samples = self._samples(X)
        return self._inputs([part.values(samples, [], rescale, check) for part in self.first_table])

    def predict(self, X: Any, *, rescale: bool = False, check: bool = True) -> Array:
        """Each sample's most probable class, expected response (n x q for several), or risk of an early event."""
        if self.predictor is None:
            raise InputError(
                f"A model of the method {self.method} has no response to predict. Use transform."
            )
        return self.predictor.predict(self.inputs(X, rescale=rescale, check=check))

    def apply(self, X: Any, second: Any = None, *, rescale: bool = False, check: bool = True) -> pd.DataFrame:
        """A table of the scores, the predictions and the classes' probabilities.

        For CCA, `second` is the second table, and adds its scores. The result's `attrs["notes"]` names the cells
        that were imputed, and those far outside the training range.
        """
        samples = self._samples(X)
        notes: list[str] = []
        values = [part.values(samples, notes, rescale, check) for part in self.first_table]
        columns = {f"score_{k}": column for k, column in enumerate(self.tables[0].scores(values[0]).T, 1)}
        if second is not None:
            self.require_second_table()
            others = NewSamples(per_sample(X, second, "the second table"))
            if len(others.ids) != len(samples.ids):
                raise InputError(f"The two tables have {len(samples.ids)} and {len(others.ids)} samples.")
            scores = self.tables[1].scores(self.tables[1].values(others, notes, rescale, check))
            columns |= {f"second_score_{k}": column for k, column in enumerate(scores.T, 1)}
        if self.predictor is not None:
            columns |= prediction_columns(self.predictor, self._inputs(values))
        table = pd.DataFrame(columns, index=samples.ids)
        table.attrs["notes"] = notes
        return table

    def require_second_table(self) -> None:
        """Refuse a second table, unless the model has a use for one."""
        if len(self.tables) < 2:
            raise InputError(
                f"This model, of the method {self.method}, was fitted on one table and takes no second."
            )

    @property
    def first_table(self) -> list[Projection]:
        """The parts of the model that read the first table: its signature, and any covariates."""
        return [self.tables[0]] if self.covariates is None else [self.tables[0], self.covariates]

    def save(self, path: str | Path) -> None:
        """Write the model as JSON, atomically."""
        storage.write(path, vars(self))

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        """Read and check a model.json. Nothing that the file holds or names is run or imported."""
        return cls(**storage.read(path))

    def _samples(self, X: Any) -> NewSamples:
        return NewSamples(X, [name for part in self.first_table for name in part.names])

    def _inputs(self, values: list[Array]) -> Array:
        """The predictor's inputs, from the prepared values of each part of `first_table`."""
        parts = zip(self.first_table, values, strict=True)
        return np.hstack([part.scores(bounded(own, part.bounds)) for part, own in parts])


def _classes(fit: Fit, data: Data) -> Array:
    """The kinds of sample that a later cohort might consist of: the classes, or else thirds of the first score."""
    if fit.response is not None and fit.response.categorical:
        return np.unique(np.asarray(data.y), return_inverse=True)[1]
    return fit.transform(data.X)[:, 0].argsort().argsort() * 3 // data.n
