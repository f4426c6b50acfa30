"""Measures of held-out answers, with their intervals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sparsegev.analysis.targets import RISK_GROUPS, Classes, Target, Times, predicted_by
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.model.measures import auc
from sparsegev.model.predictors import Predictor
from sparsegev.model.survival import kaplan_meier

DRAWS = 400  # of the bootstrap
MAX_DRAWN = 5000  # batches in one draw: beyond it, the spread is measured on this many and scaled by root n
Z = 1.96  # for 95% intervals


@dataclass(frozen=True, eq=False)
class Performance:
    """How well samples were predicted by models that never saw them.

    Attributes
    ----------
    summary : data frame
        A row for each measure: its `mean` and `sd` over the repeats, a 95% interval from `low` to `high` that
        reflects which samples (or batches) happened to be drawn, and its value by `chance`.
    target : Target
        What was asked about each sample.
    answers : ndarray
        The answer for each repeat (first axis) and sample (second axis).
    batch : ndarray
        Each sample's batch, numbered from 0. Only batches are taken to be independent.
    """

    summary: pd.DataFrame
    target: Target
    answers: Array
    batch: Indices

    @cached_property
    def by_class(self) -> pd.DataFrame | None:
        """For classes, a row for each against the rest, or else None.

        The columns are `samples`, `sensitivity`, `specificity` and `auc`, averaged over the repeats. The two rates
        have Wilson's 95% intervals, from `sensitivity_low` to `sensitivity_high` and likewise.
        """
        target, rows = self.target, []
        if not isinstance(target, Classes):
            return None
        calls = self.answers.argmax(axis=2)
        for k, label in enumerate(target.classes):
            inside, called = target.y == label, np.mean(calls == k, axis=0)
            row: dict[str, Any] = {"samples": np.count_nonzero(inside)}
            for name, among, right in (("sensitivity", inside, called), ("specificity", ~inside, 1 - called)):
                if trials := target.independent(self.batch, among):
                    row[name] = np.average(right, weights=target.weights * among)
                    row[f"{name}_low"], row[f"{name}_high"] = wilson(row[name], trials)
            row["auc"] = np.mean([auc(inside, each[:, k], target.weights) for each in self.answers])
            rows.append(row)
        rates = [f"{name}{end}" for name in ("sensitivity", "specificity") for end in ("", "_low", "_high")]
        return pd.DataFrame(rows, pd.Index(target.classes, name="class"), ["samples", *rates, "auc"])

    @cached_property
    def confusion(self) -> pd.DataFrame | None:
        """For classes, how many of each (a row) the first repeat put in each (a column), or else None."""
        target = self.target
        if not isinstance(target, Classes):
            return None
        called = np.eye(len(target.classes), dtype=int)[self.answers[0].argmax(axis=1)]
        counts = (target.classes[:, None] == target.y) @ called
        return pd.DataFrame(counts, pd.Index(target.classes, name="observed"), target.classes)

    @cached_property
    def survival_curves(self) -> pd.DataFrame | None:
        """For censored times, the Kaplan-Meier curve of each third of the first repeat's risks, or else None.

        A row has a `risk_group`, a `time`, the numbers `at_risk` then, of `events` and of `censored` samples,
        and the `survival` just after, with a 95% interval from `low` to `high`.
        """
        target, tables = self.target, []
        if not isinstance(target, Times):
            return None
        groups = target.columns(self.answers[0])["risk_group"]
        for group in RISK_GROUPS:
            own = (groups == group) & (target.weights > 0)
            if own.any():
                # The interval rests on the number of independent samples, whatever the scale of the weights.
                weights = (
                    target.weights[own] * target.independent(self.batch, own) / target.weights[own].sum()
                )
                tables.append(pd.DataFrame({"risk_group": group} | _survival_curve(target.y[own], weights)))
        return pd.concat(tables, ignore_index=True)


def validate(
    predictor: Predictor,
    inputs: Array,
    y: Array,
    *,
    weights: Array | None = None,
    batches: Array | None = None,
) -> Performance:
    """Measure a fitted predictor on a second cohort, from that cohort's inputs (`Model.inputs`) and response."""
    target = predicted_by(predictor, y, np.ones(len(y)) if weights is None else weights)
    answers, batch = target.predict(predictor, inputs)[None], numbered(batches, len(y))
    return Performance(summarise(target, answers, batch, np.random.default_rng(0)), target, answers, batch)


