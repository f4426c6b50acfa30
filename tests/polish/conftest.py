import numpy as np
import pytest


@pytest.fixture(scope="session")
def distance():
    """The Frobenius distance between the projections on a fit's directions and on a true basis."""

    def measure(fit, basis):
        found, true = np.linalg.qr(fit.components.T)[0], np.linalg.qr(basis)[0]
        return np.linalg.norm(found @ found.T - true @ true.T)

    return measure
