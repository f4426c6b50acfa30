"""`sparsegev apply`: a saved model on new samples."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sparsegev.cli.inputs import PATH, only_given, read_second, reading_flags, sources
from sparsegev.errors import InputError, listing

if TYPE_CHECKING:
    import pandas as pd

    from sparsegev.model.model import Model, Projection
    from sparsegev.tables import Dataset


@click.command("apply")
@click.argument("model_file", metavar="MODEL", type=click.Path(exists=True, path_type=Path))
@click.argument("data", type=PATH)
@click.option("--out", type=PATH, metavar="FILE", help="Write the CSV here, and not to the terminal.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--response", metavar="COLUMN", help="The true response, to measure the predictions against.")
@reading_flags
def command(model_file: Path, out: Path | None, as_json: bool, **flags: Any) -> None:
    """Score and predict new samples with a saved model.

    MODEL is a model.json from `sparsegev fit --out`, or its folder. The model's variables are found in DATA by name,
    and other columns are ignored. The result is CSV, with a row for each sample.
    """
    from sparsegev.model import Model
    from sparsegev.report.summary import NO_SIGNAL, measure_name
    from sparsegev.tables import read_dataset, table_text, write_table

    given = only_given(flags)
    model_file = model_file / "model.json" if model_file.is_dir() else model_file
    if out and out.resolve() in {
        path.resolve() for path in (model_file, *given.values()) if isinstance(path, Path)
    }:
        raise InputError(f"--out would replace the input {out}. Choose another file.")
    model, (source, other) = Model.load(model_file), sources(given)
    if other is not None and len(model.tables) < 2:
        raise InputError(f"Only CCA takes a second table, and this model is {model.method.upper()}.")
    datasets = [read_dataset(source, model.tables[0].names)]
    if other is not None:
        datasets.append(read_second(other, datasets[0], model.tables[1].names))

    first, notes = datasets[0], [note for dataset in datasets for note in dataset.notes]
    table = model.apply(*map(_frame, datasets, model.tables))
    table.insert(0, "sample", table.index + 1 if first.ids is None else first.ids)
    if first.y is not None:
        table.insert(1, "observed", first.y)
    measures = _measures(model, table)
    notes += [f"When this model was fitted: {NO_SIGNAL}"] * (model.signal is False)

    if out:
        write_table(table, out)
    if as_json:
        result = {
            "samples": table.to_dict("records"),
            "measures": measures,
            "signal": model.signal,
            "notes": notes,
        }
        click.echo(json.dumps(result, indent=2))
    elif not out:
        click.echo(table_text(table).encode(), nl=False)
    if measures:
        figures = ", ".join(f"{measure_name(name)} {value:.3f}" for name, value in measures.items())
        notes.append(
            f"On these {len(table):,} samples: {figures}. These flatter if the model was fitted on any of them."
        )
    for note in notes + [f"Wrote {out}."] * bool(out):
        click.echo(note, err=True)


def _frame(dataset: "Dataset", projection: "Projection") -> "pd.DataFrame":
    import numpy as np
    import pandas as pd

    from sparsegev.linalg.arrays import take_columns

    if dataset.unnamed is not None:
        projection.require_width(dataset.unnamed)
    return pd.DataFrame(take_columns(dataset.X, np.arange(len(dataset.names))), columns=dataset.names)


def _measures(model: "Model", table: "pd.DataFrame") -> dict[str, float]:
    """How the predictions compare with the observed response, or one table's scores with the other's."""
    import numpy as np

    from sparsegev.model.measures import held_out_scores
    from sparsegev.model.predictors import Classifier

    scores, measures = table.filter(regex="^score_"), {}
    if "second_score_1" in table and len(table) > 2:
        with np.errstate(invalid="ignore", divide="ignore"):
            measures = {
                f"correlation_{k}": table[name].corr(table[f"second_{name}"])
                for k, name in enumerate(scores, 1)
            }
    elif model.predictor is not None and "observed" in table:
        y = table["observed"].to_numpy()
        if isinstance(model.predictor, Classifier):
            classes = model.predictor.classes
            # A cohort that happens to lack a text label has its other labels read as numbers.
            y = y.astype(str) if classes.dtype.kind == "U" else y
            if strangers := set(y.tolist()).difference(classes.tolist()):
                raise InputError(
                    f"The response has classes that the model does not know: {listing(sorted(strangers))}. "
                    f"It knows {listing(classes)}. Recode them, or leave out the response."
                )
        elif y.dtype.kind not in "fiub":
            raise InputError(f"The model predicts a number, and the response has text such as {y[0]!r}.")
        measures = held_out_scores(model.predictor, scores.to_numpy(), y)
    return {name: float(value) for name, value in measures.items() if np.isfinite(value)}
