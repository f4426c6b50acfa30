from pathlib import Path

import pytest

from sparsegev import InputError
from sparsegev.study.plan import make_plan
from sparsegev.study.run import count_tasks

EXAMPLES = Path(__file__).parents[2] / "examples"
TANG = {"scenario": "tang_a"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"replicate": 3}, r"line \d+.*Did you mean 'replicates'"),
        ({"replicates": 0}, "greater than or equal to 1"),
        ({"solvers": ["splicng"]}, r"line \d+, solvers\[0\].*Did you mean 'splicing'"),
        ({"solvers": [{"sparsty": 3}]}, "Did you mean 'sparsity'"),
        ({"solvers": [{"options": {"rul": "paper"}}]}, "Did you mean 'rule'"),
        ({"solvers": [{"options": {"rule": "papr"}}]}, "Did you mean 'paper'"),
        ({"solvers": [{"tuning": "dcorr"}]}, "Did you mean 'dcor'"),
        ({"solvers": [{"sparsity": [3, 0]}]}, r"solvers\[0\].*sparsity"),
        ({"solvers": ["splicing", {"sparsity": 3}]}, "Give one a label"),
        ({"solvers": ["__main__:Mine"]}, "Move it to a module"),
        ({"metrics": ["exact_recover"]}, "Did you mean 'exact_recovery'"),
        ({"data": [{"scenario": "tanga"}]}, r"line \d+, data\[0\].*Unknown scenario"),
        ({"data": [{"scenaro": "tang_a"}]}, "Did you mean 'scenario'"),
        ({"data": [{"n": 5}]}, "Give a scenario or a file"),
        ({"data": [TANG | {"rh": 0.5}]}, "Did you mean 'rho'"),
        ({"data": [TANG, TANG | {"rho": [0.5, 2]}]}, r"data\[1\].*rho must be inside"),
        ({"data": [TANG | {"n": []}]}, "n is an empty list"),
        ({"data": [TANG | {"n": 10**6, "p": 10**6}]}, "past the limit"),
        ({"data": [{"file": "absent.csv", "response": "y"}]}, "no file .*absent.csv"),
        ({"data": [{"file": "${NO_SUCH_NAME}/x.csv"}]}, "environment variable NO_SUCH_NAME"),
        ({"data": [{"scenario": ["tang_a", "spiked"], "rho": 0.5}]}, "key of spiked: 'rho'"),
        ({"data": [{"file": "a.csv", "folds": 5, "holdout": 0.5}]}, "holdout or folds"),
        ({"solvers": [{"method": "sirr"}]}, "Did you mean 'sir'"),
        ({"solvers": [{"estimator": "LassoCV"}]}, "module:name"),
        ({"solvers": [{"estimator": "unruly:Unruly"}]}, "not a scikit-learn estimator"),
        ({"solvers": [{"estimator": "shutil:copyfile"}]}, "parameters begin X, y, d"),
        ({"solvers": [{"estimator": "unruly:marginal", "options": {"kep": 3}}]}, "Did you mean 'keep'"),
        ({"solvers": [{"estimator": "unruly:marginal", "sparsity": 3}]}, "no effect on an estimator"),
        ({"solvers": [{"estimator": "unruly:marginal", "name": "ridge"}]}, "not both"),
        ({"replicates": 10**9}, "2,000,000,000 tasks"),
        ({"data": [TANG | {key: [*range(10, 1010)] for key in ("n", "p", "noise")}]}, "2,000,000,000 tasks"),
    ],
)
def test_a_bad_study_is_refused_before_any_work(config, change, message):
    with pytest.raises(InputError, match=message):
        make_plan(config(**change))


def test_lists_make_grids_but_for_settings_that_take_lists(config):
    solvers = [{"sparsity": [3, 4], "always_include": [0, 1], "options": {"rule": ["exact"]}}]
    data = [{"scenario": "unruly:Wandering", "n": [50, 60], "weights": [[1], [1, 2]]}]
    plan = make_plan(config(data=data, solvers=solvers))
    assert len(plan.cells) == 4
    assert [cell.solver.label for cell in plan.cells[0]] == [
        f"splicing sparsity={s} rule=exact" for s in (3, 4)
    ]
    assert plan.cells[0][0].settings["always_include"] == [0, 1]


def test_a_solver_overrides_the_settings_of_the_data(config):
    plan = make_plan(
        config(data=[TANG | {"screen": 50, "cv": 3}], solvers=[{"solver": "splicing", "screen": 20}])
    )
    assert (plan.cells[0][0].settings["screen"], plan.cells[0][0].settings["cv"]) == (20, 3)


def test_repeated_data_run_once(config):
    assert count_tasks(config(data=[TANG | {"n": [100, 200]}, TANG | {"n": 100}])) == (4, 4)


def test_a_list_of_scenarios_and_of_folds(config):
    plan = make_plan(config(data=[{"scenario": ["tang_a", "tang_c"], "n": [50, 60], "cv": [3, 4]}]))
    assert [(cell.data.label, cell.settings["cv"]) for [cell] in plan.cells] == [
        (name, cv) for name in ("tang_a", "tang_c") for _ in (50, 60) for cv in (3, 4)
    ]


@pytest.mark.parametrize("name", ["tang-main", "tang-time", "tang-wide", "mohammed"])
def test_the_papers_configs_are_valid(name):
    total, left = count_tasks(EXAMPLES / f"{name}.yaml")
    assert total == left > 0


def test_the_lymphoma_config_is_valid(real_data):
    assert real_data("lymphoma").exists() and count_tasks(EXAMPLES / "tang-lymphoma.yaml")[0] > 0


def test_the_config_of_competitors_is_valid():
    pytest.importorskip("abess")
    assert count_tasks(EXAMPLES / "competitors.yaml") == (600, 600)
