"""The part of Sigma that a sparse solver has needed so far."""

import numpy as np

from sparsegev import Array, Indices, Operator, Problem, UnsupportedError

MAX_ROWS = 8000
KEPT = 2**23  # elements of Sigma's columns that are kept; past this, products read the data again


class WorkingSet(Operator):
    """Sigma, for arguments that lie on `rows`, a list of variables that only grows."""

    def __init__(self, problem: Problem) -> None:
        self.Sigma, self.size = problem.Sigma, problem.p
        # With more rows than samples, a product through the data is the cheaper one.
        self._most_kept = min(KEPT // problem.p, problem.samples.n if problem.samples else problem.p)
        self.rows = np.zeros(0, dtype=np.intp)
        self.gram = np.zeros((0, 0))
        self._place = np.full(self.size, -1)
        self._strip: Array | None = np.zeros((0, self.size))  # Sigma[rows]

    def add(self, variables: Indices) -> None:
        """Append these variables to the rows."""
        self._place[variables] = len(self.rows) + np.arange(len(variables))
        self.rows = np.concatenate([self.rows, variables])
        if len(self.rows) > MAX_ROWS:
            raise UnsupportedError(
                f"A penalised solver is limited to {MAX_ROWS:,} variables in play at once, and needs "
                f"{len(self.rows):,}. Raise the penalty, use smaller groups, or screen the variables (screen=)."
            )
        if self._strip is None or len(self.rows) > self._most_kept:
            self._strip, self.gram = None, self.Sigma.block(self.rows)
        else:
            self._strip = np.vstack([self._strip, self.Sigma.columns(variables).T])
            self.gram = self._strip.take(self.rows, axis=1)

    def times(self, B: Array) -> Array:
        """Sigma[:, rows] B."""
        if self._strip is not None:
            return (B.T @ self._strip).T
        full = np.zeros((self.size, B.shape[1]))
        full[self.rows] = B
        return self.Sigma @ full

    def diagonal(self) -> Array:
        return self.Sigma.diagonal()

    def columns(self, index: Indices) -> Array:
        return self.Sigma.columns(index)

    def block(self, index: Indices) -> Array:
        place = self._place[index]
        return self.gram.take(place, axis=0).take(place, axis=1)

    def product(self, B: Array) -> Array:
        return self.times(B[self.rows])
