"""`sparsegev fit`: from a file to named variables."""

import json
from pathlib import Path
from typing import Any

import click

from sparsegev.cli.fit_values import NumberOrAuto, parse_priors
from sparsegev.cli.inputs import PATH, only_given, reading_flags
from sparsegev.cli.options import parse_options


@click.command("fit")
@click.argument("data", type=PATH, required=False)
@click.option(
    "--response",
    multiple=True,
    metavar="COLUMN",
    help="The column to explain. Repeat it for several. For PCA and CCA it only colours plots.",
)
@click.option("--time", metavar="COLUMN", help="The time of follow-up, for a censored response.")
@click.option("--event", metavar="COLUMN", help="Whether the follow-up ended in the event (1) or not (0).")
@click.option("--weights", metavar="COLUMN", help="How much each sample counts.")
@click.option(
    "--adjust-for",
    multiple=True,
    metavar="COLUMN",
    help="A covariate to take out before the search. Repeatable.",
)
@click.option(
    "--transform",
    type=click.Choice(["log", "logcpm", "clr", "rank"]),
    help="Transform the predictors, as counts usually need.",
)
@click.option("--example", metavar="SCENARIO", help="Use simulated data in place of a file, such as tang_b.")
@click.option("--config", type=PATH, metavar="FILE", help="Read settings from YAML. Flags override them.")
@click.option(
    "--out", type=PATH, metavar="DIR", help="Write report.html, model.json and tables. Implies --assess."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--method",
    metavar="NAME",
    help="sir, lda, pca, cca, save, phd, directional, a plugin's name or module:Class. [default: sir]",
)
@click.option("-d", "--n-components", type=NumberOrAuto(int), metavar="N", help="Directions. [default: auto]")
@click.option(
    "-s", "--sparsity", type=NumberOrAuto(int), metavar="N", help="Variables, or groups. [default: auto]"
)
@click.option("--solver", metavar="NAME", help="A name from `sparsegev solvers`. [default: splicing]")
@click.option(
    "--option", "solver_options", multiple=True, metavar="KEY=VALUE", help="A solver option. Repeatable."
)
@click.option("--always-include", multiple=True, metavar="COLUMN", help="A variable to keep. Repeatable.")
@click.option("--groups", type=PATH, metavar="FILE", help="Columns variable and group; groups enter whole.")
@click.option(
    "--screen", type=int, metavar="N", help="Keep only the N most relevant variables, in each fold."
)
@click.option(
    "--response-type", type=click.Choice(["auto", "continuous", "categorical"]), help="How to read it."
)
@click.option("--basis", type=click.Choice(["auto", "slices", "splines"]), help="For a continuous response.")
@click.option("--n-slices", type=NumberOrAuto(int), metavar="N", help="Slices or splines. [default: auto]")
@click.option(
    "--shrinkage", type=NumberOrAuto(float), metavar="TAU", help="Of the covariance. [default: auto]"
)
@click.option("--tuning", metavar="NAME", help="How s is chosen: criterion, cv, dcor. [default: auto]")
@click.option("--cv", type=int, metavar="K", help="Folds for tuning. [default: 5]")
@click.option(
    "--polish/--no-polish",
    default=None,
    help="Refine the directions by a model of the response. [default: auto]",
)
@click.option(
    "--priors",
    multiple=True,
    metavar="equal|CLASS=P",
    help="The classes' shares among new samples: equal, or one flag a class. [default: as in training]",
)
@click.option("--seed", "--random-state", "random_state", type=int, metavar="N", help="[default: 0]")
@click.option("--assess/--no-assess", default=None, help="Estimate performance by nested cross-validation.")
@click.option("--folds", type=int, metavar="K", help="Outer folds of the assessment. [default: 5]")
@click.option("--repeats", type=int, metavar="N", help="Repeats of the assessment. [default: 5]")
@click.option("--stability", type=int, metavar="N", help="Count selections over N subsamples, such as 100.")
@click.option(
    "--permutations", type=int, metavar="N", help="Test each direction with N permutations, such as 99."
)
@click.option(
    "--batch", metavar="COLUMN", help="Keep samples that share this label, such as a patient, together."
)
@click.option(
    "-j", "--jobs", type=int, metavar="N", help="Processes for the refits; -1 is every core. [default: 1]"
)
@reading_flags
def command(config: Path | None, as_json: bool, **flags: Any) -> None:
    """Find the few variables of a table that matter.

    DATA is a CSV, TSV, Excel, Parquet, .h5ad, .npy, .npz or Matrix Market file with a row for each sample,
    or a 10x folder.

    \b
      sparsegev fit --example tang_b
      sparsegev fit genes.csv --response subtype
      sparsegev fit genes.csv --response subtype --stability 100 --out result
      sparsegev fit counts.csv --time months --event died --adjust-for age --transform logcpm
    """
    from sparsegev.cli import fit_job
    from sparsegev.report.summary import summary, warnings
    from sparsegev.report.terminal import describe

    flags["solver_options"] = parse_options(flags["solver_options"]) or None
    flags["priors"] = parse_priors(flags["priors"])
    given = only_given(flags)
    if config is not None:
        from sparsegev.cli.fit_config import with_config

        given = with_config(config, command.params, given)
    if out := given.get("out"):
        from sparsegev.report.fit import require_room, write_report

        inputs = fit_job.input_files(given)
        require_room(out, [*inputs, config] if config else inputs, fit_job.unwritten_tables(given))
    analysis = fit_job.run(given)

    # The files come first, so that a closed pipe cannot cost the results.
    record = {"given": fit_job.recorded(given)}
    page = write_report(analysis, out, record) if out else None
    if as_json:
        for warning in warnings(analysis):
            click.echo(warning, err=True)
        click.echo(json.dumps(summary(analysis) | record, indent=2))
    else:
        click.echo(describe(analysis))
    if page:
        click.echo(f"\nWrote {page}, with model.json and the tables beside it.", err=as_json)
