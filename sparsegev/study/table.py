"""Join a manifest and its records into the tidy table of results."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sparsegev.errors import InputError
from sparsegev.report.study.missing import SEPARATOR
from sparsegev.study.store import MANIFEST, read_manifest, read_records
from sparsegev.study.tasks import Record, digest, task_key

COLUMNS = ("data", "solver", "replicate", "status", "reason", "converged", "selected")
"""Columns that no metric or setting may be named after."""
FITTED = ("penalty", "shrinkage", "basis", "n_slices", "criterion", "polished")
NOTES = ("details", "missing", "problem", "objective", "optimum")
PROVED = 1e-9
"""An objective within this share of its upper bound is the optimum."""

Row = dict[str, Any]


def column_of(metric: str) -> str:
    """The column of a metric: its name, without the module of a "module:function"."""
    return metric.rpartition(":")[2]


def read_results(folder: str | Path) -> pd.DataFrame:
    """The results of the study last run in a folder, so far as it got. It needs no plugins and no data files."""
    manifest = read_manifest(Path(folder))
    if manifest is None:
        raise InputError(f"{folder} holds no study: it has no {MANIFEST}.")
    return results_table(manifest, read_records(Path(folder)))


def results_table(manifest: Mapping[str, Any], records: Mapping[str, Record]) -> pd.DataFrame:
    """A row for each task that has run, in the order of the config.

    `attrs` lists the columns that are "parameters" of the data and those that are "metrics", and gives the column
    of each of the solvers' "swept" options and of each "fitted" value or note.
    """
    cells, metrics = manifest["cells"], list(map(column_of, manifest["metrics"]))
    # Where two things have one name, the later kind gets a prefix. A swept penalty is the fitted one, though.
    taken = {*COLUMNS, *metrics, "objective"}
    parameters = _columns([name for cell in cells for name in cell["parameters"]], taken, "data_")
    taken.update(parameters.values())
    fitted = _columns([*FITTED, *NOTES], taken - {"objective"}, "fitted_")
    swept = _columns(
        [name for cell in cells for name in cell.get("swept", ())], taken.union(NOTES), "solver_"
    )

    rows = []
    rivals: dict[tuple[str, int, str], list[tuple[Record, Row]]] = {}
    for cell in cells:
        given = {"data": cell["data"], "solver": cell["solver"]}
        given |= {parameters[name]: _scalar(value) for name, value in cell["parameters"].items()}
        for name, value in cell.get("swept", {}).items():
            if name not in FITTED or value not in ("auto", None):
                given[swept[name]] = _scalar(value)
        setting = digest(cell["data"], cell["parameters"])
        for replicate in range(cell.get("replicates", manifest["replicates"])):
            if (record := records.get(task_key(cell["key"], replicate))) is None:
                continue
            row = _row(record, manifest["metrics"], fitted) | given | {"replicate": replicate}
            rows.append(row)
            if "objective" in record:
                rivals.setdefault((setting, replicate, record["problem"]), []).append((record, row))
    for same_problem in rivals.values():
        _compare(same_problem, fitted)

    order = ["data", *parameters.values(), "solver", *swept.values(), *COLUMNS[2:4], *metrics, *COLUMNS[4:]]
    table = pd.DataFrame(rows, columns=list(dict.fromkeys([*order, *fitted.values()])))
    table = table.astype(dict.fromkeys([*metrics, "objective", fitted["optimum"]], float))
    table = table.astype(dict.fromkeys(["converged", fitted["polished"]], "boolean"))
    for name in {*parameters.values(), *swept.values(), fitted["n_slices"]}:
        if table[name].isna().any() and all(type(row.get(name)) in (int, type(None)) for row in rows):
            table[name] = table[name].astype("Int64")
    table.attrs = {
        "parameters": list(parameters.values()),
        "metrics": metrics,
        "swept": swept,
        "fitted": fitted,
    }
    return table


def _columns(names: list[str], taken: set[str], prefix: str) -> dict[str, str]:
    return {name: prefix + name if name in taken else name for name in names}


def _scalar(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return str(list(value))
    return str(value) if isinstance(value, dict) else value


def _row(record: Record, metrics: list[str], fitted: dict[str, str]) -> Row:
    values = record.get("metrics", {})
    row = {column_of(name): values.get(name) for name in metrics}
    row |= {name: record.get(name) for name in ("status", "reason", "converged")}
    row |= {fitted[name]: _scalar(value) for name, value in record.get("fitted", {}).items()}
    row["selected"] = "; ".join(record.get("selected", ()))
    row[fitted["details"]] = json.dumps(record["details"]) if record.get("details") else ""
    row[fitted["missing"]] = SEPARATOR.join(
        f"{', '.join(names)}: {why}" for why, names in _missing(record, metrics).items()
    )
    return row


def _missing(record: Record, metrics: list[str]) -> dict[str, list[str]]:
    """The metrics that have no value, under each reason."""
    reasons = record.get("missing", {})
    if record["status"] == "ok" and "objective" not in record:
        reasons = reasons | {"objective_gap": "An outside estimator has no M."}
    found: dict[str, list[str]] = {}
    for name in metrics:
        if name in reasons:
            found.setdefault(reasons[name], []).append(column_of(name))
    return found


def _compare(results: list[tuple[Record, Row]], fitted: dict[str, str]) -> None:
    """Fill in what comes of comparing the results that had one draw, M, Sigma and d."""
    optima = {
        record.get("given_size"): record["objective"]
        for record, _ in results
        if record.get("upper_bound") is not None
        and record["upper_bound"] - record["objective"] <= PROVED * abs(record["objective"])
    }
    for record, row in results:
        best = max(rival["objective"] for rival, _ in results if rival["size"] <= record["budget"])
        row.update(objective=record["objective"], objective_gap=best - record["objective"])
        if s := record.get("given_size"):
            row[fitted["problem"]], row[fitted["optimum"]] = f"{record['problem']} s={s}", optima.get(s)
