"""`sparsegev bench`: compare solvers over a grid of data."""

from pathlib import Path

import click


@click.command("bench")
@click.argument("config", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="The folder of the results.")
@click.option(
    "-j", "--jobs", type=int, default=1, show_default=True, help="Worker processes; -1 is one a core."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option("--replicates", type=click.IntRange(1), metavar="N", help="Run N replicates, not the config's.")
@click.option("--solver", "solvers", multiple=True, metavar="LABEL", help="Run only this solver. Repeatable.")
@click.option("--dry-run", is_flag=True, help="Check the config and count the tasks.")
@click.option("--report/--no-report", default=True, help="Write report.html, the figures and the summaries.")
def command(
    config: Path,
    out: Path | None,
    jobs: int,
    scheduler: str | None,
    replicates: int | None,
    solvers: tuple[str, ...],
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
        total, left = count_tasks(config, out, replicates, solvers)
        click.echo(f"{total} tasks: {total - left} done, {left} to run.")
        return
    try:
        table = run_study(
            config, out, jobs=jobs, scheduler=scheduler, replicates=replicates, solvers=solvers, report=report
        )
    except KeyboardInterrupt:
        click.echo("Interrupted. Finished tasks are saved, and the same command resumes.", err=True)
        raise SystemExit(130) from None

    for data, notes in table.attrs["notes"].items():
        click.echo(f"{data}: {' '.join(notes)}")
    failed = int((table["status"] != "ok").sum())
    click.echo(
        f"Ran {table.attrs['ran']} tasks. The study has {len(table) - failed} results and {failed} failures."
    )
    trouble = table[table["reason"] != ""].groupby(["solver", "status"], sort=False)["reason"]
    for (solver, status), reasons in trouble:
        click.echo(f"  {solver}, {len(reasons)} x {status}: {reasons.iloc[0]}")
    click.echo(f"Wrote {out / 'results.csv'}" + (f" and {out / 'report.html'}." if report else "."))
