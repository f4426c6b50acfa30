"""The work of `sparsegev fit`: read, fit, and measure whatever was asked for."""

import json
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from sparsegev.analysis import Analysis
from sparsegev.analysis.refits import MAX_REFITS
from sparsegev.cli.inputs import read_second, sources
from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.core.registry import registry
from sparsegev.core.settings import Settings
from sparsegev.core.solving import make_solver
from sparsegev.errors import InputError, listing
from sparsegev.methods import method_class
from sparsegev.methods.base import Method
from sparsegev.methods.two_tables import side_by_side
from sparsegev.model.fitting import fit_model
from sparsegev.preparation import encode, table_names, whole_columns
from sparsegev.tables import Dataset, Source, read_dataset, read_groups

Given = dict[str, Any]
"""The flags that were typed and the keys of the YAML file, by the keys' names."""
LEAST = {"folds": 2, "repeats": 1, "stability": 0, "permutations": 0}


def run(given: Given) -> Analysis:
    """Do the job. Whatever can be refused without the data is refused before they are read."""
    if ("data" in given) == ("example" in given):
        raise InputError(
            "Give either a DATA file with --response COLUMN, or --example tang_b for simulated data. See --help."
        )
    for key, low in LEAST.items():
        whole_number(key, given.get(key, low), low, MAX_REFITS)
    if given.get("jobs", -1) != -1:
        whole_number("jobs", given["jobs"], 1, why="or -1 for every core")
    settings = _settings(given)
    method = method_class(settings.method)
    make_solver(settings.solver, settings.solver_options)

    data, labels = _simulated(given, settings) if "example" in given else _read(given, method)
    if "groups" in given:
        settings = replace(settings, groups=read_groups(given["groups"], table_names(data)))
    if isinstance(settings.priors, dict) and data.y is not None:
        settings = replace(settings, priors=_by_class(settings.priors, data.y))
    analysis = Analysis(data, fit_model(data, whole_columns(settings, data)), **labels)
    _measure(analysis, given, method)
    return analysis


def input_files(given: Given) -> list[Path]:
    """Every file that the job reads its data from."""
    files = [given["groups"]] if "groups" in given else []
    if "data" in given:
        files += [file for source in sources(given) if source for file in source.files()]
    return files


def unwritten_tables(given: Given) -> list[str]:
    """The tables that this job's report will not have."""
    unwritten = [] if given.get("permutations") else ["permutations"]
    if "time" not in given or given.get("assess") is False:
        unwritten.append("survival")
    if given.get("assess") is False:
        unwritten += ["assessment", "predictions"]
        if not given.get("stability"):
            unwritten.append("stability")
    return unwritten


def recorded(given: Given) -> dict[str, Any]:
    """What was given, as plain data, without what cannot change the results."""
    kept = {key: value for key, value in given.items() if key not in ("jobs", "out")}
    if len(kept.get("response", ())) == 1:
        kept["response"] = kept["response"][0]
    return json.loads(json.dumps(kept, default=str))


def _settings(given: Given) -> Settings:
    """The keys are named after the fields of `Settings`, but `response` is a column and `groups` a file."""
    chosen = {field.name: given[field.name] for field in fields(Settings) if field.name in given}
    chosen |= {"response": given.get("response_type", "auto"), "groups": None}
    if "example" in given:
        chosen.setdefault("method", registry().load("scenario", given["example"]).method)
    return Settings(**chosen)


def _by_class(priors: dict[Any, float], y: Any) -> dict[Any, float]:
    """Flags give classes as text, even those that were read as numbers."""
    classes = {str(label): label for label in np.unique(y).tolist()}
    return {classes.get(str(label), label): share for label, share in priors.items()}


def _measure(analysis: Analysis, given: Given, method: type[Method]) -> None:
    jobs, design = given.get("jobs", 1), {key: given[key] for key in ("folds", "repeats") if key in given}
    asked = given.get("assess", True if design else None)
    # A report needs a performance to show, and the training correlations of two tables mean little alone.
    if asked or (asked is None and ("out" in given or method.assessed_by == "correlation")):
        try:
            analysis.assess(**design, jobs=jobs)
        except InputError as error:
            if asked:
                raise
            analysis.notes.append(f"The fit could not be assessed. {error}")
    if given.get("stability"):
        analysis.measure_stability(given["stability"], jobs=jobs)
    if given.get("permutations"):
        analysis.permutation_test(given["permutations"], jobs=jobs)


def _read(given: Given, method: type[Method]) -> tuple[Data, dict[str, Any]]:
    """The samples, and what `Analysis` calls them."""
    source, other = sources(given)
    if other is None and method.n_tables == 2:
        raise InputError(f"{method.title} takes two tables: give the second with --second FILE.")
    if other is not None and method.n_tables == 1:
        raise InputError(f"{method.title} takes one table. To relate it to --second, use --method cca.")
    if method.needs_response and not source.responses and source.labels is None:
        raise InputError(f"Name the column of {source.file.name} to explain, with --response COLUMN.")
    first = read_dataset(source, raw=True)
    data = _data(first, given.get("predictors", ()))
    labels = {
        "source": source.file.name,
        "response": first.response or "y",
        "ids": first.ids,
        "notes": first.notes,
    }
    if other is not None:
        second = read_second(other, first, raw=True)
        data = side_by_side(data, _data(second, ()))
        labels |= {"source": f"{source.file.name} and {other.file.name}", "notes": first.notes + second.notes}
    return data, labels


def _data(dataset: Dataset, annotations: tuple[str, ...]) -> Data:
    data = Data.of(dataset.X, dataset.y, names=dataset.names, batches=dataset.batch, weights=dataset.weights)
    several = dataset.y is not None and dataset.y.ndim == 2
    data = replace(data, ids=dataset.ids, y_names=dataset.responses if several else None)
    return encode(
        data, dataset.levels, annotations=annotations, appended=dataset.appended, twins=dataset.twins
    )


def _simulated(given: Given, settings: Settings) -> tuple[Data, dict[str, Any]]:
    from sparsegev.scenarios import simulate

    reading = {field.name for field in fields(Source)} - {"response"}
    if stray := [key for key in given if key in reading or key.startswith("second")]:
        raise InputError(f"--example reads no file, so leave out {listing(sorted(stray))}.")
    drawn = simulate(given["example"], seed=settings.random_state)
    names = [f"x{j}" for j in range(drawn.X.shape[1])]
    truth = f"The true variables are {listing((names[j] for j in drawn.support), 12)}, and d = {drawn.basis.shape[1]}."
    data = replace(Data.of(drawn.X, drawn.y, names=names), split=drawn.split)
    return data, {"source": f"simulated data ({given['example']})", "notes": [truth]}
