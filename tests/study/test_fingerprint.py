"""Any change to a plugin's code changes the keys of its tasks."""

import sys
from dataclasses import dataclass
from functools import partial

import pytest

from sparsegev import Solver
from sparsegev.study.fingerprint import code_version
from sparsegev.study.plan import make_plan

PLUGINS = """
from sparsegev import BasisMethod, Criterion, Solver
from sparsegev.scenarios import Spiked

def helper():
    {imports}
    return 1

class MySolver(Solver): pass
class MyMethod(BasisMethod): pass
class MyCriterion(Criterion): pass
class MyScenario(Spiked): pass
def metric(outcome): return helper()
def function(X, y, d): return helper()
"""
USES = {
    "solver": {"solvers": ["mine:MySolver"]},
    "method": {"solvers": [{"method": "mine:MyMethod"}]},
    "criterion": {"solvers": [{"tuning": "mine:MyCriterion"}]},
    "scenario": {"data": ["mine:MyScenario"]},
    "metric": {"metrics": ["mine:metric"]},
    "estimator": {"solvers": [{"estimator": "mine:function"}]},
}


@pytest.fixture
def state(config):
    def state(use):
        plan = make_plan(config(**use))
        return plan.cells[0][0].key, plan.context.metrics

    yield state
    for name in [name for name in sys.modules if name.partition(".")[0] == "mine"]:
        del sys.modules[name]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("kind", USES)
def test_a_helper_in_the_same_file_counts_and_a_comment_does_not(state, folder, kind):
    (folder / "mine.py").write_text(PLUGINS.format(imports=""))
    before = state(USES[kind])
    edit(folder / "mine.py", "return 1", "return 1  # A note.")
    assert state(USES[kind]) == before
    edit(folder / "mine.py", "return 1", "return 2")
    assert state(USES[kind]) != before


@pytest.mark.parametrize(
    ("plugin", "imports", "others"),
    [
        ("mine.py", "import beside", {"beside.py": "X = 1"}),
        ("mine.py", "from beside import X", {"beside.py": "import far", "far.py": "X = 1"}),
        ("mine.py", "from tools import deep", {"tools/deep.py": "X = 1"}),
        ("mine.py", "__import__('beside')", {"beside.py": "X = 1"}),
        ("mine.py", "open('fit.R')", {"fit.R": "X = 1"}),
        ("mine/__init__.py", "from .a.b import X", {"mine/a/b.py": "from .. import c", "mine/c.py": "X = 1"}),
    ],
)
def test_what_a_plugin_imports_counts_and_its_neighbours_do_not(state, folder, plugin, imports, others):
    for name, text in {plugin: PLUGINS.format(imports=imports), "unused.py": "X = 1", **others}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    before = state(USES["solver"])
    edit(folder / "unused.py", "X = 1", "X = 2")
    assert state(USES["solver"]) == before
    edit(folder / list(others)[-1], "X = 1", "X = 2")
    assert state(USES["solver"]) != before


def test_code_that_is_in_no_file():
    def from_notebook(constant):
        cell = {"__name__": "notebook", "Solver": Solver, "dataclass": dataclass}
        exec(f"def helper(): return {constant}", cell)
        exec("class Mine(Solver):\n    def solve(self, problem): return helper()", cell)
        return cell["Mine"]

    def closure(constant):
        return lambda outcome: constant

    for make in (from_notebook, closure, lambda constant: partial(round, ndigits=constant)):
        assert code_version(make(1)) == code_version(make(1)) != code_version(make(2))


def test_a_module_that_only_passes_a_plugin_on_counts(state, folder):
    (folder / "mine").mkdir()
    (folder / "mine/code.py").write_text(PLUGINS.format(imports=""))
    (folder / "mine/names.py").write_text("from .code import MySolver\nMySolver.max_d = 1")
    before = state({"solvers": ["mine.names:MySolver"]})
    edit(folder / "mine/names.py", "= 1", "= 2")
    assert state({"solvers": ["mine.names:MySolver"]}) != before
