"""The packages that `new-plugin` writes, the Rifle example, and the examples of the plugin guide."""

import re
import tomllib
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.linalg import eigh

from sparsegev import Problem, SparseGEV, solve
from sparsegev.cli import main
from sparsegev.core import hooks
from sparsegev.core.registry import HOOKS, registry
from sparsegev.testing import CHECKS, METHOD_CHECKS, check_solver

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")


@pytest.fixture
def install(site, monkeypatch):
    """Do what an editable install of a project does."""

    def install(folder):
        project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        monkeypatch.syspath_prepend(folder)
        site(project["name"], points=project["entry-points"]["sparsegev"])

    return install


def new_plugin(*arguments):
    return CliRunner().invoke(main, ["new-plugin", *arguments])


@pytest.mark.parametrize("name", ["my-solver", "class", "none", "solver", "2step", "Fast.v2"])
def test_a_new_plugin_works(install, tmp_path, name):
    assert new_plugin(name).exit_code == 0
    install(tmp_path / name)
    assert solve(Problem.from_matrices(np.diag([1.0, 3.0, 2.0]), s=1), name).support.tolist() == [1]
    tests = {}
    exec((tmp_path / name / "tests" / "test_solver.py").read_text(), tests)
    tests["test_conformance"]()


def test_a_new_method_fits_a_linear_signal(install, tmp_path):
    assert new_plugin("my-method", "--kind", "method").exit_code == 0
    install(tmp_path / "my-method")
    X = np.random.default_rng(0).standard_normal((200, 100))
    assert SparseGEV("my-method").fit(X, X[:, 4] - X[:, 9]).get_support(indices=True).tolist() == [4, 9]
    tests = {}
    exec((tmp_path / "my-method" / "tests" / "test_method.py").read_text(), tests)
    tests["test_conformance"]()
    assert "already provided" in new_plugin("phd", "--kind", "method").output


@pytest.mark.parametrize(
    "name", ["", "../up", "a b", "a:b", "x-", "é", "x\n", "x" * 61, "splicing", "solvers"]
)
def test_unusable_names_write_nothing(site, tmp_path, name):
    result = new_plugin(name)
    assert result.exit_code == 1 and "Error:" in result.output
    assert [path.name for path in tmp_path.iterdir()] == ["site"]


def test_nothing_is_overwritten(site, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "README.md").write_text("keep")
    assert "already exists" in new_plugin("mine").output
    assert "already exists" in new_plugin("mine", "--out", "mine/README.md").output
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["keep"]
    assert new_plugin("mine", "--out", "new/folder").exit_code == 0


def test_rifle(install, real_data):
    install(ROOT / "examples" / "rifle")
    M = pd.read_csv(real_data("pitprops")).select_dtypes("number").to_numpy()
    assert solve(Problem.from_matrices(M, s=5), "rifle").objective == pytest.approx(3.406155, abs=1e-6)


def test_rifle_conforms(install):
    install(ROOT / "examples" / "rifle")
    check_solver("rifle")


def test_every_hook_and_check_is_documented():
    specified = {name for name in vars(hooks) if name.startswith("sparsegev_")}
    assert specified == set(HOOKS.values())
    for hook in specified:
        assert f"@hookimpl\ndef {hook}(" in GUIDE
    for check in (*CHECKS, *METHOD_CHECKS):
        assert f"| `{check.__name__}` |" in GUIDE


@pytest.mark.parametrize("packaged", [True, False])
def test_the_guides_examples_run_in_a_studys_workers(site, script, tmp_path, packaged):
    source = "\n".join(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL))
    studies = re.findall(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)
    (folder := tmp_path / "elsewhere").mkdir()
    (folder / "study.yaml").write_text(studies[0 if packaged else 1])
    if packaged:
        site("my_plugin", source)
        assert all("my_plugin" in str(registry().entries(kind)) for kind in HOOKS)
    else:
        (folder / "my_plugin.py").write_text(source)
    result = script("bench", "elsewhere/study.yaml", "--out", "out", "--jobs", "2")
    assert result.returncode == 0, result.stdout + result.stderr
    results = pd.read_csv(tmp_path / "out" / "results.csv")
    assert set(results["status"]) == {"ok"}
    assert results.filter(like="false_discoveries").to_numpy().ravel().tolist() == [0] * len(results)


@pytest.fixture
def guide(site, tmp_path):
    (tmp_path / "site" / "guide.py").write_text(
        "\n".join(re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL))
    )
    return import_module("guide")


def test_the_guides_examples_conform(guide):
    guide.test_conformance()


def test_the_guides_method_is_cumulative_slicing(guide):
    X = np.random.default_rng(0).standard_normal((32, 4))
    y, centred = np.exp(X[:, 0] + X[:, 1]), X - X.mean(axis=0)
    m = centred.T @ (y[:, None] <= y)
    expected = eigh(m @ m.T, centred.T @ centred)[1].T[:-3:-1] * np.sqrt(32)
    model = SparseGEV(guide.CumulativeSlicing, 2, 4, shrinkage=0).fit(X, y)
    assert np.abs(model.components_) == pytest.approx(np.abs(expected))


def test_a_solver_whose_grid_is_pairs_of_s_and_a_ridge_conforms(guide):
    class Pairs(guide.Truncated):
        def grid(self, problem):
            return [(s, ridge) for s in range(problem.min_s, 7) for ridge in (0.1, 1.0)]

        def path(self, problem, grid):
            return (guide.Truncated(ridge).solve(replace(problem, s=s)) for s, ridge in grid)

    check_solver(Pairs)
