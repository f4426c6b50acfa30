"""The work of `sparsegev apply`: read a cohort, predict, and measure the predictions if the truth is known."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sparsegev.analysis import Performance, validate
from sparsegev.analysis.targets import observed_columns
from sparsegev.cli.inputs import read_second, sources
from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import Array
from sparsegev.model import Model
from sparsegev.model.predictors import Classifier, Links, Predictor, Risk
from sparsegev.model.projection import Projection
from sparsegev.report.summary import NO_SIGNAL, performance_summary, records
from sparsegev.report.terminal import describe_performance
from sparsegev.tables import Dataset, Source, read_dataset

RESCALED = (
    "Each variable was standardised by this cohort's own mean and spread. That assumes the same mix of samples "
    "as in training."
)
UNCHECKED = "This model does not hold the training ranges, so the cohort's scale was not checked."
NOISE = f"When this model was fitted: {NO_SIGNAL}"
FLATTER = "These flatter if the model was fitted on any of these samples."


@dataclass(frozen=True, eq=False)
class Result:
    """A model's answers for a cohort. `validation` is None if the cohort's response is not known."""

    table: pd.DataFrame
    validation: Performance | None
    signal: bool | None
    notes: list[str]

    def correlations(self) -> dict[str, float]:
        """For two tables, the correlation of each pair of scores."""
        pairs = self.table.filter(regex="^second_score_").shape[1] if len(self.table) > 2 else 0
        with np.errstate(invalid="ignore", divide="ignore"):
            return {
                f"correlation_{k}": self.table[f"score_{k}"].corr(self.table[f"second_score_{k}"])
                for k in range(1, pairs + 1)
            }

    def performance(self) -> list[str]:
        """The measures, in words."""
        if self.validation is not None:
            return [f"\n{describe_performance(self.validation)}\n", FLATTER]
        if correlations := self.correlations():
            figures = ", ".join(f"{value:.3f}" for value in correlations.values())
            return [
                f"Correlations of the pairs of scores in these {len(self.table):,} samples: {figures}.",
                FLATTER,
            ]
        return []

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        measures, details = self.correlations(), {}
        if self.validation is not None:
            measures = self.validation.summary["mean"].to_dict()
            details = performance_summary(self.validation)
        return {
            "samples": records(self.table),
            "measures": {name: float(value) for name, value in measures.items() if np.isfinite(value)},
            "validation": details,
            "signal": self.signal,
            "notes": self.notes,
        }

    def page(self, title: str) -> str:
        """The HTML report."""
        from sparsegev.report.validation import validation_page

        assert self.validation is not None
        warnings = [note for note in self.notes if note in (RESCALED, UNCHECKED, NOISE)]
        notes = [note for note in self.notes if note not in warnings]
        return validation_page(self.validation, title=title, notes=[*notes, FLATTER], warnings=warnings)


def run(model: Model, given: dict[str, Any], rescale: bool, check: bool) -> Result:
    """Apply a model to the files that the flags name."""
    source, other = sources(given)
    if other is not None:
        model.require_second_table()
    if model.predictor is not None and source.responses:
        _require_same_kind(model.predictor, source)
    first = read_dataset(source, unlabelled=True, **_wanted(model.first_table))
    second = None if other is None else read_second(other, first, **_wanted(model.tables[1:]))
    table = model.apply(first, second, rescale=rescale, check=check)

    notes = first.notes + (second.notes if second else []) + table.attrs["notes"]
    if model.tables[0].transformation is not None:
        notes.append(f"Transformed by {model.tables[0].transformation.name}, as in training.")
    if rescale:
        notes.append(RESCALED)
    elif check and model.tables[0].reference is None:
        notes.append(UNCHECKED)
    if model.signal is False:
        notes.append(NOISE)

    labelled = np.arange(len(table)) if first.labelled is None else np.flatnonzero(first.labelled)
    validation = None
    if model.predictor is not None and first.y is not None:
        inputs, y = model.inputs(first, rescale=rescale, check=False), _response(model.predictor, first)
        validation = validate(
            model.predictor, inputs[labelled], y, weights=first.weights, batches=first.batch
        )
    samples = pd.DataFrame({"sample": table.index}).join(_observed(first, labelled))
    return Result(samples.join(table.reset_index(drop=True)), validation, model.signal, notes)


def _wanted(parts: list[Projection]) -> dict[str, Any]:
    """The reader's arguments for the columns that these parts of a model read."""
    columns = list(dict.fromkeys(name for part in parts for name in part.needs))
    return {"columns": columns, "raw": True, "categorical": [name for part in parts for name in part.levels]}


def _require_same_kind(predictor: Predictor, source: Source) -> None:
    if isinstance(predictor, Risk):
        if source.time is None:
            raise InputError("The model predicts a risk, which is measured against --time and --event.")
    elif isinstance(predictor, Links):
        if source.time is not None or len(source.responses) != len(predictor.names):
            raise InputError(f"The model predicts {listing(predictor.names, 20)}: give --response for each.")
    elif len(source.responses) > 1:
        raise InputError("The model predicts one response: give --response once.")


def _response(predictor: Predictor, cohort: Dataset) -> Array:
    """The cohort's response, in the form in which the predictor gives it."""
    y = np.asarray(cohort.y)
    if isinstance(predictor, Risk | Links) and len(cohort.responses) == 1:
        flags = (
            "--time and --event" if isinstance(predictor, Risk) else "--response for each of its responses"
        )
        raise InputError(f"The model cannot be measured against {cohort.response!r} alone. Give {flags}.")
    if isinstance(predictor, Links):
        return _in_order(predictor.names, cohort)
    if isinstance(predictor, Classifier):
        classes = predictor.classes
        # A cohort that happens to lack a text label has its other labels read as numbers.
        y = y.astype(str) if classes.dtype.kind == "U" else y
        if strangers := set(y.tolist()).difference(classes.tolist()):
            raise InputError(
                f"The response has classes that the model does not know: {listing(sorted(strangers))}. "
                f"It knows {listing(classes)}. Recode them, or leave out the response."
            )
    elif y.dtype.kind == "U":
        raise InputError(f"The model predicts a number, and the response has text such as {str(y[0])!r}.")
    return y


def _in_order(names: list[str], cohort: Dataset) -> Array:
    """Several responses are matched by name. Those with other names stand for the model's others, in order."""
    others = iter(k for k, name in enumerate(cohort.responses) if name not in names)
    order = [cohort.responses.index(name) if name in cohort.responses else next(others) for name in names]
    return np.asarray(cohort.y)[:, order]


def _observed(cohort: Dataset, labelled: Array) -> pd.DataFrame:
    """The response as the columns of a table, with a row for each labelled sample."""
    if cohort.y is None:
        return pd.DataFrame()
    # In nullable types, whole numbers stay whole beside the empty cells of the other samples.
    return pd.DataFrame(observed_columns(cohort.y, cohort.responses), index=labelled).convert_dtypes()
