"""Ranks, with ties and weights."""

import numpy as np
from scipy.special import ndtri

from sparsegev.linalg.arrays import Array

EXTREME = 1e-9  # keeps the score finite where the least or greatest value has no weight


def mid_ranks(totals: Array) -> Array:
    """The mid-rank in [0, 1] of each of some sorted levels, from their counts or total weights."""
    return (totals.cumsum() - totals / 2) / totals.sum()


def normal_ranks(values: Array, weights: Array | None = None) -> Array:
    """Each value's mid-rank, as a quantile of the normal distribution."""
    codes = np.unique(values, return_inverse=True)[1]
    return ndtri(np.clip(mid_ranks(np.bincount(codes, weights)), EXTREME, 1 - EXTREME))[codes]
