"""Join a manifest and its records into the tidy table of results."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sparsegev.errors import InputError
from sparsegev.study.store import MANIFEST, read_manifest, read_records
from sparsegev.study.tasks import Record, digest, task_key

COLUMNS = ("data", "solver", "replicate", "status", "reason", "converged", "selected")
"""The columns that are neither a setting of the data nor a metric."""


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

    `attrs` lists the columns that are "parameters" of the data, and those that are "metrics".
    """
    metrics = list(map(column_of, manifest["metrics"]))
    taken = {*COLUMNS, *metrics}
    parameters: dict[str, None] = {}
    rows = []
    draws: dict[tuple[str, int, str], list[tuple[Record, dict[str, Any]]]] = {}
    for cell in manifest["cells"]:
        shared = {
            f"data_{name}" if name in taken else name: str(list(v)) if isinstance(v, list | tuple) else v
            for name, v in cell["parameters"].items()
        }
        parameters |= dict.fromkeys(shared)
        shared |= {"data": cell["data"], "solver": cell["solver"]}
        setting = digest(cell["data"], cell["parameters"])
        for replicate in range(manifest["replicates"]):
            if (record := records.get(task_key(cell["key"], replicate))) is None:
                continue
            values = record.get("metrics", {})
            row = dict(zip(metrics, map(values.get, manifest["metrics"]), strict=True)) | shared
            row |= {name: record.get(name) for name in COLUMNS[3:]}
            row.update(replicate=replicate, selected="; ".join(record.get("selected", ())))
            rows.append(row)
            if record["status"] == "ok":
                draws.setdefault((setting, replicate, record["problem"]), []).append((record, row))
    for rivals in draws.values():
        for record, row in rivals:
            best = max(rival["objective"] for rival, _ in rivals if rival["size"] <= record["budget"])
            row["objective_gap"] = best - record["objective"]

    columns = ["data", *parameters, *COLUMNS[1:4], *metrics, *COLUMNS[4:]]
    table = pd.DataFrame(rows, columns=columns).astype(
        dict.fromkeys(metrics, float) | {"converged": "boolean"}
    )
    for name in parameters:
        if all(type(row.get(name, 0)) is int for row in rows) and table[name].isna().any():
            table[name] = table[name].astype("Int64")
    table.attrs = {"parameters": list(parameters), "metrics": metrics}
    return table
