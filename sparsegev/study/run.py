"""Run a study, or what is left of it."""

import platform
from collections.abc import Collection, Mapping
from contextlib import ExitStack, closing, suppress
from importlib.metadata import PackageNotFoundError, entry_points, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from sparsegev.core.checks import whole_number
from sparsegev.core.progress import track
from sparsegev.errors import InputError
from sparsegev.study import store
from sparsegev.study.executors import run_locally, run_on_cluster
from sparsegev.study.plan import make_plan
from sparsegev.study.table import results_table
from sparsegev.tables import write_table

Config = str | Path | Mapping[str, Any]
FEW = 64
"""With no more tasks than this, workers share even the solvers of one draw, so that none stands idle."""


def run_study(
    config: Config,
    out: str | Path | None = None,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    replicates: int | None = None,
    solvers: Collection[str] | None = None,
    report: bool = True,
) -> pd.DataFrame:
    """Run every solver on every draw of the data, and return a row for each task.

    Parameters
    ----------
    config : path or mapping
        A YAML file, or the same settings as a mapping.
    out : path, optional
        The folder that keeps each result as it finishes. Tasks that already have one there are not run again.
        Without it, nothing is kept.
    jobs : int
        The number of worker processes; -1 is one for each core.
    scheduler : str, optional
        The address of a Dask scheduler, to use in place of local workers.
    replicates : int, optional
        Run this many replicates, whatever the config says.
    solvers : collection of str, optional
        Run only the solvers with these labels. The table still has every result of the study that `out` holds.
    report : bool
        Whether to write report.html, the figures and the summaries into `out`.

    Returns
    -------
    DataFrame
        As results.csv. `attrs["ran"]` counts the tasks that this call ran, and `attrs["notes"]` says how
        each file was read.

    Examples
    --------
    >>> from sparsegev import run_study
    >>> study = {"replicates": 2, "data": [{"scenario": "tang_c", "n": 500, "p": 20}], "solvers": ["splicing"]}
    >>> run_study(study)["status"].tolist()
    ['ok', 'ok']
    """
    if jobs != -1:
        whole_number("jobs", jobs, 1, why="or -1 for all the cores")
    if scheduler is not None and jobs != 1:
        raise InputError("Give jobs or a scheduler, not both: a cluster has its own workers.")
    plan = make_plan(config, replicates)
    wanted = replicates or plan.replicates, plan.labels([solvers] if isinstance(solvers, str) else solvers)
    manifest = plan.manifest() | {"versions": _versions()}

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()) if out is None else out)
        stack.enter_context(store.locked(folder))
        records = store.read_records(folder)
        store.write_manifest(folder, manifest)
        _, left = plan.count(records, *wanted)
        try:
            with store.journal(folder, records) as save:
                batches = plan.batches(dict(records), *wanted)
                if left <= FEW:
                    batches = ([task] for batch in batches for task in batch)
                work = (
                    run_on_cluster(batches, scheduler, save)
                    if scheduler
                    else run_locally(batches, jobs, save)
                )
                with closing(work):
                    for _ in track(work, left, plan.title) if left else ():
                        pass
        finally:
            table = results_table(manifest, records)
            write_table(table, folder / "results.csv")
        if report and out is not None:
            from sparsegev.report.study import write_report

            write_report(table, manifest, folder)
    table.attrs.update(ran=left, notes=manifest["notes"])
    return table


def count_tasks(
    config: Config,
    out: str | Path | None = None,
    replicates: int | None = None,
    solvers: Collection[str] | None = None,
) -> tuple[int, int]:
    """Check a study, and count its tasks and those that `out` has no result for. Nothing is written."""
    plan = make_plan(config, replicates)
    records = {} if out is None else store.read_records(Path(out))
    return plan.count(records, replicates or plan.replicates, plan.labels(solvers))


def _versions() -> dict[str, str]:
    """Those of Python, the numerical libraries and every plugin."""
    found = {point.dist.name: point.dist.version for point in entry_points(group="sparsegev") if point.dist}
    found["python"] = platform.python_version()
    for package in ("numpy", "scipy", "pandas", "numba", "cvxpy", "scikit-learn"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
