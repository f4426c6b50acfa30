"""`sparsegev apply`: a saved model on new samples."""

import json
from pathlib import Path
from typing import Any

import click

from sparsegev.cli.inputs import PATH, only_given, reading_flags, sources
from sparsegev.errors import InputError

NO_TRUTH = "--report compares the predictions with the truth: give --response, or --time and --event."


@click.command("apply")
@click.argument("model_file", metavar="MODEL", type=click.Path(exists=True, path_type=Path))
@click.argument("data", type=PATH)
@click.option("--out", type=PATH, metavar="FILE", help="Write the CSV here, and not to the terminal.")
@click.option("--report", type=PATH, metavar="FILE", help="Write an HTML report. It needs the response.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--rescale", is_flag=True, help="Standardise each variable by this cohort's own mean and spread."
)
@click.option("--check/--no-check", default=True, help="Refuse samples that are plainly on another scale.")
@click.option(
    "--response",
    multiple=True,
    metavar="COLUMN",
    help="The true response, to measure the predictions against. Repeat it for several.",
)
@click.option("--time", metavar="COLUMN", help="The time of follow-up, to measure a risk score against.")
@click.option("--event", metavar="COLUMN", help="Whether the follow-up ended in the event (1) or not (0).")
@click.option("--weights", metavar="COLUMN", help="How much each sample counts in the measures.")
@click.option("--batch", metavar="COLUMN", help="A label, such as a patient, that the intervals resample by.")
@reading_flags
def command(
    model_file: Path,
    out: Path | None,
    report: Path | None,
    as_json: bool,
    rescale: bool,
    check: bool,
    **flags: Any,
) -> None:
    """Score and predict new samples with a saved model.

    MODEL is a model.json from `sparsegev fit --out`, or its folder. The model's variables are found in DATA by name,
    and other columns are ignored. The result is CSV, with a row for each sample.

    \b
      sparsegev apply result cohort.csv --out predictions.csv
      sparsegev apply result cohort.csv --response subtype --report validation.html
    """
    from sparsegev.cli import apply_job
    from sparsegev.model import Model
    from sparsegev.tables import table_text, write_table, write_text

    given = only_given(flags)
    model_file = model_file / "model.json" if model_file.is_dir() else model_file
    inputs = [file for source in sources(given) if source for file in source.files()]
    _require_room({"--out": out, "--report": report}, [model_file, *inputs])
    if report and not given.keys() & {"response", "time", "labels"}:
        raise InputError(NO_TRUTH)
    model = Model.load(model_file)
    if report and model.predictor is None:
        raise InputError("--report measures predictions of a response, and this model makes none.")
    result = apply_job.run(model, given, rescale, check)
    if report and result.validation is None:
        raise InputError(NO_TRUTH)

    # The files come first, so that a closed pipe cannot cost the results.
    title = f"The model of {model.about.get('data', model_file.name)} on {given['data'].name}"
    page = result.page(title) if report else ""
    if out:
        write_table(result.table, out)
    if report:
        write_text(report, page)
    if as_json:
        click.echo(json.dumps(result.summary(), indent=2))
    elif not out:
        click.echo(table_text(result.table).encode(), nl=False)
    for line in (*result.notes, *result.performance(), *(f"Wrote {path}." for path in (out, report) if path)):
        click.echo(line, err=True)


def _require_room(outputs: dict[str, Path | None], inputs: list[Path]) -> None:
    """Refuse to write over an input, to write two things to one file, or to write where we cannot."""
    from sparsegev.tables import require_writable

    taken = {path.resolve(): f"the input {path}" for path in inputs}
    for flag, path in outputs.items():
        if path is not None:
            if path.resolve() in taken:
                raise InputError(f"{flag} would replace {taken[path.resolve()]}. Choose another file.")
            require_writable(path)
            taken[path.resolve()] = f"what {flag} writes"
