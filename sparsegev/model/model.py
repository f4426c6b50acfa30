"""A fitted model as plain data: enough to score and predict new samples, and to keep as model.json."""

import json
from collections import Counter
from dataclasses import dataclass, fields
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from sparsegev import __version__
from sparsegev.core.data import Data, as_matrix
from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import Array, Indices, take_columns
from sparsegev.linalg.standardized import require_finite
from sparsegev.model.fitting import Fit
from sparsegev.model.predictors import Classifier, Link, Predictor, fit_predictor
from sparsegev.tables import write_text

FORMAT, VERSION = "sparsegev model", 1


@dataclass(frozen=True, eq=False)
class Projection:
    """One table's chosen variables. The scores are (values - mean) @ loadings.

    Attributes
    ----------
    names : list of str
    columns : ndarray
        The variables' places in the training table.
    width : int
        The number of columns of that table.
    mean, loadings : ndarray
        Of shapes (s,) and (s, d), in the table's units.
    """

    names: list[str]
    columns: Indices
    width: int
    mean: Array
    loadings: Array

    def __call__(self, X: Any) -> Array:
        """The scores of a data frame, matched by name, or of an array with all the training columns."""
        if hasattr(X, "columns"):
            values = take_columns(as_matrix(X.iloc[:, self._find(X.columns)]), np.arange(len(self.names)))
        else:
            X = as_matrix(X)
            self.require_width(X.shape[1])
            values = take_columns(X, self.columns)
        require_finite(values, np.arange(len(self.names)), self.names)
        return (values - self.mean) @ self.loadings

    def require_width(self, width: int) -> None:
        """Columns without names can only be matched by place, so they must all be there."""
        if width != self.width:
            raise InputError(
                f"The new samples have {width} unnamed variables, and the model was fitted on {self.width}. "
                "Give all of them in the same order, or name them."
            )

    def _find(self, columns: Any) -> list[int]:
        place, counts = {str(name): j for j, name in enumerate(columns)}, Counter(map(str, columns))
        if missing := [name for name in self.names if name not in place]:
            raise InputError(f"X lacks variables that the model needs: {listing(missing)}.")
        if repeated := [name for name in self.names if counts[name] > 1]:
            raise InputError(
                f"Several columns of X are called {listing(repeated)}. Give them distinct names."
            )
        return [place[name] for name in self.names]


