"""What each kind of fit is asked about samples that it never saw, and how its answers are measured."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparsegev.core.data import Data
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.standardized import Standardized
from sparsegev.model.fit import Fit
from sparsegev.model.measures import class_scores, number_scores, several_scores
from sparsegev.model.predictors import (
    Classifier,
    Links,
    Predictor,
    Risk,
    fit_predictor,
    input_bounds,
    predictor_inputs,
    response_names,
)
from sparsegev.model.survival import concordance

RISK_GROUPS = ("low", "middle", "high")


@dataclass(frozen=True, eq=False)
class Target(ABC):
    """Answers are arrays with a row for each sample, so that folds can be pooled and samples resampled."""

    weights: Array

    def settings(self) -> dict[str, Any]:
        """The settings that every fold must share for its answers to be pooled."""
        return {}

    def trials(self, batch: Indices) -> dict[str, float]:
        """For each measure that is a proportion, how many independent trials stand behind it."""
        return {}

    def independent(self, batch: Indices, among: Array) -> float:
        """How many independent, equally weighted samples those in the mask `among` are worth (Kish's number)."""
        totals = np.bincount(batch, self.weights * among)
        return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0

    @abstractmethod
    def answer(self, fit: Fit, train: Data, test: Data) -> Array:
        """A fit's answers for `test`."""

    @abstractmethod
    def guess(self, train: Data, test: Data) -> Array:
        """The answers of a model that has no variables."""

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
class Predicted(Target):
    """A response, which a predictor answers for."""

    y: Array

    def answer(self, fit: Fit, train: Data, test: Data) -> Array:
        inputs = predictor_inputs(fit, test.X, input_bounds(fit, train))
        return self.predict(fit_predictor(fit, train), inputs)

    def predict(self, predictor: Predictor, inputs: Array) -> Array:
        return predictor.predict(inputs)

    def guess(self, train: Data, test: Data) -> Array:
        mean = np.average(np.asarray(train.y, dtype=float), axis=0, weights=train.weights)
        return np.full((test.n, *self.y.shape[1:]), mean)

    def chance(self) -> dict[str, float]:
        mean = np.full(self.y.shape, np.average(self.y, axis=0, weights=self.weights))
        return {name: round(value, 12) for name, value in self.measure(mean, np.arange(len(mean))).items()}


@dataclass(frozen=True, eq=False)
class Classes(Predicted):
    """The answers are the probabilities of `classes`."""

    classes: Array

    def predict(self, predictor: Predictor, inputs: Array) -> Array:
        assert isinstance(predictor, Classifier)
        # A fold may lack a class.
        return predictor.predict_proba(inputs) @ (predictor.classes[:, None] == self.classes)

    def guess(self, train: Data, test: Data) -> Array:
        members = np.asarray(train.y)[:, None] == self.classes
        return np.tile(np.average(members, axis=0, weights=train.weights), (test.n, 1))

    def trials(self, batch: Indices) -> dict[str, float]:
        counts = np.array([self.independent(batch, self.y == label) for label in self.classes])
        counts = counts[counts > 0]
        # A mean of k proportions has the variance of one with k^2 / sum(1 / n_k) trials.
        balanced = len(counts) ** 2 / np.sum(1 / counts)
        return {"accuracy": counts.sum(), "balanced_accuracy": balanced, "auc": balanced}

    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        return class_scores(self.y[rows], answers, self.classes, self.weights[rows])

    def chance(self) -> dict[str, float]:
        shares = np.average(self.y[:, None] == self.classes, axis=0, weights=self.weights)
        return self.measure(np.tile(shares, (len(self.y), 1)), np.arange(len(self.y)))

    def columns(self, answers: Array) -> dict[str, Array]:
        columns = {"observed": self.y, "prediction": self.classes[answers.argmax(axis=1)]}
        return columns | {f"probability_{label}": answers[:, k] for k, label in enumerate(self.classes)}


class Numbers(Predicted):
    """The answers are the expected response."""

    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        return number_scores(self.y[rows], answers, self.weights[rows])

    def columns(self, answers: Array) -> dict[str, Array]:
        return {"observed": self.y, "prediction": answers}


@dataclass(frozen=True, eq=False)
class Several(Predicted):
    """The answers are the expected values of the responses called `names`."""

    names: list[str]

    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        return several_scores(self.y[rows], answers, self.names, self.weights[rows])

    def columns(self, answers: Array) -> dict[str, Array]:
        predictions = {f"prediction_{name}": answers[:, k] for k, name in enumerate(self.names)}
        return observed_columns(self.y, self.names) | predictions


class Times(Predicted):
    """The answers are risk scores. Every fold's are log hazard ratios to its average sample, so they can be pooled."""

    def guess(self, train: Data, test: Data) -> Array:
        return np.zeros(test.n)

    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        return {"c_index": concordance(self.y[rows], answers, self.weights[rows])}

    def chance(self) -> dict[str, float]:
        return {"c_index": 0.5}

    def columns(self, answers: Array) -> dict[str, Array]:
        # Mid-ranks keep equal risks in one group.
        ranks = (pd.Series(answers).rank().to_numpy() - 0.5) / len(answers)
        groups = np.array(RISK_GROUPS)[(ranks * len(RISK_GROUPS)).astype(int)]
        return observed_columns(self.y) | {"risk": answers, "risk_group": groups}


@dataclass(frozen=True, eq=False)
class Pairs(Target):
    """The answers are two tables' scores. A fold's signs flip in pairs, so their products can be pooled."""

    d: int

    def settings(self) -> dict[str, Any]:
        return {"n_components": self.d}

    def answer(self, fit: Fit, train: Data, test: Data) -> Array:
        answers = self.guess(train, test)
        answers[:, :, : fit.solution.d] = np.stack(fit.method.table_scores(fit, test), axis=1)
        return answers

    def guess(self, train: Data, test: Data) -> Array:
        return np.zeros((test.n, 2, self.d))

    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        weights = self.weights[rows]
        first, second = (answers - np.average(answers, axis=0, weights=weights)).swapaxes(0, 1)
        with np.errstate(invalid="ignore", divide="ignore"):
            correlations = weights @ (first * second) / np.sqrt((weights @ first**2) * (weights @ second**2))
        return dict(zip(self.chance(), correlations, strict=True))

    def chance(self) -> dict[str, float]:
        return {f"correlation_{k + 1}": 0.0 for k in range(self.d)}

    def columns(self, answers: Array) -> dict[str, Array]:
        tables = enumerate(("score", "second_score"))
        return {f"{name}_{k + 1}": answers[:, t, k] for t, name in tables for k in range(self.d)}


class Variance(Target):
    """The answers are a sample's squared distance from the training mean: along the directions, and in all."""

    def answer(self, fit: Fit, train: Data, test: Data) -> Array:
        along = np.sum(fit.transform(test.X) ** 2, axis=1)
        if fit.preparation is not None:
            train, test = fit.preparation(train), fit.preparation(test)
        return np.column_stack([along, self.guess(train, test)[:, 1]])

    def guess(self, train: Data, test: Data) -> Array:
        every, zeros, ones = np.arange(train.p), np.zeros(train.p), np.ones(train.p)
        weights = np.ones(train.n) if train.weights is None else train.weights / train.weights.mean()
        mean = Standardized(train.X, every, zeros, ones, every).covariance_with(weights[:, None])[:, 0]
        total = Standardized(test.X, every, mean, ones, every).row_norms()
        return np.column_stack([np.zeros(test.n), total])

    def measure(self, answers: Array, rows: Indices) -> dict[str, float]:
        along, total = self.weights[rows] @ np.nan_to_num(answers)
        return {"explained_variance": along / total if total > 0 else np.nan}

    def chance(self) -> dict[str, float]:
        return {"explained_variance": np.nan}

    def columns(self, answers: Array) -> dict[str, Array]:
        return {"explained_squares": answers[:, 0], "total_squares": answers[:, 1]}


def target_of(data: Data, fit: Fit) -> Target:
    """The target that suits a fit's method and response."""
    weights = np.ones(data.n) if data.weights is None else data.weights
    assessed_by = fit.method.assessed_by
    if assessed_by == "correlation":
        return Pairs(weights, fit.solution.d)
    if assessed_by == "variance":
        return Variance(weights)
    return predicted_by(fit_predictor(fit, data), np.asarray(data.y), weights)


def predicted_by(predictor: Predictor, y: Array, weights: Array) -> Predicted:
    """The target of a predictor on samples with these responses."""
    if isinstance(predictor, Classifier):
        return Classes(weights, y, predictor.classes)
    if isinstance(predictor, Risk):
        return Times(weights, y)
    if isinstance(predictor, Links):
        return Several(weights, y.astype(float), predictor.names)
    return Numbers(weights, y.astype(float))


def observed_columns(y: Array, names: Sequence[str] | None = None) -> dict[str, Array]:
    """Any kind of response as the columns of a table."""
    if y.dtype.names:
        return {"time": y["time"], "event": y["event"].astype(int)}
    if y.ndim == 1:
        return {"observed": y}
    return {f"observed_{name}": column for name, column in zip(response_names(y, names), y.T, strict=True)}
