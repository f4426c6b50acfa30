import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def save(tmp_path):
    """Write text to a file, byte for byte, and return its path."""

    def save(text, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return save


@pytest.fixture
def frame():
    """Six named samples with a class and three genes."""
    X = np.random.default_rng(0).standard_normal((6, 3))
    frame = pd.DataFrame(X, columns=["a", "b", "c"], index=[f"s{i}" for i in range(6)])
    return frame.assign(y=["u", "v"] * 3)
