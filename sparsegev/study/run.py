"""Run a study, or what is left of it."""

import platform
from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack, closing, suppress
from importlib.metadata import PackageNotFoundError, entry_points, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from joblib import effective_n_jobs

from sparsegev.core.checks import whole_number
from sparsegev.core.progress import track
from sparsegev.errors import InputError
from sparsegev.study import store
from sparsegev.study.executors import Batch, run_locally, run_on_cluster
from sparsegev.study.plan import Draws, Plan, keys_of, make_plan
from sparsegev.study.store import TABLE
from sparsegev.study.table import results_table
from sparsegev.study.tasks import Emit, Record, Task, as_json, task_key
from sparsegev.tables import write_table

Config = str | Path | Mapping[str, Any]
Labels = str | Collection[str] | None
FEW = 64
"""With no more tasks than this, workers share even the solvers of one draw, so that none stands idle."""
REPORT = ("report.html", "summary.csv", "summary.tex", "paired.csv", "ranks.csv")


def run_study(
    config: Config,
    out: str | Path | None = None,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    replicates: int | None = None,
    solvers: Labels = None,
    rerun: Labels = None,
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
    rerun : collection of str, optional
        Run the solvers with these labels again, even where `out` has their results.
    report : bool
        Whether to write report.html, the figures and the summaries into `out`.

    Returns
    -------
    DataFrame
        As results.csv. `attrs["ran"]` counts the tasks that this call ran, `attrs["remeasured"]` those of them
        that had stored directions and lacked only metrics, and `attrs["notes"]` says how each file was read.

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
    wanted, again = _wanted(plan, replicates, solvers, rerun)
    manifest = as_json(plan.manifest() | {"versions": _versions()})
    report = report and out is not None

    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()) if out is None else out)
        outputs = store.output_folder(folder)
        outputs.require_room([TABLE, *REPORT, *store.reported_figures(folder)] if report else [TABLE])
        stack.enter_context(store.locked(folder))
        records = store.read_records(folder)
        if outputs.unrecorded:  # list the outputs of format 1, before its manifest is replaced
            with outputs.writing(keep=outputs.unrecorded):
                pass
        store.keep_earlier_release(folder)
        store.write_manifest(folder, manifest)
        try:
            with store.journal(folder, records) as save:
                # Written down first, so that an interrupted rerun resumes and does not fall back on old results.
                for key in again.intersection(records):
                    save({"key": key, "status": store.DISCARDED})
                draws = plan.unfinished(wanted, records)
                earlier = _with_directions(folder, records, draws)
                ran = _run(plan, draws, earlier, save, scheduler or effective_n_jobs(jobs))
        finally:
            table = results_table(manifest, records)
            figures = [f"figures/{path.name}" for path in folder.glob("figures/*")]
            with outputs.writing(keep=[*REPORT, *figures]) as stage:
                write_table(table, stage / TABLE)
        if report:
            from sparsegev.report.study.page import write_report

            with outputs.writing(keep=[TABLE]) as stage:
                write_report(table, manifest, stage)
    table.attrs.update(ran=ran, remeasured=len(earlier), notes=manifest["notes"])
    table.attrs["named_metrics"] = plan.study.metrics is not None
    return table


def count_tasks(
    config: Config,
    out: str | Path | None = None,
    replicates: int | None = None,
    solvers: Labels = None,
    rerun: Labels = None,
) -> tuple[int, int]:
    """Check a study, and count its tasks and those that would run in `out`. Nothing is written."""
    plan = make_plan(config, replicates)
    wanted, again = _wanted(plan, replicates, solvers, rerun)
    stored = {} if out is None else store.read_records(Path(out))
    left = plan.unfinished(wanted, {key: record for key, record in stored.items() if key not in again})
    return len(list(keys_of(wanted))), len(list(keys_of(left)))


def _wanted(plan: Plan, replicates: int | None, solvers: Labels, rerun: Labels) -> tuple[Draws, set[str]]:
    """The tasks that were asked for, and the keys of those among them that must run again."""
    only, again = ([labels] if isinstance(labels, str) else list(labels or ()) for labels in (solvers, rerun))
    wanted = plan.draws(replicates, only and only + again)
    return wanted, set(keys_of(plan.draws(replicates, again))) if again else set()


def _with_directions(folder: Path, records: Mapping[str, Record], draws: Draws) -> dict[str, Record]:
    """The records, with their stored directions, of those of these tasks that need no new fit."""
    fitted = {key for key in keys_of(draws) if key in records and records[key]["status"] == "ok"}
    stored = store.read_directions(folder, fitted)
    return {key: records[key] | {"directions": parts} for key, parts in stored.items()}


def _run(plan: Plan, draws: Draws, earlier: Mapping[str, Record], save: Emit, where: str | int) -> int:
    """Run these tasks, at a scheduler's address or in a number of local workers, and count them."""
    count = sum(len(cells) for _, cells in draws)
    batches: Iterable[Batch] = (
        [Task(cell, replicate, plan.context, earlier.get(task_key(cell.key, replicate))) for cell in cells]
        for replicate, cells in draws
    )
    if count <= FEW:
        batches = [[task] for batch in batches for task in batch]
    work = (
        run_on_cluster(batches, where, save) if isinstance(where, str) else run_locally(batches, where, save)
    )
    with closing(work):
        return sum(1 for _ in track(work, count, plan.title)) if count else 0


def _versions() -> dict[str, str]:
    """Those of Python, the numerical libraries and every plugin."""
    found = {point.dist.name: point.dist.version for point in entry_points(group="sparsegev") if point.dist}
    found["python"] = platform.python_version()
    for package in ("numpy", "scipy", "pandas", "numba", "cvxpy", "scikit-learn"):
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
