"""Forward selection under ridge penalties, for every fold and penalty at once.

Each path is a Gram-Schmidt process on its training rows. With q_k the k-th chosen column made orthonormal to the
earlier ones, a variable j gains ||z_j'(Y - sum q_k g_k')||^2 / (var_j (1 + tau) - sum (z_j'q_k)^2), exactly. The
held-out rows of q_k follow the same recursion, so they give the held-out predictions. One product with Z a step
serves all the paths.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dtrsm

from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.eigen import COLLINEAR, whitener


@dataclass(frozen=True, eq=False)
class Regression:
    """The rows of a regression of Y on Z, and the folds that train on them and hold them out.

    Attributes
    ----------
    Z, Y, fixed : ndarray
        The candidates, the targets, and the columns that are in every model without a penalty.
    train, test : ndarray
        Folds x rows: one over the fold's number of training samples, or 1 for a held-out row; otherwise 0.
    allowed : ndarray
        Folds x candidates: those that each fold may choose.
    forced : ndarray
        The candidates that enter first.
    """

    Z: Array
    Y: Array
    fixed: Array
    train: Array
    test: Array
    allowed: Array
    forced: Indices


@dataclass(frozen=True, eq=False)
class Paths:
    """The finished paths of one penalty. Arrays run over the folds, then over the steps.

    Attributes
    ----------
    entered : ndarray
        The variable of each step.
    R, G : ndarray
        The Cholesky factor of those variables' penalised covariance, and the targets' covariance with each q_k.
    """

    entered: Indices
    R: Array
    G: Array

    def coefficients(self, fold: int, weights: Array) -> Array:
        """The weighted sum of one fold's models, with a row for each variable of `entered`."""
        # The model of size s is R^-1 G with the rows of G after s set to zero.
        return dtrsm(1.0, self.R[fold], weights[::-1].cumsum()[::-1, None] * self.G[fold])


class Forward:
    """The paths that are still running. Arrays run over the penalties, then over the folds.

    Attributes
    ----------
    pivots, U : ndarray
        The penalised variance that the chosen variables leave each candidate, and its covariances with `residuals`.
    residuals : ndarray
        What they leave of each target, on every row.
    Q, entered, R, G : ndarray
        For each step, q_k, and the fields of `Paths`.
    """

    Q: Array
    entered: Indices
    R: Array
    G: Array

    def __init__(self, regression: Regression, shrinkages: Array, steps: int) -> None:
        self.regression, self.size = regression, 0
        Z, Y, train = regression.Z, regression.Y, regression.train
        self._ZT = np.ascontiguousarray(Z.T)
        # Each fold takes the fixed columns out by its own training rows.
        self._fixed = np.array([_orthonormal(regression.fixed, weights) for weights in train])
        weighted = self._fixed * train[:, None]
        self._slopes = weighted @ Z
        self._targets = Y.T - (weighted @ Y).mT @ self._fixed
        squares = train @ (Z * Z)
        variance = squares - np.sum(self._slopes**2, axis=1)
        variance[~regression.allowed | (variance <= COLLINEAR * squares)] = np.inf

        shape = len(shrinkages), len(train)
        self.pivots = (1 + shrinkages[:, None, None]) * variance
        self.residuals = np.tile(self._targets, (len(shrinkages), 1, 1, 1))
        self.U = np.tile((self._targets * train[:, None]) @ Z, (len(shrinkages), 1, 1, 1))
        self.Q, self.entered = np.empty((*shape, steps, len(Y))), np.empty((*shape, steps), dtype=np.intp)
        self.R, self.G = np.zeros((*shape, steps, steps)), np.empty((*shape, steps, Y.shape[1]))

    def step(self) -> None:
        """Let the best variable enter each path. A path with none left gains a column of zeros."""
        s, train, forced = self.size, self.regression.train, self.regression.forced
        penalty, fold = np.indices(self.pivots.shape[:2], sparse=True)
        gains = np.einsum("tfrj,tfrj->tfj", self.U, self.U)
        gains /= self.pivots
        j = gains.argmax(axis=2)
        if s < len(forced):
            j[:] = forced[s]
        length = np.sqrt(self.pivots[penalty, fold, j])
        z = self._ZT[j] - (self._slopes[fold, :, j][:, :, None] @ self._fixed)[:, :, 0]
        weighted = (z * train)[..., None]
        overlap = (self.Q[:, :, :s] @ weighted).mT
        q = (z - (overlap @ self.Q[:, :, :s])[:, :, 0]) / length[..., None]
        g = (self.residuals @ weighted).mT / length[..., None, None]

        h = ((q * train).reshape(-1, q.shape[2]) @ self._ZT.T).reshape(gains.shape)
        self.U -= g.mT * h[:, :, None]
        h *= h
        self.pivots -= h
        self.pivots[penalty, fold, j] = np.inf
        self.residuals -= g.mT * q[:, :, None]

        self.Q[:, :, s], self.entered[:, :, s], self.G[:, :, s] = q, j, g[:, :, 0]
        self.R[:, :, :s, s], self.R[:, :, s, s] = overlap[:, :, 0], np.where(np.isinf(length), 1, length)
        self.size += 1

    def held_out(self) -> tuple[Array, Array]:
        """For each penalty, the held-out sums of prediction times target and of squared predictions."""
        predictions = self._targets - self.residuals
        tested = (predictions * self.regression.test[:, None]).reshape(len(predictions), -1)
        return tested @ self._targets.ravel(), np.vecdot(tested, predictions.reshape(tested.shape))

    @property
    def total(self) -> float:
        """The held-out sum of squares of the targets."""
        return float(np.sum(self._targets**2 * self.regression.test[:, None]))

    def finish(self, done: Array) -> list[Paths]:
        """Stop the paths of these penalties, given as a mask, and return them."""
        s = self.size
        paths = [
            Paths(self.entered[k, :, :s], self.R[k, :, :s, :s], self.G[k, :, :s])
            for k in np.flatnonzero(done)
        ]
        if not done.all():
            self.pivots, self.U, self.residuals, self.Q, self.entered, self.R, self.G = (
                array[~done]
                for array in (self.pivots, self.U, self.residuals, self.Q, self.entered, self.R, self.G)
            )
        return paths


def _orthonormal(columns: Array, weights: Array) -> Array:
    """Rows that span the columns and are orthonormal under the weights, with zeros for any rank they lack."""
    rows = np.zeros(columns.T.shape)
    T = whitener((columns.T * weights) @ columns)
    rows[: T.shape[1]] = T.T @ columns.T
    return rows
