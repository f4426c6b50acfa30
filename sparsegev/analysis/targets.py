"""What each kind of fit is asked about samples that it never saw, and how its answers are measured."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparsegev.core.data import Data
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.standardized import Standardized
from sparsegev.methods.cca import table_scores
from sparsegev.model.fitting import Fit
from sparsegev.model.measures import class_scores, number_scores
from sparsegev.model.predictors import Classifier, Link


class Target(ABC):
    """Answers are arrays with a row for each sample, so that folds can be pooled and samples resampled."""

    def settings(self) -> dict[str, Any]:
        """The settings that every fold must share for its answers to be pooled."""
        return {}

    def trials(self, batch: Indices) -> dict[str, float]:
        """For each measure that is a proportion, how many independent trials stand behind it."""
        return {}

    @abstractmethod
    def answer(self, fit: Fit | None, train: Data, test: Data) -> Array:
        """The answers for `test`. With no fit, those of a model that knows nothing of X."""

    @abstractmethod
    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        """The measures of the answers for these samples."""

    @abstractmethod
    def chance(self) -> dict[str, float]:
        """What each measure would be with no signal."""

    @abstractmethod
    def columns(self, answers: Array) -> dict[str, Array]:
        """The answers for all the samples, as the columns of a table."""


@dataclass(frozen=True, eq=False)
class Classes(Target):
    y: Array
    classes: Array

    def trials(self, batch: Indices) -> dict[str, float]:
        counts = np.array([len(np.unique(batch[self.y == label])) for label in self.classes])
        # A mean of k proportions has the variance of one with k^2 / sum(1 / n_k) trials.
        balanced = len(counts) ** 2 / np.sum(1 / counts)
        return {"accuracy": counts.sum(), "balanced_accuracy": balanced, "auc": balanced}

    def answer(self, fit: Fit | None, train: Data, test: Data) -> Array:
        assert train.y is not None
        if fit is None:
            return np.tile(np.mean(train.y[:, None] == self.classes, axis=0), (test.n, 1))
        classifier = Classifier.fit(fit.transform(train.X), train.y)
        return classifier.predict_proba(fit.transform(test.X)) @ (classifier.classes[:, None] == self.classes)

    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        return class_scores(self.y[rows], answers, self.classes)

    def chance(self) -> dict[str, float]:
        commonest = np.unique(self.y, return_counts=True)[1].max() / len(self.y)
        return {"accuracy": commonest, "balanced_accuracy": 1 / len(self.classes), "auc": 0.5}

    def columns(self, answers: Array) -> dict[str, Array]:
        predicted = self.classes[answers.argmax(axis=1)]
        probabilities = {
            f"probability_{c}": column for c, column in zip(self.classes, answers.T, strict=True)
        }
        return {"observed": self.y, "prediction": predicted} | probabilities


@dataclass(frozen=True, eq=False)
class Numbers(Target):
    y: Array

    def answer(self, fit: Fit | None, train: Data, test: Data) -> Array:
        y = np.asarray(train.y, dtype=float)
        if fit is None:
            return np.full((test.n, 1), y.mean())
        return Link.fit(fit.transform(train.X), y).predict(fit.transform(test.X))[:, None]

    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        return number_scores(self.y[rows], answers[:, 0])

    def chance(self) -> dict[str, float]:
        return {"r2": 0.0, "rmse": self.y.std()}

    def columns(self, answers: Array) -> dict[str, Array]:
        return {"observed": self.y, "prediction": answers[:, 0]}


@dataclass(frozen=True)
class Pairs(Target):
    """For CCA: both tables' scores. A fold's signs flip in pairs, so their products can be pooled."""

    d: int

    def settings(self) -> dict[str, Any]:
        return {"n_components": self.d}

    def answer(self, fit: Fit | None, train: Data, test: Data) -> Array:
        answers = np.zeros((test.n, 2, self.d))
        if fit is not None:
            answers[:, :, : fit.solution.d] = np.stack(table_scores(fit, test), axis=1)
        return answers

    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        with np.errstate(invalid="ignore", divide="ignore"):
            return {
                name: np.corrcoef(pair)[0, 1] for name, pair in zip(self.chance(), answers.T, strict=True)
            }

    def chance(self) -> dict[str, float]:
        return {f"correlation_{k + 1}": 0.0 for k in range(self.d)}

    def columns(self, answers: Array) -> dict[str, Array]:
        tables = enumerate(("score", "second_score"))
        return {f"{name}_{k + 1}": answers[:, t, k] for t, name in tables for k in range(self.d)}


class Variance(Target):
    """For PCA: a sample's squared distance from the training mean, along the components and in all."""

    def answer(self, fit: Fit | None, train: Data, test: Data) -> Array:
        every, ones = np.arange(train.p), np.ones(train.p)
        mean = Standardized(train.X, every, 0 * ones, ones, every).covariance_with(np.ones((train.n, 1)))
        total = Standardized(test.X, every, mean[:, 0], ones, every).row_norms()
        along = 0 * total if fit is None else np.sum(fit.transform(test.X) ** 2, axis=1)
        return np.column_stack([along, total])

    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        along, total = answers.sum(axis=0)
        return {"explained_variance": along / total if total > 0 else np.nan}

    def chance(self) -> dict[str, float]:
        return {"explained_variance": np.nan}

    def columns(self, answers: Array) -> dict[str, Array]:
        return {"explained_squares": answers[:, 0], "total_squares": answers[:, 1]}


def target_of(data: Data, fit: Fit) -> Target:
    """The target that suits a fit's method and response."""
    if fit.response is None or data.y is None:
        return Pairs(fit.solution.d) if fit.settings.method == "cca" else Variance()
    return Classes(data.y, fit.response.levels) if fit.response.categorical else Numbers(data.y.astype(float))
