"""One compiled pass over a very large table that is stored by row.

With so few columns in V, BLAS spends most of V'X on repacking X, and NumPy reads X again for every other sum.
This loop does all the sums on a few rows while they are in the cache, in about a third of the time.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial, reduce
from math import ceil
from operator import iadd

import numpy as np
from threadpoolctl import ThreadpoolController

from sparsegev.linalg.arrays import Array, Indices, chunks
from sparsegev.linalg.jit import compiled

# Six rows times four columns of V are 24 factors, which leaves 8 of AVX-512's 32 registers for the rest.
HEIGHT, GROUP = 6, 4
WIDTH = 4096  # columns at a time: their sums stay in the cache, and memory is still read in long runs
MAX_THREADS = 8  # each has sums of its own, and more would only wait for memory
NO_VECTOR, NO_MATRIX = np.zeros(0), np.zeros((0, 0))

Six = tuple[float, float, float, float, float, float]
Rows = tuple[Array, Array, Array, Array, Array, Array]
# These loops allocate nothing, so numba need not count references, which is slow on short rows.
vectorized = partial(compiled, _nrt=False, nogil=True, fastmath={"contract", "reassoc", "nsz"})


def fused_sums(
    X: Array,
    rows: Indices,
    V: Array,
    U: Array = NO_MATRIX,
    centre: Array = NO_VECTOR,
    weights: Array = NO_VECTOR,
) -> tuple[Array, Array, Array, Array, Array]:
    """V'A, U'|A - centre|, and the weighted squares, minima and maxima of the columns of A = X[rows].

    Without U or `weights`, their sums are skipped. It uses no more threads than BLAS would.
    """
    p, threads = X.shape[1], min([MAX_THREADS, *(pool["num_threads"] for pool in _blas().info())])
    V, U = np.ascontiguousarray(V, dtype=np.float64), np.ascontiguousarray(U, dtype=np.float64)

    def run(part: slice) -> tuple[Array, Array, Array]:
        products, magnitudes = (np.zeros((ceil(A.shape[1] / GROUP) * GROUP, p)) for A in (V, U))
        spread = np.repeat([[0], [np.inf], [-np.inf]], p, axis=1)
        _pass(X, rows[part], V[part], U[part], centre, weights[part, None], products, magnitudes, spread)
        return products[: V.shape[1]], magnitudes[: U.shape[1]], spread

    with ThreadPoolExecutor(threads) as pool:
        results = pool.map(run, chunks(len(rows), ceil(len(rows) / threads)))
    products, magnitudes, spreads = zip(*results, strict=True)
    squares, low, high = np.stack(spreads, axis=1)
    return reduce(iadd, products), reduce(iadd, magnitudes), squares.sum(0), low.min(0), high.max(0)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@vectorized
def _pass(
    X: Array,
    rows: Indices,
    V: Array,
    U: Array,
    centre: Array,
    weights: Array,
    products: Array,
    magnitudes: Array,
    spread: Array,
) -> None:
    last = len(rows) - 1
    for start in range(0, X.shape[1], WIDTH):
        stop = min(start + WIDTH, X.shape[1])
        for i in range(0, len(rows), HEIGHT):
            # Past the end, the last row is read again, with factors of zero.
            x = (
                X[rows[i], start:stop],
                X[rows[min(i + 1, last)], start:stop],
                X[rows[min(i + 2, last)], start:stop],
                X[rows[min(i + 3, last)], start:stop],
                X[rows[min(i + 4, last)], start:stop],
                X[rows[min(i + 5, last)], start:stop],
            )
            for k in range(0, V.shape[1], GROUP):
                _add_products(x, None, V, i, k, products, start)
            for k in range(0, U.shape[1], GROUP):
                _add_products(x, centre[start:stop], U, i, k, magnitudes, start)
            if len(weights):
                _add_spread(x, _factors(weights, i, 0), spread, start)


@vectorized
def _add_products(x: Rows, centre: Array | None, V: Array, i: int, k: int, sums: Array, start: int) -> None:
    a, b, c, d = _factors(V, i, k), _factors(V, i, k + 1), _factors(V, i, k + 2), _factors(V, i, k + 3)
    sum_a, sum_b, sum_c, sum_d = (
        sums[k, start:],
        sums[k + 1, start:],
        sums[k + 2, start:],
        sums[k + 3, start:],
    )
    for j in range(len(x[0])):
        cells = _cells(x, j) if centre is None else _distances(_cells(x, j), centre[j])
        sum_a[j] += _dot(a, cells)
        sum_b[j] += _dot(b, cells)
        sum_c[j] += _dot(c, cells)
        sum_d[j] += _dot(d, cells)


@vectorized
def _add_spread(x: Rows, w: Six, spread: Array, start: int) -> None:
    squares, low, high = spread[0, start:], spread[1, start:], spread[2, start:]
    for j in range(len(x[0])):
        a, b, c, d, e, f = _cells(x, j)
        squares[j] += _dot(w, (a * a, b * b, c * c, d * d, e * e, f * f))
        low[j], high[j] = min(low[j], a, b, c, d, e, f), max(high[j], a, b, c, d, e, f)


@vectorized
def _factors(V: Array, i: int, k: int) -> Six:
    """V[i : i + 6, k], with zeros beyond its edges."""
    n = len(V) if k < V.shape[1] else 0
    return (
        V[i, k] if i < n else 0.0,
        V[i + 1, k] if i + 1 < n else 0.0,
        V[i + 2, k] if i + 2 < n else 0.0,
        V[i + 3, k] if i + 3 < n else 0.0,
        V[i + 4, k] if i + 4 < n else 0.0,
        V[i + 5, k] if i + 5 < n else 0.0,
    )


@vectorized
def _cells(x: Rows, j: int) -> Six:
    wide = np.float64
    return wide(x[0][j]), wide(x[1][j]), wide(x[2][j]), wide(x[3][j]), wide(x[4][j]), wide(x[5][j])


@vectorized
def _distances(x: Six, c: float) -> Six:
    return abs(x[0] - c), abs(x[1] - c), abs(x[2] - c), abs(x[3] - c), abs(x[4] - c), abs(x[5] - c)


@vectorized
def _dot(a: Six, b: Six) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4] + a[5] * b[5]
