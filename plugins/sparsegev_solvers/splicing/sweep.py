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
        self.place = dict(zip(pool.tolist(), range(len(pool)), strict=True))
        F = problem.M.factor[pool]
        self.m, self.r = m, r = F.shape
        self.T = T = np.zeros((m + r, m + r), order="F")
        T[:m, :m], T[:m, m:], T[m:, :m] = problem.Sigma.block(pool), F, F.T
        self.smallest_pivot = COLLINEAR * T.diagonal()[:m]
        self.active, self.movable = frozenset(), np.zeros(m, dtype=bool)  # movable: active, and free to leave
        for j in active:
            if T[k := self.place[j], k] > self.smallest_pivot[k]:
                self._sweep(j)
        self.active = self.active.union(
            problem.always_include.tolist()
        )  # a collinear one still takes a place
        self.free = np.ones(m, dtype=bool)
        self.free[pool.searchsorted(problem.always_include)] = False
        self.movable &= self.free
        self._decompose()

    @classmethod
    def scout(cls, problem: Problem, active: Iterable[int], growing: bool) -> Array:
        F, variance, A = problem.M.factor, problem.Sigma.diagonal(), problem.variables_of(active)
        assert F is not None
        if not len(A):
            return problem.M.diagonal() / np.where(variance > 0, variance, np.inf)
        columns = problem.Sigma.columns(A).T
        whiten = whitener(columns[:, A]).T
        H, G = whiten @ columns, whiten @ F[A]
        pivot = variance - np.einsum("ij,ij->j", H, H)
        usable = pivot > COLLINEAR * variance
        _, values, vectors = cls._summary(G.T @ G, problem.d)
        z = vectors.T @ F.T - (G @ vectors).T @ H
        return np.where(
            usable, cls._bounds(z * z / np.where(usable, pivot, 1), values, problem.d)[1], -np.inf
        )

    def copy(self) -> Self:
        twin = super().copy()
        twin.T, twin.movable = self.T.copy(order="F"), self.movable.copy()
        return twin

    def toggle(self, unit: int) -> None:
        self._sweep(unit)
        self._decompose()

    def swap(self, leaving: int, entering: int) -> None:
        self._sweep(leaving)
        self.toggle(entering)

    def strength(self, unit: int) -> float:
        assert self.problem.M.factor is not None
        row = self.problem.M.factor[unit]
        return float(row @ row / self.smallest_pivot[self.place[unit]])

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
        i, j = self.movable.nonzero()[0], (self.free & ~self.movable).nonzero()[0]
        if not len(i) or not len(j):
            return None
        # Sweep each i out, for all j at once. Arrays run over (i, coordinate of u, j).
        W, W_pivot, link = self.U[:, i].T, self.pivot[i, None], self.T[i[:, None], j]
        ratio = link / W_pivot
        pivot = self.pivot[j] - link * ratio
        collinear = pivot <= self.smallest_pivot[j]
        pivot[collinear] = np.inf
        values = self._swap_values(W, W_pivot, self.U[:, j] - W[:, :, None] * ratio[:, None], pivot)
        values[collinear] = -np.inf
        row, column = divmod(int(values.argmax()), len(j))
        return (int(self.pool[i[row]]), int(self.pool[j[column]])) if values[row, column] > floor else None

    @staticmethod
    def _summary(K: Array, d: int) -> tuple[float, Array, Array]:
        """The value of K, and its eigenvalues and eigenvectors; any basis serves when all of them count."""
        if d == len(K):
            return float(K.trace()), K.diagonal(), np.eye(d)
        values, vectors = eigh(K)
        return sum(values[:d].tolist()), values, vectors

    @staticmethod
    def _bounds(energy: Array, values: Array, d: int) -> tuple[Array, Array]:
        """Bounds on how K + uu'/c changes the sum of the top d eigenvalues.

        `energy` holds (v_k'u)^2 / c down its first axis, for K's eigenvectors v_k. Keeping the top d vectors
        gives the lower bound. Moving the top eigenvalues down to the d-th and the rest up to the next can only
        increase the change, and leaves a 2 x 2 problem, which gives the upper bound.
        """
        top = energy[0] if d == 1 else np.add.reduce(energy[:d])
        if d == len(energy):
            return top, top
        gap = values[d - 1] - values[d]
        half = (np.add.reduce(energy) - gap) / 2
        return top, half + np.sqrt(np.abs(half * half + top * gap))

    def _swap_values(self, W: Array, W_pivot: Array, u: Array, pivot: Array) -> Array:
        """The value after each swap: exact for those that could be the best, and a lower bound for the rest."""
        K = self.K + W[:, :, None] * (W / W_pivot)[:, None]
        if self.d == self.r:
            return K.trace(axis1=1, axis2=2)[:, None] + np.einsum("irj,irj->ij", u, u) / pivot
        values, vectors = np.linalg.eigh(K)
        values, z = values[:, ::-1].T[:, :, None], (vectors.mT @ u).swapaxes(0, 1)[::-1]
        lower, upper = (
            np.add.reduce(values[: self.d]) + change for change in self._bounds(z * z / pivot, values, self.d)
        )
        a, b = np.divmod(_contenders(lower.ravel(), upper.ravel(), self.value), lower.shape[1])
        if len(a):
            lower[a, b] = self._updated(K[a], u[a, :, b], pivot[a, b])
        return lower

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
        self.value, self.values, self.vectors = self._summary(self.K, self.d)
        self._known: tuple[Array, Array] | None = None

    def _changes(self) -> tuple[Array, Array]:
        """Lower and upper bounds on how toggling each variable of the pool changes the value."""
        if self._known is None:
            z = self.vectors.T @ self.U
            pivot = np.where(self.movable | (self.pivot > self.smallest_pivot), self.pivot, np.inf)
            self._known = self._bounds(z * z / pivot, self.values, self.d)
        return self._known

    def _best_toggle(self, allowed: Array, floor: float | None) -> int | None:
        if not len(allowed):
            return None
        lower, upper = self._changes()
        if lower is upper:
            return int(self.pool[allowed[upper[allowed].argmax()]])
        k = allowed[_contenders(lower[allowed], upper[allowed], -np.inf)]
        if len(k) == 1 and floor is None:
            return int(self.pool[k[0]])
        values = self._updated(self.K, self.U[:, k].T, self.pivot[k])
        best = values.argmax()
        return int(self.pool[k[best]]) if floor is None or values[best] > floor else None

    def _updated(self, K: Array, u: Array, pivot: Array) -> Array:
        """The value of each K + uu'/c."""
        values = np.linalg.eigvalsh(K + u[:, :, None] * (u / pivot[:, None])[:, None])
        return np.add.reduce(values[:, -self.d :], axis=1)


def _contenders(lower: Array, upper: Array, floor: float) -> Array:
    """The candidates that the bounds leave a chance of being the best and above the floor."""
    leader = lower.argmax()
    alive = upper > max(lower[leader], floor)
    alive[leader] = upper[leader] > floor
    found = alive.nonzero()[0]
    return found if len(found) <= SHORTLIST else found[np.argsort(-(lower + upper)[found])[:SHORTLIST]]
