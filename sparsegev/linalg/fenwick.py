"""The one compiled loop of distance-correlation screening, apart so that only screening imports numba."""

import numpy as np

from sparsegev.linalg.arrays import Array
from sparsegev.linalg.jit import compiled


@compiled
def distances_before(codes: Array, weights: Array, levels: Array) -> Array:
    """sum_{j<i} w_j |y_i - y_j| along each row of y = levels[codes], for sorted levels, by a Fenwick tree."""
    before = np.empty(codes.shape)
    for row in range(codes.shape[0]):
        tree = np.zeros((len(levels) + 1, 2))  # the weight and the weighted sum of the values seen so far
        weight_seen = sum_seen = 0.0
        for i in range(codes.shape[1]):
            y, w = levels[codes[row, i]], weights[row, i]
            weight_below = sum_below = 0.0
            node = codes[row, i]
            while node > 0:
                weight_below += tree[node, 0]
                sum_below += tree[node, 1]
                node &= node - 1
            before[row, i] = y * (2 * weight_below - weight_seen) + sum_seen - 2 * sum_below
            weight_seen += w
            sum_seen += w * y
            node = codes[row, i] + 1
            while node <= len(levels):
                tree[node, 0] += w
                tree[node, 1] += w * y
                node += node & -node
    return before
