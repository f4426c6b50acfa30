"""`sparsegev fit`: from a file to named variables."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sparsegev.cli.inputs import PATH, only_given, reading_flags
from sparsegev.cli.options import parse_options


def or_auto(kind: Callable[[str], float]) -> Callable[[str], float | str]:
    """A flag's type: a number of this kind, or the word auto."""

    def convert(text: str) -> float | str:
        try:
            return text if text == "auto" else kind(text)
        except ValueError:
            raise ValueError(f"{text!r} is neither a {'whole ' * (kind is int)}number nor auto.") from None

    return convert


@click.command("fit")
@click.argument("data", type=PATH, required=False)
@click.option(
    "--response", metavar="COLUMN", help="The column to explain. For PCA and CCA it only colours plots."
)
@click.option("--example", metavar="SCENARIO", help="Use simulated data in place of a file, such as tang_b.")
@click.option("--config", type=PATH, metavar="FILE", help="Read settings from YAML. Flags override them.")
@click.option(
    "--out", type=PATH, metavar="DIR", help="Write report.html, model.json and tables. Implies --assess."
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--method", type=click.Choice(["sir", "lda", "pca", "cca", "save"]), help="[default: sir]")
@click.option("-d", "--n-components", type=or_auto(int), metavar="N", help="Directions. [default: auto]")
@click.option(
    "-s", "--sparsity", type=or_auto(int), metavar="N", help="Variables, or groups. [default: auto]"
)
@click.option("--solver", metavar="NAME", help="A name from `sparsegev solvers`. [default: splicing]")
@click.option("--option", "options", multiple=True, metavar="KEY=VALUE", help="A solver option. Repeatable.")
@click.option("--always-include", multiple=True, metavar="COLUMN", help="A variable to keep. Repeatable.")
@click.option("--groups", type=PATH, metavar="FILE", help="Columns variable and group; groups enter whole.")
@click.option(
    "--screen", type=int, metavar="N", help="Keep only the N most relevant variables, in each fold."
)
@click.option(
    "--response-type", type=click.Choice(["auto", "continuous", "categorical"]), help="How to read it."
)
@click.option("--basis", type=click.Choice(["auto", "slices", "splines"]), help="For a continuous response.")
@click.option("--n-slices", type=or_auto(int), metavar="N", help="Slices or splines. [default: auto]")
@click.option("--shrinkage", type=or_auto(float), metavar="TAU", help="Of the covariance. [default: auto]")
@click.option("--tuning", metavar="NAME", help="How s is chosen: criterion, cv, dcor. [default: auto]")
@click.option("--cv", type=int, metavar="K", help="Folds for tuning. [default: 5]")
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
def command(config: Path | None, as_json: bool, options: tuple[str, ...], **flags: Any) -> None:
    """Find the few variables of a table that matter.

    DATA is a CSV, TSV, Excel, Parquet, .npy, .npz or Matrix Market file with a row for each sample.

    \b
      sparsegev fit --example tang_b
      sparsegev fit genes.csv --response subtype
      sparsegev fit genes.csv --response subtype --stability 100 --out result
    """
    from sparsegev.cli import fit_job
    from sparsegev.report.summary import summary, warnings
    from sparsegev.report.terminal import describe

    given = only_given(flags | {"solver_options": parse_options(options) or None})
    if config is not None:
        given = fit_job.with_config(config, given)
    if out := given.get("out"):
        from sparsegev.report.fit import require_room, write_report

        require_room(out, [given[key] for key in fit_job.INPUTS if key in given])
    analysis = fit_job.run(given)
    record = {
        "given": json.loads(
            json.dumps({k: v for k, v in given.items() if k not in ("jobs", "out")}, default=str)
        )
    }
    if not as_json:
        click.echo(describe(analysis))
    if out:
        page = write_report(analysis, out, record)
        click.echo(f"\nWrote {page}, with model.json and the tables beside it.", err=as_json)
    if as_json:
        for warning in warnings(analysis):
            click.echo(warning, err=True)
        click.echo(json.dumps(summary(analysis) | record, indent=2))