@dataclass(frozen=True, eq=False)
class Model:
    """What is needed to apply a fit. Get one from `Analysis.model` or `Model.load`.

    Attributes
    ----------
    method : str
    tables : list of Projection
        One, or two for CCA.
    predictor : Classifier, Link or None
        None for PCA and CCA.
    signal : bool or None
        False if the fit found no more than chance would.
    about : dict
        A record of the fit, which applying it does not need.
    """

    method: str
    tables: list[Projection]
    predictor: Predictor | None
    signal: bool | None
    about: dict[str, Any]

    @classmethod
    def of(cls, fit: Fit, data: Data, /, **about: Any) -> "Model":
        """The model of a fit and its training samples."""
        edges = [0, fit.p] if data.split is None else [0, data.split, fit.p]
        # B' Sigma B = I shares each direction's unit variance equally between the tables.
        support, loadings, tables = fit.support, fit.loadings * np.sqrt(len(edges) - 1), []
        for start, stop in pairwise(edges):
            own = (start <= support) & (support < stop)
            names = [data.name(j) for j in support[own]]
            tables.append(Projection(names, support[own] - start, stop - start, fit.mean[own], loadings[own]))
        predictor = None
        if fit.response is not None and data.y is not None:
            predictor = fit_predictor(fit.transform(data.X), data.y, fit.response.categorical)
        return cls(fit.settings.method, tables, predictor, fit.signal, {"sparsegev": __version__, **about})

    def transform(self, X: Any) -> Array:
        """The n x d scores. A data frame is matched by name; an array needs all the training columns."""
        return self.tables[0](X)

    def predict(self, X: Any) -> Array:
        """Each sample's most probable class, or its expected response."""
        if self.predictor is None:
            raise InputError(f"A {self.method.upper()} model has no response to predict. Use transform.")
        return self.predictor.predict(self.transform(X))

    def apply(self, X: Any, second: Any = None) -> pd.DataFrame:
        """A table of the scores, the predictions and the classes' probabilities.

        For CCA, `second` is the second table, and adds its scores.
        """
        scores = self.transform(X)
        columns = {f"score_{k}": score for k, score in enumerate(scores.T, 1)}
        if second is not None:
            if len(self.tables) < 2:
                raise InputError(f"Only CCA takes a second table, and this model is {self.method.upper()}.")
            others = self.tables[1](second)
            if len(others) != len(scores):
                raise InputError(f"The two tables have {len(scores)} and {len(others)} samples.")
            columns |= {f"second_score_{k}": score for k, score in enumerate(others.T, 1)}
        if self.predictor is not None:
            columns["prediction"] = self.predictor.predict(scores)
        if isinstance(self.predictor, Classifier):
            columns |= probability_columns(self.predictor.classes, self.predictor.predict_proba(scores))
        return pd.DataFrame(columns, index=X.index if hasattr(X, "columns") else None)

    def save(self, path: str | Path) -> None:
        """Write the model as JSON, atomically."""
        predictor = self.predictor and {type(self.predictor).__name__.lower(): _plain(self.predictor)}
        content = {"format": FORMAT, "version": VERSION, "method": self.method, "signal": self.signal}
        content |= {
            "tables": [_plain(table) for table in self.tables],
            **(predictor or {}),
            "about": self.about,
        }
        write_text(path, json.dumps(content, indent=1, allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        """Read and check a model.json. Nothing in the file is run."""
        from sparsegev.core.config import validate

        try:
            content = json.loads(Path(path).read_bytes())
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not a model: it is not valid JSON ({error}).") from None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError(
                f"{path} is not a model. `sparsegev fit --out DIR` writes one, as DIR/model.json."
            )
        if isinstance(version := content.get("version"), int) and version > VERSION:
            raise InputError(
                f"{path} has format version {version}, and sparsegev {__version__} reads version {VERSION}. "
                "Upgrade sparsegev."
            )
        file = validate(content, _File, source=str(path))
        try:
            return file.model()
        except InputError as error:
            raise InputError(f"{path} is damaged: {error}") from None


def probability_columns(classes: Array, probabilities: Array) -> dict[str, Array]:
    """The columns of a table for the n x k probabilities of the classes."""
    return {f"probability_{label}": column for label, column in zip(classes, probabilities.T, strict=True)}


def _plain(part: Any) -> dict[str, Any]:
    return {field.name: np.asarray(getattr(part, field.name)).tolist() for field in fields(part)}


def _arrays(part: Any, **shapes: tuple[int, ...]) -> dict[str, Array]:
    """These fields as arrays, once each is seen to be finite and of its shape."""
    arrays = {}
    for name, shape in shapes.items():
        values = np.array(getattr(part, name), dtype=object)
        if values.shape != shape and not (values.size == 0 == shape[0]):
            raise InputError(f"{name} must have shape {shape}, not {values.shape}.")
        arrays[name] = values.astype(float).reshape(shape)
        if not np.isfinite(arrays[name]).all():
            raise InputError(f"{name} has values that are not finite.")
    return arrays


@dataclass
class _Table:
    names: list[str]
    columns: list[int]
    width: int
    mean: list[float]
    loadings: list[list[float]]

    def build(self, d: int) -> Projection:
        s = len(self.names)
        if not s or len(self.columns) != s or not all(0 <= j < self.width < 2**62 for j in self.columns):
            raise InputError("a table needs variables, each with a name and a column below its width.")
        arrays = _arrays(self, mean=(s,), loadings=(s, d))
        return Projection(self.names, np.array(self.columns), self.width, **arrays)


@dataclass
class _Classifier:
    classes: list[bool | int | float | str]
    weights: list[list[float]]
    intercepts: list[float]

    def build(self, d: int) -> Classifier:
        k = len(self.classes)
        if k < 2 or len(set(self.classes)) < k:
            raise InputError("the classifier needs at least two classes, all different.")
        return Classifier(np.array(self.classes), **_arrays(self, weights=(d, k), intercepts=(k,)))


@dataclass
class _Link:
    low: list[float]
    high: list[float]
    intercept: float
    slopes: list[float]
    centres: list[list[float]]
    heights: list[float]
    widths: list[float]

    def build(self, d: int) -> Link:
        m = len(self.heights)
        arrays = _arrays(self, low=(d,), high=(d,), slopes=(d,), centres=(m, d), heights=(m,), widths=(d,))
        if min(self.widths) <= 0 or not np.isfinite(self.intercept):
            raise InputError("the link needs positive widths and a finite intercept.")
        return Link(intercept=self.intercept, **arrays)


@dataclass
class _File:
    """Format version 1."""

    format: str
    version: Literal[1]
    method: str
    signal: bool | None
    tables: list[_Table]
    about: dict[str, Any]
    classifier: _Classifier | None = None
    link: _Link | None = None

    def model(self) -> Model:
        predictors = [part for part in (self.classifier, self.link) if part]
        needed = (2 if self.method == "cca" else 1), (0 if self.method in ("pca", "cca") else 1)
        if (len(self.tables), len(predictors)) != needed:
            raise InputError(
                f"{self.method} needs {needed[0]} of `tables`, and {needed[1]} classifier or link."
            )
        d = max([1, *map(len, self.tables[0].loadings)])
        predictor = predictors[0].build(d) if predictors else None
        return Model(
            self.method, [table.build(d) for table in self.tables], predictor, self.signal, self.about
        )
