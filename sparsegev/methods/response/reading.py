"""Decide which kind of response y is."""

import numpy as np
from scipy.special import chdtri

from sparsegev.core.settings import Settings
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices, Matrix
from sparsegev.linalg.standardized import standardize
from sparsegev.methods.evidence import normal_scores, tempered_correlations
from sparsegev.methods.response.base import Response, orthonormal
from sparsegev.methods.response.censored import Censored
from sparsegev.methods.response.classes import Classes
from sparsegev.methods.response.numbers import Numbers
from sparsegev.methods.response.several import Several

FEW_LEVELS = 5  # so few whole numbers lose next to nothing by being read as classes
MAX_LEVELS, MAX_CODES = 20, 100  # the most whole numbers that are read as classes: any, and 0, 1, 2, ...
WELL_FILLED = 5  # samples at every level; a score thins out towards its ends
CANDIDATES = 64  # the columns that best follow each reading, of which the ranks are then examined
FALSE_LINK = 0.005  # the chance that noise alone overrules the look of y
ORDER_SHARE = (
    0.75  # a bent trend keeps this share of the evidence for classes; classes in a random order seldom do
)


def response_class(y: Array | None, settings: Settings, X: Matrix | None = None) -> type[Response]:
    """The kind of response that y is read as, under the setting `response`. See `is_categorical` for X."""
    if y is None:
        raise InputError("This method requires y to be passed, but the target y is None.")
    if y.dtype.names or y.ndim == 2:
        kind = Censored if y.dtype.names else Several
        if settings.response == "categorical":
            raise InputError(f"y holds {kind.noun}, which cannot be read as classes.")
        return kind
    if settings.response == "auto":
        return Classes if is_categorical(y, X) else Numbers
    return Classes if settings.response == "categorical" else Numbers


def is_categorical(y: Array, X: Matrix | None = None) -> bool:
    """Labels and two-valued numbers are classes. So are whole numbers that repeat as class codes do.

    Where y alone could be either codes or a score, the predictors X, if given, tell them apart.
    """
    if y.dtype.kind not in "fiu":
        return True
    if (y != np.round(y)).any():
        return bool(((y == y.min()) | (y == y.max())).all())
    levels, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    k, fewest = len(levels), counts.min()
    if k == 2:
        return True
    from_start = levels[0] in (0, 1)
    like_codes = from_start and levels[-1] - levels[0] == k - 1
    if 3 * k > len(y) or k > (MAX_CODES if like_codes and fewest > 1 else MAX_LEVELS):
        return False
    # Equal counts come from a design.
    if k <= FEW_LEVELS or fewest == counts.max() or (like_codes and fewest >= WELL_FILLED):
        return True
    if X is not None and (ordered := _follows_order(X, codes, counts)) is not None:
        return not ordered
    return bool(from_start or fewest >= WELL_FILLED)


def _follows_order(X: Matrix, codes: Indices, counts: Array) -> bool | None:
    """Whether X changes steadily along the levels of y, or else in no order. None if it shows no link with them."""
    n, p = X.shape
    contrasts = orthonormal(np.eye(len(counts)), counts / n)[codes]
    trend = orthonormal(normal_scores(codes[:, None]), np.full(n, 1 / n))
    Z, covariances = standardize(X, np.hstack([trend, contrasts]))

    def evidence(functions: Array, F: Array) -> float:
        """By how much the best column's chi-square passes what the best of p noise columns might reach."""
        best, r = np.argsort(-np.sum(F * F, axis=1))[:CANDIDATES], F.shape[1]
        explained = np.sum(tempered_correlations(normal_scores(Z.take(best)), functions) ** 2, axis=1)
        return -(n - 2 - r / 2) * np.log(max(1 - explained.max(initial=0), 1e-10)) - chdtri(r, FALSE_LINK / p)

    for_order, for_classes = evidence(trend, covariances[:, :1]), evidence(contrasts, covariances[:, 1:])
    return None if max(for_order, for_classes) <= 0 else bool(for_order > ORDER_SHARE * for_classes)
