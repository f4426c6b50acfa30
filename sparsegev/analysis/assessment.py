"""Repeated nested cross-validation: every choice is made again from each fold's training samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sparsegev.analysis.performance import Performance, measure_repeats, numbered, summarise
from sparsegev.analysis.refits import MAX_REFITS, Refits, failures_among
from sparsegev.analysis.stability import Stability
from sparsegev.analysis.targets import Classes, Predicted, Target
from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.model.predictors import learn_predictor
from sparsegev.model.predictors.bounds import bounded, bounds_of
from sparsegev.preparation import learn, prepared_columns


@dataclass(frozen=True, eq=False)
class Assessment(Performance):
    """How well the whole procedure does on samples that it never saw.

    Attributes
    ----------
    summary : data frame
        As in `Performance`. With covariates, `mean` is for the covariates and the signature together. It also has
        `covariates_alone`, and the `change` from that, with a 95% interval from `change_low` to `change_high`.
    repeats : data frame
        The measures of each repeat, from the pooled answers of its folds.
    predictions : data frame
        The held-out answer for each `sample` (a row number, from 0) in each `repeat`, with its `fold`.
    folds : int
    stability : Stability
        What the folds chose. A fold whose fit failed answers as if it had found nothing.
    """

    repeats: pd.DataFrame
    predictions: pd.DataFrame
    folds: int
    stability: Stability


def assess(refits: Refits, target: Target, folds: int, repeats: int) -> Assessment:
    """Hold out each sample once in each repeat."""
    n = refits.data.n
    whole_number("The number of outer folds", folds, 2, MAX_REFITS)
    whole_number("The number of repeats", repeats, 1, MAX_REFITS // folds)
    plans = [_covering(splits, n) for splits in refits.splits("assessment", min(folds, n), repeats)]
    places = [(r, f, test) for r, plan in enumerate(plans) for f, test in enumerate(plan)]
    results = refits.map(_hold_out, ((target, test) for _, _, test in places), len(places), "Assessment")
    failures = failures_among([support for _, _, support in results], "training folds")

    answers, baseline = np.zeros((2, repeats, n, *results[0][0].shape[1:]))
    fold = np.zeros((repeats, n), dtype=int)
    for (r, f, test), (answer, alone, _) in zip(places, results, strict=True):
        answers[r, test], baseline[r, test], fold[r, test] = answer, alone, f + 1
    tables = [
        pd.DataFrame({"sample": np.arange(n), "repeat": r + 1, "fold": fold[r]} | target.columns(answers[r]))
        for r in range(repeats)
    ]
    supports = [support for _, _, support in results if not isinstance(support, str)]
    rng, compared = refits.generator("bootstrap"), _predicts_from_covariates(refits, target)
    batch = numbered(refits.data.batches, n)
    return Assessment(
        summary=summarise(target, answers, batch, rng, baseline if compared else None),
        target=target,
        answers=answers,
        batch=batch,
        repeats=measure_repeats(target, answers),
        predictions=pd.concat(tables, ignore_index=True),
        folds=max(map(len, plans)),
        stability=Stability(supports, refits.data.p, "training folds", failures),
    )


def _covering(splits: list[tuple[Indices, Indices]], n: int) -> list[Indices]:
    """The held-out rows of each fold. The fold of a lone class, which the tuner would skip, still counts."""
    tests = [test for _, test in splits]
    rest = np.setdiff1d(np.arange(n), np.concatenate(tests))
    return [*tests, rest] if len(rest) else tests


def _predicts_from_covariates(refits: Refits, target: Target) -> bool:
    return isinstance(target, Predicted) and len(refits.covariates) > 0


def _hold_out(refits: Refits, target: Target, rows: Indices) -> tuple[Array, Array | float, Indices | str]:
    """The answers for these rows, those of the covariates alone, and the variables chosen or else why none were."""
    data = refits.data
    train, test = data.take(np.setdiff1d(np.arange(data.n), rows)), data.take(rows)
    fit = refits.fit(train, **target.settings())
    if isinstance(fit, str):
        alone = _without_variables(refits, target, train, test)
        return alone, alone, fit
    if _predicts_from_covariates(refits, target):
        return target.answer(fit, train, test), _without_variables(refits, target, train, test), fit.support
    return target.answer(fit, train, test), np.nan, fit.support


def _without_variables(refits: Refits, target: Target, train: Data, test: Data) -> Array:
    """The answers from the covariates alone, or from nothing."""
    settings, covariates, y = refits.settings, refits.covariates, np.asarray(train.y)
    if not (isinstance(target, Predicted) and len(covariates) and (y != y[0]).any()):
        return target.guess(train, test)
    preparation = learn(train, settings)
    known, new = (prepared_columns(preparation, part.X, covariates) for part in (train, test))
    priors = settings.priors and np.array([settings.priors[label] for label in np.unique(y).tolist()])
    predictor = learn_predictor(
        known,
        y,
        isinstance(target, Classes),
        weights=train.weights,
        n_covariates=len(covariates),
        priors=priors,
        effective_n=train.effective_n,
    )
    return target.predict(predictor, bounded(new, bounds_of(known, train.weights)))
