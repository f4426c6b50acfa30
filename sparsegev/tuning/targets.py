"""The functions of y that the average of regressions predicts."""

import numpy as np
from scipy.special import ndtri

from sparsegev.core.solution import Solution
from sparsegev.linalg.arrays import Array
from sparsegev.linalg.eigen import whitener
from sparsegev.methods.base import Method

MODE = "pick"
GAIN = 0.25


def targets(design: Method, pilot: Solution, least: int) -> Array:
    assert design.response is not None and design.data.y is not None
    Z, Phi = design.columns.Z, design.columns.Phi
    n = len(Phi)

    def standard(V):
        V = V - V.mean(axis=0) if Z.adjustment is None else Z.adjustment(V)
        return V / np.sqrt(np.mean(V * V, axis=0))

    if design.response.kind == "several":
        return Phi if MODE == "phi" else standard(design.data.y.astype(float))
    if design.response.kind != "numbers":
        return Phi
    X = Z.take(pilot.support)
    T = X @ pilot.loadings
    U = Phi @ (Phi.T @ T / n)
    U /= U.std(axis=0)
    if MODE == "opt":
        return U
    y = design.data.y.astype(float)
    _, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    C = standard(np.column_stack([y, ndtri((counts.cumsum() - counts / 2) / n)[codes]]))

    def unexplained(X, V):
        Q = X @ whitener(X.T @ X)
        return np.mean((V - Q @ (Q.T @ V)) ** 2, axis=0) / (1 - Q.shape[1] / n) ** 2

    L = unexplained(X, C)
    first = C[:, [0 if MODE == "y" else 1 if MODE == "rank" else L.argmin()]]
    if pilot.d == 1:
        return first
    if least == 1:
        t = (X @ np.linalg.lstsq(X, first)[0])[:, 0]
        t /= t.std()
        i, j = np.triu_indices(pilot.d)
        curve = np.vander(t, 4)
        one = unexplained(curve, first)[0]
        many = unexplained(np.column_stack([curve, T, T[:, i] * T[:, j]]), first)[0]
        if many > (1 - GAIN) * one:
            return first
    return U
