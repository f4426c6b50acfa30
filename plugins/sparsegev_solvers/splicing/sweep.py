"""Exact gains and losses when M = FF' is thin, from a sweep tableau.

On a support A the objective is the sum of the top d eigenvalues of K = F_A' S_AA^-1 F_A. Sweeping
[[S, F], [F', 0]] on A leaves -K in the corner and, in the row of each variable j, a vector u_j and a pivot c_j
such that toggling j gives K + u_j u_j' / c_j. The pivot is negative for a variable that is in A.
"""

from collections.abc import Iterable
from typing import Self

import numpy as np
from scipy.linalg.blas import dger

from sparsegev import COLLINEAR, Array, Problem, eigh, whitener
from sparsegev_solvers.splicing.subset import Subset

SHORTLIST = 24  # the most candidates for one move whose eigenvalues are computed


class Sweep(Subset):
    def __init__(self, problem: Problem, pool: Array, active: Iterable[int]) -> None:
        assert problem.M.factor is not None
        self.problem, self.pool, self.d = problem, pool, problem.d
        self.place = {j: k for k, j in enumerate(pool.tolist())}
        F, self.m = problem.M.factor[pool], len(pool)
        m, self.r = F.shape
        self.T = T = np.zeros((m + self.r, m + self.r), order="F")
        T[:m, :m], T[:m, m:], T[m:, :m] = problem.Sigma.block(pool), F, F.T
        self.smallest_pivot = COLLINEAR * T.diagonal()[:m]
        self.strengths = np.vecdot(F, F) / np.maximum(T.diagonal()[:m], 1e-300)
        self.active, self.movable = frozenset(), np.zeros(m, dtype=bool)  # movable: active, and free to leave
        for j in active:
            if T[k := self.place[j], k] > self.smallest_pivot[k]:
                self._sweep(j)
        self.active = self.active.union(
            problem.always_include.tolist()
        )  # a collinear one still takes a place
        self.free = np.ones(m, dtype=bool)
        self.free[np.searchsorted(pool, problem.always_include)] = False
        self.movable &= self.free
        self._decompose()

    @staticmethod
    def scout(problem: Problem, active: Iterable[int], growing: bool) -> Array:
        F, variance, A = problem.M.factor, problem.Sigma.diagonal(), problem.variables_of(active)
        assert F is not None
        if not len(A):
            return problem.M.diagonal() / np.where(variance > 0, variance, np.inf)
        columns = problem.Sigma.columns(A).T
        whiten = whitener(columns[:, A]).T
        H, G = whiten @ columns, whiten @ F[A]
        pivot = variance - np.einsum("ij,ij->j", H, H)
        usable = pivot > COLLINEAR * variance
        values, vectors = eigh(G.T @ G)
        z = vectors.T @ F.T - (G @ vectors).T @ H
        return np.where(usable, _bounds(z * z / np.where(usable, pivot, 1), values, problem.d)[1], -np.inf)

    def copy(self) -> Self:
        twin = super().copy()
        twin.T, twin.movable = self.T.copy(order="F"), self.movable.copy()
        return twin

    def toggle(self, unit: int) -> None:
        self._sweep(unit)
        self._decompose()

    def strength(self, unit: int) -> float:
        return self.strengths[self.place[unit]]

    def best_entry(self, barred: Iterable[int] = ()) -> int | None:
        allowed = self.pivot > self.smallest_pivot
        for j in barred:
            allowed[self.place[j]] = False
        return self._best_toggle(allowed.nonzero()[0], None)

    def best_exit(self, floor: float, newest: int | None = None) -> int | None:
        allowed = self.movable & (self._changes()[1] > floor - self.value)
        if newest is not None:
            allowed[self.place[newest]] = False
        return self._best_toggle(allowed.nonzero()[0], floor)

    def best_swap(self, floor: float) -> tuple[int, int] | None:
        d, T = self.d, self.T
        i, j = self.movable.nonzero()[0], (self.free & ~self.movable).nonzero()[0]
        if not len(i) or not len(j):
            return None
        # Sweep each i out, for all j at once: K_i, and then every u_j and c_j.
        W, link = self.U[:, i].T, T[i[:, None], j]
        ratio = link / self.pivot[i, None]
        pivot = self.pivot[j] - link * ratio
        pivot[pivot <= self.smallest_pivot[j]] = np.inf
        u = self.U[:, j] - W[:, :, None] * ratio[:, None]
        K = self.K + W[:, :, None] * (W / self.pivot[i, None])[:, None]
        if d == self.r:
            value = K.trace(axis1=1, axis2=2)[:, None] + np.einsum("irj,irj->ij", u, u) / pivot
            value[pivot == np.inf] = -np.inf
            row, column = divmod(int(value.argmax()), len(j))
            return (int(self.pool[i[row]]), int(self.pool[j[column]])) if value[row, column] > floor else None
        values, vectors = np.linalg.eigh(K)
        values, z = values[:, ::-1].T[:, :, None], (vectors.mT @ u).swapaxes(0, 1)[::-1]
        lower, upper = _bounds(z * z / pivot, values, d)
        base = np.where(pivot == np.inf, -np.inf, values[:d].sum(axis=0))
        a, b = np.divmod(_contenders((base + lower).ravel(), (base + upper).ravel(), floor), len(j))
        best = self._best_update(K[a], u[a, :, b], pivot[a, b], floor)
        return None if best is None else (int(self.pool[i[a[best]]]), int(self.pool[j[b[best]]]))

    def _sweep(self, unit: int) -> None:
        k, T = self.place[unit], self.T
        column = T[:, k].copy()
        pivot = float(column[k])
        dger(-1 / pivot, column, column, a=T, overwrite_a=True)
        T[:, k] = T[k] = column / abs(pivot)
        T[k, k] = -1 / pivot
        self.active, self.movable[k] = self.active ^ {unit}, pivot > 0

    def _decompose(self) -> None:
        m = self.m
        self.K, self.U, self.pivot = -self.T[m:, m:], self.T[m:, :m].copy(), self.T.diagonal()[:m].copy()
        self._known: tuple[Array, Array] | None = None
        if self.d == self.r:
            self.values, self.vectors, self.value = self.K.diagonal(), None, float(self.K.trace())
        else:
            self.values, self.vectors = eigh(self.K)
            self.value = sum(self.values[: self.d].tolist())

    def _changes(self) -> tuple[Array, Array]:
        """Lower and upper bounds on how toggling each variable of the pool changes the value."""
        if self._known is None:
            z = self.U if self.vectors is None else self.vectors.T @ self.U
            pivot = np.where(np.abs(self.pivot) > self.smallest_pivot, self.pivot, np.inf)
            self._known = _bounds(z * z / pivot, self.values, self.d)
        return self._known

    def _best_toggle(self, allowed: Array, floor: float | None) -> int | None:
        if not len(allowed):
            return None
        lower, upper = self._changes()
        if self.d == self.r:
            return int(self.pool[allowed[upper[allowed].argmax()]])
        k = allowed[_contenders(lower[allowed], upper[allowed], -np.inf)]
        if len(k) == 1 and floor is None:
            return int(self.pool[k[0]])
        best = self._best_update(self.K, self.U[:, k].T, self.pivot[k], -np.inf if floor is None else floor)
        return None if best is None else int(self.pool[k[best]])

    def _best_update(self, K: Array, u: Array, pivot: Array, floor: float) -> int | None:
        """Which of the matrices K + uu'/c has the highest value, if that is above the floor."""
        if not len(u):
            return None
        values = np.linalg.eigvalsh(K + u[:, :, None] * (u / pivot[:, None])[:, None])[:, -self.d :].sum(
            axis=1
        )
        best = int(values.argmax())
        return best if values[best] > floor else None


def _bounds(energy: Array, values: Array, d: int) -> tuple[Array, Array]:
    """Bounds on how K + uu'/c changes the sum of the top d eigenvalues.

    `energy` holds (v_k'u)^2 / c down its first axis, for K's eigenvectors v_k. Keeping the top d vectors gives
    the lower bound. Moving the top eigenvalues down to the d-th and the rest up to the next can only increase
    the change, and leaves a 2 x 2 problem, which gives the upper bound.
    """
    top = np.add.reduce(energy[:d])
    if d == len(energy):
        return top, top
    gap = values[d - 1] - values[d]
    half = (np.add.reduce(energy) - gap) / 2
    return top, half + np.sqrt(np.abs(half * half + top * gap))


def _contenders(lower: Array, upper: Array, floor: float) -> Array:
    """The candidates that the bounds leave a chance of being the best and above the floor."""
    leader = lower.argmax()
    alive = upper > max(lower[leader], floor)
    alive[leader] = upper[leader] > floor
    found = alive.nonzero()[0]
    return found if len(found) <= SHORTLIST else found[np.argsort(-(lower + upper)[found])[:SHORTLIST]]
