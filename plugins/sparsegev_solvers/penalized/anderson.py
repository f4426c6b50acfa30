"""Anderson acceleration of a convergent iteration."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from sparsegev import Array

MEMORY = 10  # points that are mixed; more were no quicker


def fixed_point(step: Callable[[Array], Array], x: Array, tolerance: float, limit: int) -> tuple[Array, bool]:
    """Iterate x = step(x) until it moves by at most `tolerance` in norm; also return whether it got there.

    Each new point mixes the recent ones so as to cancel their residuals. A mix that does worse is undone.
    """
    shape, x = x.shape, x.ravel()
    images, residuals = np.empty((2, MEMORY, x.size))
    products, ones = np.empty((MEMORY, MEMORY)), np.ones(MEMORY)
    held, previous, fallback = 0, np.inf, x
    for _ in range(limit):
        image = step(x.reshape(shape)).ravel()
        residual = image - x
        size = residual @ residual
        if size <= tolerance**2:
            return image.reshape(shape), True
        if held > 1 and not size <= previous:
            x, held = fallback, 0
            continue
        slot, used = held % MEMORY, min(held + 1, MEMORY)
        images[slot], residuals[slot] = image, residual
        products[slot, :used] = products[:used, slot] = residuals[:used] @ residual
        products[slot, slot] *= 1 + 1e-8
        _, weights, failed = lapack.dposv(products[:used, :used], ones[:used])
        x = image if failed else (weights / weights.sum()) @ images[:used]
        held, previous, fallback = held + 1, size, image
    return fallback.reshape(shape), False
