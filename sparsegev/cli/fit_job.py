"""What `sparsegev fit` is asked to do, from flags and YAML, and the doing of it."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from sparsegev.analysis import Analysis
from sparsegev.analysis.refits import MAX_REFITS
from sparsegev.cli.inputs import read_second, sources
from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.core.registry import registry
from sparsegev.core.settings import Auto, BasisKind, ResponseKind, Settings
from sparsegev.core.solving import DEFAULT_SOLVER, make_solver
from sparsegev.errors import InputError, listing
from sparsegev.methods.cca import two_tables
from sparsegev.model.fitting import fit_model
from sparsegev.tables import read_dataset, read_groups

ALIASES = {"d": "n_components", "s": "sparsity", "seed": "random_state"}
INPUTS = ("data", "labels", "names", "groups", "second")
Name = str | int


@dataclass
class Config:
    """The keys of fit's YAML file. Each has the meaning of its flag."""

    data: Path | None = None
    example: str | None = None
    response: Name | None = None
    labels: Path | None = None
    transpose: bool | None = None
    id_column: Name | None = None
    exclude: list[Name] | Name | None = None
    batch: Name | None = None
    names: Path | None = None
    sheet: Name | None = None
    decimal: Literal[".", ","] | None = None
    second: Path | None = None
    second_transpose: bool | None = None
    second_id_column: Name | None = None
    second_exclude: list[Name] | Name | None = None
    method: str | None = None
    n_components: int | Auto | None = None
    d: int | Auto | None = None
    sparsity: int | Auto | None = None
    s: int | Auto | None = None
    solver: str | None = None
    solver_options: dict[str, Any] | None = None
    response_type: ResponseKind | None = None
    basis: BasisKind | None = None
    n_slices: int | Auto | None = None
    shrinkage: float | Auto | None = None
    tuning: str | None = None
    cv: int | None = None
    screen: int | None = None
    groups: Path | None = None
    always_include: list[Name] | Name | None = None
    random_state: int | None = None
    seed: int | None = None
    assess: bool | None = None
    folds: int | None = None
    repeats: int | None = None
    stability: int | None = None
    permutations: int | None = None
    jobs: int | None = None
    out: Path | None = None


def with_config(path: Path, flags: dict[str, Any]) -> dict[str, Any]:
    """The settings of a YAML file, whose paths are relative to it, overridden by these flags."""
    from sparsegev.core.config import load_config

    given = {key: value for key, value in vars(load_config(path, Config)).items() if value is not None}
    registry().look_in(path.parent)
    for alias, name in ALIASES.items():
        if alias in given and name in given:
            raise InputError(f"{path} has both {alias} and {name}, which mean the same. Keep one.")
        if alias in given:
            given[name] = given.pop(alias)
    for key, value in given.items():
        if isinstance(value, Path):
            given[key] = path.parent / value.expanduser()
        elif key in ("exclude", "second_exclude", "always_include"):
            given[key] = tuple(map(str, value if isinstance(value, list) else [value]))
        elif key in ("response", "id_column", "batch", "sheet", "second_id_column"):
            given[key] = str(value)

    if "data" in flags or "example" in flags:
        given = {key: value for key, value in given.items() if key not in ("data", "example")}
    # The file's options belong to the file's solver.
    solver = given.get("solver", DEFAULT_SOLVER)
    options = given.pop("solver_options", {})
    options = (options if flags.get("solver", solver) == solver else {}) | flags.get("solver_options", {})
    return given | flags | ({"solver_options": options} if options else {})


def run(given: dict[str, Any]) -> Analysis:
    """Read, fit, and measure whatever was asked for."""
    if ("data" in given) == ("example" in given):
        raise InputError(
            "Give either a DATA file with --response COLUMN, or --example tang_b for simulated data. See --help."
        )
    for key, low in (("folds", 2), ("repeats", 1), ("stability", 0), ("permutations", 0)):
        whole_number(key, given.get(key, low), low, MAX_REFITS)
    chosen = {field.name: given[field.name] for field in fields(Settings) if field.name in given}
    settings = Settings(**chosen | {"response": given.get("response_type", "auto")})
    make_solver(settings.solver, settings.solver_options)  # a misspelling is refused before a long read

    data, labels = _simulated(given, settings) if "example" in given else _read(given, settings.method)
    if "example" in given and "method" not in given:
        settings = replace(settings, method=registry().load("scenario", given["example"]).method)
    if "groups" in given:
        settings = replace(
            settings, groups=read_groups(given["groups"], [data.name(j) for j in range(data.p)])
        )
    analysis = Analysis(data, fit_model(data, settings), **labels)
    _measure(analysis, given)
    return analysis


def _measure(analysis: Analysis, given: dict[str, Any]) -> None:
    jobs, design = given.get("jobs", 1), {key: given[key] for key in ("folds", "repeats") if key in given}
    asked = given.get("assess", True if design else None)
    # A report needs a performance to show, and CCA's training correlations mean little alone.
    if asked or (asked is None and ("out" in given or analysis.fit.settings.method == "cca")):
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


def _read(given: dict[str, Any], method: str) -> tuple[Data, dict[str, Any]]:
    """The samples, and what `Analysis` calls them."""
    source, other = sources(given)
    if (method == "cca") != (other is not None):
        raise InputError("CCA, and only CCA, takes two tables: give both --method cca and --second FILE.")
    if method not in ("pca", "cca") and source.response is None and source.labels is None:
        raise InputError(f"Name the column of {source.file.name} to explain, with --response COLUMN.")
    first = read_dataset(source)
    data = Data.of(first.X, first.y, names=first.names, batches=first.batch)
    labels = {
        "source": source.file.name,
        "response": first.response or "y",
        "ids": first.ids,
        "notes": first.notes,
    }
    if other is not None:
        second = read_second(other, first)
        both = two_tables(first.X, second.X, x_names=first.names, y_names=second.names, batches=first.batch)
        data = replace(both, y=data.y)
        labels |= {"source": f"{source.file.name} and {other.file.name}", "notes": first.notes + second.notes}
    return data, labels


def _simulated(given: dict[str, Any], settings: Settings) -> tuple[Data, dict[str, Any]]:
    from sparsegev.scenarios import simulate

    if stray := given.keys() & {"labels", "transpose", "id_column", "exclude", "batch", "names", "second"}:
        raise InputError(f"--example reads no file, so leave out {listing(sorted(stray))}.")
    drawn = simulate(given["example"], seed=settings.random_state)
    names = [f"x{j}" for j in range(drawn.X.shape[1])]
    truth = f"The true variables are {listing((names[j] for j in drawn.support), 12)}, and d = {drawn.basis.shape[1]}."
    data = replace(Data.of(drawn.X, drawn.y, names=names), split=drawn.split)
    return data, {"source": f"simulated data ({given['example']})", "notes": [truth]}
