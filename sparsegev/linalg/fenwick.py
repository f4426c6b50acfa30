"""The one compiled loop of distance-correlation screening, apart so that only screening imports numba."""

import numba
import numpy as np

from sparsegev.linalg.arrays import Array


@numba.njit(cache=True)
def distances_before(codes: Array, levels: Array) -> Array:
    """sum_{j<i} |y_i - y_j| along each row of y = levels[codes], for sorted levels, by a Fenwick tree."""
    before = np.empty(codes.shape)
    for row in range(codes.shape[0]):
        tree = np.zeros((len(levels) + 1, 2))  # the count and the sum of the values seen so far
        total = 0.0
        for i in range(codes.shape[1]):
            y = levels[codes[row, i]]
            count_below = sum_below = 0.0
            node = codes[row, i]
            while node > 0:
                count_below += tree[node, 0]
                sum_below += tree[node, 1]
                node &= node - 1
            before[row, i] = y * (2 * count_below - i) + total - 2 * sum_below
            total += y
            node = codes[row, i] + 1
            while node <= len(levels):
                tree[node, 0] += 1
                tree[node, 1] += y
                node += node & -node
    return before
