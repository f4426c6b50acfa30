"""Methods as plugins: the hook, its wrappers, worker processes, the scaffold and the conformance suite."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from sparsegev import BasisMethod, InputError, MatrixMethod, SparseGEV, analyze, hookimpl, register
from sparsegev.cli import main
from sparsegev.core.registry import registry
from sparsegev.methods import method_class
from sparsegev.testing import check_method, run_method_checks

BUILT_IN = ["cca", "directional", "lda", "pca", "phd", "save", "sir"]


def linear():
    X = np.random.default_rng(0).standard_normal((200, 20))
    return X, X[:, 3] + X[:, 4] + 0.3 * X[:, 19] * X[:, 18]


def line_plugin():
    """A plugin whose classes no other process can import."""

    class Line(BasisMethod):
        def basis(self, y):
            return y

    class Plugin:
        @hookimpl
        def sparsegev_methods(self):
            return {"line": Line}

    return Plugin()


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_in_methods_conform(name):
    check_method(name)


class Sloppy(MatrixMethod):
    def matrix(self, Z, y):
        half = Z[: len(Z) // 2] * y[: len(Z) // 2, None]
        return np.outer(half.mean(axis=0), half.mean(axis=0))


class Random(BasisMethod):
    def basis(self, y):
        return np.random.default_rng().standard_normal((len(y), 2))


class Boastful(method_class("save")):
    supports_covariates, responses = True, ("numbers", "survival")


@pytest.mark.parametrize(
    ("method", "check"),
    [(Sloppy, "order"), (Random, "determinism"), (Boastful, "declaration"), (MatrixMethod, "declaration")],
)
def test_the_suite_finds_a_fault(method, check):
    assert next(result for result in run_method_checks(method) if result.name == check).status == "failed"


def test_the_listing_has_every_method_and_what_it_takes(site):
    register(line_plugin(), "notebook")
    methods = json.loads(CliRunner().invoke(main, ["methods", "--json"]).output)["methods"]
    methods = {method["name"]: method for method in methods}
    assert sorted(methods) == sorted([*BUILT_IN, "line"]) and methods["line"]["provider"] == "notebook"
    assert "censored" in methods["sir"]["responses"] and methods["cca"]["n_tables"] == 2
    assert "two tables" in CliRunner().invoke(main, ["methods"]).output


def test_a_method_in_a_loose_file_is_found_and_checked(site, tmp_path):
    source = "from sparsegev import BasisMethod\nclass Line(BasisMethod):\n    basis = lambda self, y: y"
    (tmp_path / "draft.py").write_text(source)
    assert SparseGEV("draft:Line").fit(*linear()).get_support(indices=True).tolist() == [3, 4]
    result = CliRunner().invoke(main, ["check", "draft:Line"])
    assert result.exit_code == 0 and "finds monotone links" in result.output


def test_wrappers_see_and_change_what_every_plugin_gives(site):
    class Alias:
        @hookimpl(wrapper=True)
        def sparsegev_methods(self):
            merged = {name: kind for provided in (yield) for name, kind in provided.items()}
            return [{"straight": merged.pop("line")}, merged]

    class Broken:
        @hookimpl(wrapper=True)
        def sparsegev_methods(self):
            yield
            raise RuntimeError("no licence")

    for plugin in (Alias(), line_plugin(), Broken()):
        register(plugin)
    assert method_class("straight").title == "Line" and method_class("sir").title == "SIR"
    assert registry().entries("method")["straight"][0].provider == "Alias"
    with pytest.raises(InputError, match=r"Unknown method 'line'.*Broken is broken"):
        method_class("line")


def test_registering_again_replaces_the_plugin(site):
    register(line_plugin())
    first = method_class("line")
    register(line_plugin())
    assert method_class("line") is not first


def test_a_snapshot_carries_a_plugin_to_a_fresh_process_and_the_next_one_clears_it(site):
    plain = registry().snapshot()
    register(line_plugin())
    code = (
        "import pickle, sys\nfrom sparsegev.core.registry import registry\n"
        "for snapshot in pickle.load(sys.stdin.buffer):\n"
        "    snapshot.install()\n    print('line' in registry().entries('method'))"
    )
    snapshots = pickle.dumps([registry().snapshot(), plain])
    output = subprocess.run([sys.executable, "-c", code], input=snapshots, capture_output=True, check=True)
    assert output.stdout.split() == [b"True", b"False"]


def test_a_class_given_in_place_of_a_name_reaches_two_jobs(site):
    analysis = analyze(*linear(), SparseGEV(line_plugin().sparsegev_methods()["line"], sparsity=2))
    assert analysis.assess(folds=2, repeats=1, jobs=2).summary.loc["r2", "mean"] > 0.8
