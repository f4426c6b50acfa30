"""Keep a gross cell of a new sample, such as a mistyped number, from driving its prediction to an extreme."""

import numpy as np

from sparsegev.linalg.arrays import Array

MARGIN = 0.5  # of a variable's training range, on each side: room for all but freak samples of the same kind


def bounds_of(values: Array, weights: Array | None) -> Array:
    """From n x k training values, the least (first row) and the most (second) that a predictor reads of each."""
    counted = values if weights is None else values[weights > 0]
    low, high = counted.min(axis=0), counted.max(axis=0)
    return np.array([low - MARGIN * (high - low), high + MARGIN * (high - low)])


def bounded(values: Array, bounds: Array | None) -> Array:
    """The values, held within the bounds if there are any."""
    return values if bounds is None else np.clip(values, bounds[0], bounds[1])
