"""Statistics of censored times. y has the fields `event` and `time`; whole-number weights mean repeated rows."""

import numpy as np

from sparsegev.linalg.arrays import Array


def concordance(y: Array, risk: Array, weights: Array | None = None) -> float:
    """Harrell's C-index: of the pairs whose order of events is known, the share that the risk puts in order.

    A pair with equal risks counts half. NaN if no pair's order is known. It takes O(n log n) time.
    """
    weights = np.ones(len(y)) if weights is None else weights
    # Equal times: a censored sample outlives an event, and two events have no order.
    stage = 2 * np.unique(y["time"], return_inverse=True)[1] + (y["event"] == 0)
    order = np.argsort(-stage, kind="stable")
    stage, weights, events = stage[order], weights[order], (weights * y["event"])[order]
    rank = np.unique(risk, return_inverse=True)[1][order]
    known = events @ _weight_of_later(np.zeros_like(rank), stage, weights)
    agreeing = events @ _weight_of_later(rank, stage, weights) / 2
    # Two ranks that differ share their leading bits, and then the higher has a 1 where the lower has a 0.
    for bit in range(int(rank.max()).bit_length()):
        high = (rank >> bit) & 1
        agreeing += (events * high) @ _weight_of_later(rank >> (bit + 1), stage, weights * (1 - high))
    return float(agreeing / known) if known > 0 else np.nan


def _weight_of_later(group: Array, stage: Array, weights: Array) -> Array:
    """For each sample, the weight of those in its group with a later stage. Stages come in falling order."""
    order = group.argsort(kind="stable")
    group, stage, place = group[order], stage[order], np.arange(len(order))
    new_group = np.diff(group, prepend=-1) != 0
    new_stage = new_group | (np.diff(stage, prepend=-1) != 0)
    before = weights[order].cumsum() - weights[order]
    later = np.empty(len(order))
    later[order] = (
        before[np.maximum.accumulate(place * new_stage)] - before[np.maximum.accumulate(place * new_group)]
    )
    return later


def kaplan_meier(y: Array, weights: Array | None = None) -> tuple[Array, Array, Array]:
    """The distinct times, the estimated share without an event just after each, and its standard error.

    The standard error is Greenwood's.
    """
    weights = np.ones(len(y)) if weights is None else weights
    times, place = np.unique(y["time"], return_inverse=True)
    events, at_risk = (
        np.bincount(place, weights * y["event"]),
        np.bincount(place, weights)[::-1].cumsum()[::-1],
    )
    hazard = np.divide(events, at_risk, out=np.zeros(len(times)), where=at_risk > 0)
    survival, left = np.cumprod(1 - hazard).clip(0), at_risk - events
    variance = np.divide(hazard, left, out=np.zeros(len(times)), where=left > 0).cumsum()
    return times, survival, survival * np.sqrt(variance)