def numbered(batches: Array | None, n: int) -> Indices:
    """Each sample's batch, numbered from 0. Without batches, every sample is its own."""
    return np.arange(n) if batches is None else np.unique(batches, return_inverse=True)[1]


def measure_repeats(target: Target, answers: Array) -> pd.DataFrame:
    """A row of measures for each repeat."""
    rows = [target.measure(each, np.arange(len(each))) for each in answers]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="repeat"), dtype=float)


def summarise(
    target: Target, answers: Array, batch: Indices, rng: np.random.Generator, baseline: Array | None = None
) -> pd.DataFrame:
    """The `summary` of a `Performance`. `baseline` is what the covariates alone answered, to be set beside it."""
    repeats, seed = measure_repeats(target, answers), int(rng.integers(2**63))
    mean, draws = repeats.mean(), _bootstrap(target, answers, batch, seed)
    low, high = draws.quantile(0.025), draws.quantile(0.975)
    # The bootstrap collapses when no sample is misclassified, so a proportion gets at least Wilson's interval.
    for name, trials in target.trials(batch).items():
        least, most = wilson(mean[name], trials)
        low[name], high[name] = np.minimum(low[name], least), np.maximum(high[name], most)
    columns = {"mean": mean, "sd": repeats.std(), "low": low, "high": high, "chance": target.chance()}
    if baseline is not None:
        # The same seed draws the same samples, so the comparison is paired.
        alone, changes = (
            measure_repeats(target, baseline).mean(),
            draws - _bootstrap(target, baseline, batch, seed),
        )
        columns |= {"covariates_alone": alone, "change": mean - alone}
        columns |= {"change_low": changes.quantile(0.025), "change_high": changes.quantile(0.975)}
    return pd.DataFrame(columns, index=pd.Index(repeats.columns, name="measure"))


def wilson(share: float, trials: float) -> tuple[float, float]:
    """Wilson's 95% interval for a proportion."""
    pull = Z**2 / trials
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max((centre - reach) / (1 + pull), 0), min((centre + reach) / (1 + pull), 1)


def _bootstrap(target: Target, answers: Array, batch: Indices, seed: int) -> pd.DataFrame:
    """The measures on resampled batches. Repeats share their samples, so their own spread would be too small."""
    rng, draws = np.random.default_rng(seed), []
    counted = np.flatnonzero(np.bincount(batch, target.weights))
    grouped, sizes = batch.argsort(kind="stable"), np.bincount(batch)
    ends, drawn = sizes.cumsum(), min(len(counted), MAX_DRAWN)
    for draw in range(DRAWS):
        chosen = rng.choice(counted, drawn)
        lengths = sizes[chosen]
        rows = grouped[np.repeat(ends[chosen] - lengths.cumsum(), lengths) + np.arange(lengths.sum())]
        draws.append(target.measure(answers[draw % len(answers), rows], rows))
    table = pd.DataFrame(draws, dtype=float)
    if drawn == len(counted):
        return table
    return measure_repeats(target, answers).mean() + (table - table.mean()) * np.sqrt(drawn / len(counted))


def _survival_curve(y: Array, weights: Array) -> dict[str, Array]:
    times, survival, error = kaplan_meier(y, weights)
    place = np.searchsorted(times, y["time"])
    leaving, events = np.bincount(place), np.bincount(place, y["event"]).astype(int)
    # An interval for log(-log S) stays between 0 and 1.
    with np.errstate(invalid="ignore", divide="ignore"):
        reach = np.nan_to_num(Z * error / (survival * -np.log(survival))).clip(-50, 50)
    return {
        "time": times,
        "at_risk": leaving[::-1].cumsum()[::-1],
        "events": events,
        "censored": leaving - events,
        "survival": survival,
        "low": survival ** np.exp(reach),
        "high": survival ** np.exp(-reach),
    }
