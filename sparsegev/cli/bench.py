"""`sparsegev bench`: compare solvers over a grid of data."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd


@click.command("bench")
@click.argument("config", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="The folder of the results.")
@click.option(
    "-j", "--jobs", type=int, default=1, show_default=True, help="Worker processes; -1 is one a core."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option("--replicates", type=click.IntRange(1), metavar="N", help="Run N replicates, not the config's.")
@click.option("--solver", "solvers", multiple=True, metavar="LABEL", help="Run only this solver. Repeatable.")
@click.option(
    "--rerun",
    multiple=True,
    metavar="LABEL",
    help="Run this solver again, even where it has results. Repeatable.",
)
@click.option("--dry-run", is_flag=True, help="Check the config and count the tasks.")
@click.option("--report/--no-report", default=True, help="Write report.html, the figures and the summaries.")
def command(
    config: Path,
    out: Path | None,
    jobs: int,
    scheduler: str | None,
    replicates: int | None,
    solvers: tuple[str, ...],
    rerun: tuple[str, ...],
    dry_run: bool,
    report: bool,
) -> None:
    """Compare solvers over a grid of data.

    CONFIG is the study's YAML file. Each result is saved as it finishes, and the same command resumes.
    """
    if out is None and not dry_run:
        raise click.UsageError("Give --out, the folder of the results.")
    from sparsegev.study.run import count_tasks, run_study

    if dry_run or out is None:
        total, left = count_tasks(config, out, replicates, solvers, rerun)
        click.echo(f"{total} tasks: {total - left} done, {left} to run.")
        return
    try:
        table = run_study(
            config,
            out,
            jobs=jobs,
            scheduler=scheduler,
            replicates=replicates,
            solvers=solvers,
            rerun=rerun,
            report=report,
        )
    except KeyboardInterrupt:
        click.echo("Interrupted. Finished tasks are saved, and the same command resumes.", err=True)
        raise SystemExit(130) from None

    for line in _summary(table):
        click.echo(line)
    click.echo(f"Wrote {out / 'results.csv'}" + (f" and {out / 'report.html'}." if report else "."))


def _summary(table: "pd.DataFrame") -> Iterator[str]:
    """How files were read, what ran, what failed, and why metrics that were asked for have no value."""
    for data, notes in table.attrs["notes"].items():
        yield f"{data}: {' '.join(notes)}"
    ran = f"Ran {table.attrs['ran']} tasks"
    if table.attrs["remeasured"]:
        ran += f", {table.attrs['remeasured']} of which lacked only metrics"
    failed = int((table["status"] != "ok").sum())
    yield f"{ran}. The study has {len(table) - failed} results and {failed} failures."
    trouble = table[table["reason"] != ""].groupby(["solver", "status"], sort=False)["reason"]
    for (solver, status), reasons in trouble:
        yield f"  {solver}, {len(reasons)} x {status}: {reasons.iloc[0]}"
    if table.attrs["named_metrics"]:
        from sparsegev.report.study.missing import missing_metrics

        for row in missing_metrics(table).itertuples():
            yield f"  No {row.metrics} in {row.tasks} tasks ({row.data}): {row.reason}"
