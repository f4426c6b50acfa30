import shutil
import sys
from pathlib import Path

import pytest
import yaml

from sparsegev.study.runner import Runner
from sparsegev.study.tasks import as_json


@pytest.fixture
def in_process(monkeypatch):
    """Run tasks here, for tests that are not about workers: each takes a second or more to start."""
    runners = {}

    def run(worker, task):
        return as_json(runners.setdefault(worker, Runner(announce=lambda phase: None)).run(task))

    monkeypatch.setattr("sparsegev.study.worker.Worker.run", run)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder that holds the module `unruly` of solvers that misbehave."""
    shutil.copy(Path(__file__).with_name("unruly.py"), tmp_path)
    monkeypatch.setattr("sparsegev.study.plan.GRACE", 0.0)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield tmp_path
    sys.modules.pop("unruly", None)


@pytest.fixture
def config(folder):
    """Write a small study, with some keys changed, and return its path."""

    def write(**changes):
        study = {
            "replicates": 2,
            "data": [{"scenario": "tang_c", "n": [60, 90], "p": 12}],
            "solvers": ["splicing"],
            "metrics": ["size", "objective", "loss", "prediction_mse"],
        }
        (folder / "study.yaml").write_text(yaml.safe_dump(study | changes, sort_keys=False))
        return folder / "study.yaml"

    return write
