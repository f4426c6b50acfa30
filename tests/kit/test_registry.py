import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from sparsegev import InputError, PluginError, make_solver, simulate
from sparsegev.cli import main
from sparsegev.core.registry import registry

SOLVER = """
from sparsegev import Solver, solve

class Mine(Solver):
    def solve(self, problem):
        return solve(problem)
"""
BROKEN = {
    "import": ("import no_such_module", "no_such_module"),
    "syntax": ("def f(:", "SyntaxError"),
    "exit": ("raise SystemExit('no licence')", "no licence"),
    "unmarked": ("def sparsegev_solvers(): return {}", "hookimpl"),
    "misspelt": (
        "import sparsegev\n@sparsegev.hookimpl\ndef sparsegev_solver(): return {}",
        "sparsegev_solver",
    ),
    "raises": ("import sparsegev\n@sparsegev.hookimpl\ndef sparsegev_solvers(): 1 / 0", "ZeroDivisionError"),
    "list": ("import sparsegev\n@sparsegev.hookimpl\ndef sparsegev_solvers(): return [int]", "TypeError"),
    "keys": (
        "import sparsegev\n@sparsegev.hookimpl\ndef sparsegev_solvers(): return {1: int}",
        "must be text",
    ),
}


def providing(mapping, hook="solvers"):
    return f"import sparsegev\n@sparsegev.hookimpl\ndef sparsegev_{hook}(): return {mapping!r}"


def listing(*flags):
    result = CliRunner().invoke(main, ["solvers", *flags])
    assert result.exit_code == 0, result.output
    return result.output


def test_listing_shows_provider_options_abilities_and_limits(site):
    site("extra", SOLVER + providing({"mine": "extra:Mine"}))
    solvers = {solver["name"]: solver for solver in json.loads(listing("--json"))["solvers"]}
    assert solvers["mine"]["provider"].startswith("extra")
    assert solvers["splicing"]["options"]["rule"] == {"default": "exact", "choices": ["exact", "paper"]}
    assert solvers["ridge"]["penalized"] and not solvers["exact"]["supports_groups"]
    assert all(words in listing() for words in ("k_best=1", "p <= 1000", "always_include", "extra"))


def test_listing_imports_no_heavy_library():
    code = (
        "import sys; from sparsegev.cli import main; main(['solvers'], standalone_mode=False);"
        "print({'cvxpy', 'sklearn', 'numba', 'pydantic'} & set(sys.modules))"
    )
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "natural_ssir" in output and "failed to load" not in output
    assert output.endswith("set()\n")


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_plugin_is_named_and_stops_no_other(site, fault):
    source, cause = BROKEN[fault]
    site("faulty", source)
    site("healthy", SOLVER + providing({"mine": "healthy:Mine"}))
    assert type(make_solver("mine")).__name__ == "Mine"
    (problem,) = json.loads(listing("--json"))["problems"]
    assert "faulty" in problem and cause in problem
    with pytest.raises(InputError, match="faulty"):
        make_solver("theirs")


def test_a_solver_is_imported_only_when_chosen(site):
    site("lazy", providing({"gone": "no_such_module:Gone", "odd": "math:pi"}))
    make_solver("splicing")
    with pytest.raises(PluginError, match=r"lazy.*no_such_module"):
        make_solver("gone")
    assert "'gone' from lazy" in listing() and "'odd' is not a subclass" in listing()


@pytest.mark.parametrize(("kind", "name"), [("solver", "ridge"), ("metric", "tpr")])
def test_a_clash_names_both_providers(site, kind, name):
    site("rival", providing({name: "rival:Any"}, f"{kind}s"))
    with pytest.raises(PluginError) as raised:
        registry().load(kind, name)
    assert "rival" in str(raised.value) and "sparsegev" in str(raised.value)
    assert str(raised.value) in listing()
    make_solver("splicing")


def test_the_script_finds_a_module_in_the_current_folder(site, script, tmp_path):
    (tmp_path / "helper.py").write_text(SOLVER)
    (tmp_path / "draft.py").write_text("from helper import Mine")
    result = script("check", "draft:Mine")
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_yaml_folder_comes_before_the_current_one(site, tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "draft.py").write_text(SOLVER)
    (tmp_path / "draft.py").write_text("1 / 0")
    registry().look_in("study")
    make_solver("draft:Mine")
    assert sys.path[-1] == str(tmp_path / "study")
    registry().look_in(".")
    with pytest.raises(PluginError, match="hidden by another module"):
        make_solver("draft:Mine")


def test_a_folder_hides_nothing_and_joins_the_path_only_when_needed(site, tmp_path):
    (tmp_path / "json.py").write_text("1 / 0")
    before = list(sys.path)
    make_solver("sparsegev_solvers.splicing:Splicing")
    with pytest.raises(PluginError, match="hidden by another module json"):
        make_solver("json:Mine")
    with pytest.raises(PluginError, match="not installed, nor in"):
        make_solver("absent:Mine")
    assert sys.path == before


@pytest.mark.parametrize("name", ["draft.py:Mine", "../draft:Mine", ":Mine", "draft:", "a:b:c"])
def test_malformed_names(name):
    with pytest.raises(InputError, match="module:Class"):
        make_solver(name)


def test_a_name_cannot_have_any_function_called():
    with pytest.raises(PluginError, match=r"not a subclass of sparsegev\.Scenario"):
        simulate("builtins:dict", n=3)
