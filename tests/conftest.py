import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """Map the name of a public data set to its file, or skip when SPARSEGEV_DATA is not set."""
    folder = os.environ.get("SPARSEGEV_DATA")
    if not folder:
        pytest.skip("SPARSEGEV_DATA is not set")
    return lambda name: Path(folder) / f"{name}.csv.gz"
