"""The search under a small node, compiled, for M = FF'. Importing this module imports numba.

A hard proof has thousands of nodes with a few dozen candidates each, on which NumPy's calls cost far more than
their arithmetic. A node is a matrix A = [Sigma, F] on its candidates, with the included variables regressed out,
and the r x r matrix K whose top d eigenvalues sum to the objective on those variables.
"""

import numpy as np

from sparsegev import COLLINEAR, Array, Indices, compiled
from sparsegev_solvers.exact.bounds import JITTER


@compiled
def supports_above(floor: float, root: Array, K_root: Array, k: int, d: int, found: Indices) -> int:
    """Fill the rows of `found` with the sets of k >= 3 candidates that beat the floor, and return their number.

    The search ends early if `found` is full. Each branch includes the last candidate that its node has left.
    """
    m, r = len(root), len(K_root)
    A, K = np.empty((k - 1, m, m + r)), np.empty((k - 1, r, r))
    G, covered = np.empty((k - 1, m, r)), np.empty(k - 1, np.int64)
    left = np.empty(
        k, np.int64
    )  # the candidates left at each depth, and so the one that is now included there
    _copy(root, A[0])
    _copy(K_root, K[0])
    left[0], covered[0], depth, count = m, _whiten(A[0], m, G[0]), 0, 0
    while depth >= 0 and count < len(found):
        end = left[depth]
        if end < k - depth or (end <= covered[depth] and _objective(K[depth], G[depth, :end], d) <= floor):
            depth -= 1
            continue
        left[depth] = last = end - 1
        if A[depth, last, last] <= COLLINEAR:
            continue
        _include(A[depth], K[depth], last, A[depth + 1], K[depth + 1])
        if depth == k - 3:
            count = _pairs_above(floor, A[depth + 1], K[depth + 1], last, d, left, found, count)
        else:
            depth += 1
            left[depth], covered[depth] = last, _whiten(A[depth], last, G[depth])
    return count


@compiled
def _include(A: Array, K: Array, last: int, child: Array, K_child: Array) -> None:
    """Regress candidate `last` out of those before it. Only the lower triangle of Sigma is kept."""
    m, r, variance = len(A), len(K), A[last, last]
    for i in range(last):
        slope = A[last, i] / variance
        for j in range(i + 1):
            child[i, j] = A[i, j] - slope * A[last, j]
        for c in range(m, m + r):
            child[i, c] = A[i, c] - slope * A[last, c]
    for a in range(r):
        for b in range(r):
            K_child[a, b] = K[a, b] + A[last, m + a] * A[last, m + b] / variance


@compiled
def _whiten(A: Array, end: int, G: Array) -> int:
    """G = L^-1 F for Sigma + jitter = LL' on the first `end` candidates. Return how many have a positive pivot."""
    m, L = len(A), np.empty((end, end))
    for i in range(end):
        for j in range(i + 1):
            rest = A[i, j]
            for c in range(j):
                rest -= L[i, c] * L[j, c]
            if j < i:
                L[i, j] = rest / L[j, j]
            elif rest + JITTER > 0:
                L[i, i] = np.sqrt(rest + JITTER)
            else:
                return i
        for c in range(G.shape[1]):
            rest = A[i, m + c]
            for j in range(i):
                rest -= L[i, j] * G[j, c]
            G[i, c] = rest / L[i, i]
    return end


@compiled
def _pairs_above(
    floor: float, A: Array, K: Array, end: int, d: int, included: Indices, found: Indices, count: int
) -> int:
    """Try every pair for the last two places. A row u of G adds at most ||u||^2 to the objective."""
    m, r, k = len(A), len(K), found.shape[1]
    G = np.empty((2, r))
    needed = floor - _objective(K, G[:0], d)
    for i in range(1, end):
        if A[i, i] <= COLLINEAR:
            continue
        inverse, first = 1 / A[i, i], 0.0
        for c in range(m, m + r):
            first += A[i, c] ** 2 * inverse
        for j in range(i):
            slope, second = A[i, j] * inverse, 0.0
            variance = A[j, j] - slope * A[i, j]
            for c in range(m, m + r):
                second += (A[j, c] - slope * A[i, c]) ** 2
            if variance <= COLLINEAR or second <= (needed - first) * variance:
                continue
            for c in range(r):
                G[0, c] = A[i, m + c] * np.sqrt(inverse)
                G[1, c] = (A[j, m + c] - slope * A[i, m + c]) / np.sqrt(variance)
            if count < len(found) and _objective(K, G, d) > floor:
                included[k - 2], included[k - 1] = i, j
                for place in range(k):
                    found[count, place] = included[place]
                count += 1
    return count


@compiled
def _objective(K: Array, G: Array, d: int) -> float:
    """The sum of the top d eigenvalues of K + G'G, which is its trace if d is its size."""
    r, total = len(K), 0.0
    if d == r:
        for a in range(r):
            total += K[a, a]
            for i in range(len(G)):
                total += G[i, a] ** 2
        return total
    joint = K.copy()
    for i in range(len(G)):
        for a in range(r):
            for b in range(r):
                joint[a, b] += G[i, a] * G[i, b]
    for value in np.linalg.eigvalsh(joint)[r - d :]:
        total += value
    return total


@compiled
def _copy(source: Array, target: Array) -> None:
    """As `target[:] = source`, which numba takes seconds to compile."""
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]
