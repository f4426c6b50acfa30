"""Decide which kind of response y is."""

import numpy as np

from sparsegev.core.settings import Settings
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array
from sparsegev.methods.response.base import Response
from sparsegev.methods.response.censored import Censored
from sparsegev.methods.response.classes import Classes
from sparsegev.methods.response.numbers import Numbers
from sparsegev.methods.response.several import Several


def response_class(y: Array | None, settings: Settings) -> type[Response]:
    """The kind of response that y is read as, under the setting `response`."""
    if y is None:
        raise InputError("This method requires y to be passed, but the target y is None.")
    if y.dtype.names or y.ndim == 2:
        kind = Censored if y.dtype.names else Several
        if settings.response == "categorical":
            raise InputError(f"y holds {kind.noun}, which cannot be read as classes.")
        return kind
    if settings.response == "auto":
        return Classes if is_categorical(y) else Numbers
    return Classes if settings.response == "categorical" else Numbers


def is_categorical(y: Array, counts: Array | None = None) -> bool:
    """Labels and two-valued numbers are classes. So are whole numbers that repeat as class codes do."""
    if y.dtype.kind not in "fiu":
        return True
    if (y != np.round(y)).any():
        return bool(((y == y.min()) | (y == y.max())).all())
    counts = np.unique(y, return_counts=True)[1]
    if len(counts) == 2:
        return True
    if 3 * len(counts) > len(y):
        return False
    codes = y.min() in (0, 1) and y.max() - y.min() == len(counts) - 1
    return len(counts) <= 20 or bool(codes and len(counts) <= 100 and counts.min() >= 2)
