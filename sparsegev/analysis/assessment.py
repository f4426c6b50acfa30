"""Repeated nested cross-validation: every choice is made again from each fold's training samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sparsegev.analysis.refits import MAX_REFITS, Refits, failures_among
from sparsegev.analysis.stability import Stability
from sparsegev.analysis.targets import Target
from sparsegev.core.checks import whole_number
from sparsegev.linalg.arrays import Array, Indices

DRAWS = 400  # of the bootstrap


@dataclass(frozen=True, eq=False)
class Assessment:
    """How well the procedure does on samples that it never saw.

    Attributes
    ----------
    summary : data frame
        A row for each measure: its `mean` and `sd` over the repeats, a 95% interval from `low` to `high` that
        reflects which samples (or batches) happened to be drawn, and its value by `chance`.
    repeats : data frame
        The measures of each repeat, from the pooled answers of its folds.
    predictions : data frame
        The held-out answer for each `sample` (a row number, from 0) in each `repeat`, with its `fold`.
    folds : int
    stability : Stability
        What the folds chose. A fold whose fit failed answers as if it had found nothing.
    """

    summary: pd.DataFrame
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
    failures = failures_among([support for _, support in results], "training folds")

    answers, fold = np.zeros((repeats, n, *results[0][0].shape[1:])), np.zeros((repeats, n), dtype=int)
    for (r, f, test), (answer, _) in zip(places, results, strict=True):
        answers[r, test], fold[r, test] = answer, f + 1
    by_repeat = pd.DataFrame([target.measure(each, np.arange(n)) for each in answers], dtype=float)
    by_repeat.index = pd.RangeIndex(1, repeats + 1, name="repeat")
    low, high = _interval(refits, target, answers, by_repeat.mean())
    summary = {
        "mean": by_repeat.mean(),
        "sd": by_repeat.std(),
        "low": low,
        "high": high,
        "chance": target.chance(),
    }
    tables = [
        pd.DataFrame({"sample": np.arange(n), "repeat": r + 1, "fold": fold[r]} | target.columns(answers[r]))
        for r in range(repeats)
    ]
    supports = [support for _, support in results if not isinstance(support, str)]
    return Assessment(
        summary=pd.DataFrame(summary, index=pd.Index(by_repeat.columns, name="measure")),
        repeats=by_repeat,
        predictions=pd.concat(tables, ignore_index=True),
        folds=max(map(len, plans)),
        stability=Stability(supports, refits.data.p, "training folds", failures),
    )


def _covering(splits: list[tuple[Indices, Indices]], n: int) -> list[Indices]:
    """The held-out rows of each fold. The fold of a lone class, which the tuner would skip, still counts."""
    tests = [test for _, test in splits]
    rest = np.setdiff1d(np.arange(n), np.concatenate(tests))
    return [*tests, rest] if len(rest) else tests


def _hold_out(refits: Refits, target: Target, rows: Indices) -> tuple[Array, Indices | str]:
    data = refits.data
    train, test = data.take(np.setdiff1d(np.arange(data.n), rows)), data.take(rows)
    fit = refits.fit(train, **target.settings())
    if isinstance(fit, str):
        return target.answer(None, train, test), fit
    return target.answer(fit, train, test), fit.support


def _interval(refits: Refits, target: Target, answers: Array, mean: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Bootstrap the samples, or whole batches. Repeats share their samples, so their own spread is too small."""
    data, rng = refits.data, refits.generator("bootstrap")
    batch = np.arange(data.n) if data.batches is None else np.unique(data.batches, return_inverse=True)[1]
    size, draws = batch.max() + 1, []
    for draw in range(DRAWS):
        rows = np.repeat(np.arange(data.n), np.bincount(rng.integers(size, size=size), minlength=size)[batch])
        draws.append(target.measure(answers[draw % len(answers), rows], rows))
    table = pd.DataFrame(draws, dtype=float)
    low, high = table.quantile(0.025), table.quantile(0.975)
    # The bootstrap collapses when no sample is misclassified, so a proportion gets at least Wilson's interval.
    for name, n in target.trials(batch).items():
        share, z2 = mean[name], 1.96**2 / n
        centre, reach = share + z2 / 2, np.sqrt(z2 * share * (1 - share) + z2**2 / 4)
        low[name] = np.clip((centre - reach) / (1 + z2), 0, low[name])
        high[name] = np.clip((centre + reach) / (1 + z2), high[name], 1)
    return low, high
