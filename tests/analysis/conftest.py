import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame():
    X = np.random.default_rng(0).standard_normal((150, 12))
    return pd.DataFrame(X, columns=[f"g{j}" for j in range(12)], index=[f"s{i}" for i in range(150)])


@pytest.fixture
def number(frame):
    return frame["g0"] + frame["g1"] + 0.3 * np.random.default_rng(1).standard_normal(len(frame))


@pytest.fixture
def label(frame):
    return pd.Series(np.select([frame["g0"] > 0.4, frame["g1"] > 0], ["a", "b"], "c"), name="kind")


@pytest.fixture
def several(frame, number):
    noise = np.random.default_rng(2).standard_normal(len(frame))
    return pd.DataFrame({"fat": number, "water": 100 * frame["g2"] + 50 * noise})


@pytest.fixture
def times(frame):
    """Events come sooner where g0 and g1 are high."""
    rng = np.random.default_rng(3)
    event, end = rng.exponential(np.exp(-frame["g0"] - frame["g1"])), rng.exponential(3, len(frame))
    return np.rec.fromarrays([event <= end, np.minimum(event, end)], names="event,time")
