"""The way from some columns of a table to scores: read, transform, check, impute and project."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.schema import Schema
from sparsegev.core.settings import Transform
from sparsegev.errors import InputError, listing
from sparsegev.linalg.arrays import Array, Indices, take_columns
from sparsegev.linalg.moments import require_finite
from sparsegev.model.cohort import Reference
from sparsegev.model.new_samples import NOT_IN_TABLE, NewSamples
from sparsegev.preparation import Preparation, table_names, transforms
from sparsegev.preparation.learning import UNTOUCHED, require_nonnegative

MIN_ABSENT = 20  # samples; a variable that is empty in all of so many was not measured, and is not imputed


@dataclass(frozen=True, eq=False)
class Transformation:
    """The part of a learnt transform that some variables need.

    Attributes
    ----------
    name : str
    applies : ndarray
        For each variable, whether it is transformed.
    offset : float
        What is added before the logarithm.
    quantiles : ndarray
        For `rank`, a row of sorted training values for each variable that is transformed.
    row_names, row_columns : list of str, ndarray
        For `logcpm` and `clr`, the names and places of the columns that make up a sample's total.
    """

    name: Transform
    applies: Array
    offset: float
    quantiles: Array
    row_names: list[str]
    row_columns: Indices

    def logarithms(self, values: Array, names: list[str], samples: NewSamples) -> Array:
        """The transformed values of new samples, for any transform but `rank`."""
        own, sizes = np.flatnonzero(self.applies), np.zeros((len(values), 2))
        require_nonnegative(self.name, values[:, own], names.__getitem__, own)
        if self.row_names:
            row = samples.numbers(samples.find_whole_row(self.row_names, self.row_columns, self.name))
            sizes = transforms.row_sizes(self.name, row, self.offset)
        values[:, own] = transforms.logarithms(self.name, values[:, own], self.offset, sizes)
        return values


@dataclass(frozen=True, eq=False)
class Projection:
    """Some variables of one table. The scores are (values - mean) @ loadings, once the values are prepared.

    Attributes
    ----------
    names : list of str
        The column that each variable is read from. A text column appears once for each of its indicators.
    columns : ndarray
        Those columns' places in the training table.
    width : int
        The number of columns of that table.
    mean, loadings : ndarray
        Of shapes (s,) and (s, d), in the table's units after any transform.
    fill : ndarray
        What takes the place of each variable's empty cells.
    levels : dict
        The levels of each text column.
    indicates : list
        The level for which each variable is 1, or None if it is a number.
    transformation : Transformation or None
    reference : Reference or None
        What the variables that are numbers looked like in training, after any transform but `rank`.
    twins : dict
        A checksum of the training values of each variable whose name stood for several columns.
    bounds : ndarray or None
        The least (first row) and the most (second) that the predictor reads of each prepared variable.
    """

    names: list[str]
    columns: Indices
    width: int
    mean: Array
    loadings: Array
    fill: Array
    indicates: list[str | None]
    levels: dict[str, list[str]] = field(default_factory=dict)
    transformation: Transformation | None = None
    reference: Reference | None = None
    twins: dict[str, float] = field(default_factory=dict)
    bounds: Array | None = None

    @classmethod
    def of(
        cls,
        data: Data,
        preparation: Preparation | None,
        classes: Array,
        table: range,
        columns: Indices,
        mean: Array,
        loadings: Array,
    ) -> "Projection":
        """The projection of some columns within `table`, from training samples that belong to these classes."""
        schema, layout = data.schema or Schema(), _Layout(data, table)
        level_of = {j: level for f in schema.factors for j, level in zip(f.columns, f.indicated, strict=True)}
        names, indicates = layout.names(columns), [level_of.get(j) for j in columns.tolist()]
        values = raw = take_columns(data.X, columns)
        if preparation is None:
            fill, transformation = np.average(raw, axis=0, weights=data.weights), None
        else:
            fill, transformation = preparation.fill[columns], _transformation(preparation, layout, columns)
            if preparation.transform != "rank":  # ranks look alike on every scale
                values = preparation.transformed_columns(data.X, columns)
        is_number = np.array([level is None for level in indicates])
        return cls(
            names,
            layout.places(columns),
            layout.width,
            mean,
            loadings,
            fill,
            indicates,
            levels={factor.name: list(factor.levels) for factor in schema.factors if factor.name in names},
            transformation=transformation,
            reference=Reference.of(values[:, is_number], classes),
            twins={name: _checksum(raw[:, k]) for k, name in enumerate(names) if name in layout.repeated},
        )

    @property
    def needs(self) -> list[str]:
        """The columns that new samples must have."""
        row = self.transformation.row_names if self.transformation else []
        return list(dict.fromkeys(self.names + row))

    @property
    def numbers(self) -> list[int]:
        """The variables that are numbers, and not indicators."""
        return [k for k, level in enumerate(self.indicates) if level is None]

    def __call__(self, X: Any) -> Array:
        """The scores of a data frame, matched by name, or of an array with all the training columns."""
        return self.scores(self.values(NewSamples(X), []))

    def scores(self, values: Array) -> Array:
        """The scores of prepared values."""
        return (values - self.mean) @ self.loadings

    def values(
        self, samples: NewSamples, notes: list[str], rescale: bool = False, check: bool = True
    ) -> Array:
        """The prepared values of new samples. Whatever the user should know about them is added to `notes`."""
        values, transformation = self._read(samples), self.transformation
        if transformation is not None and transformation.name != "rank":
            values = transformation.logarithms(values, self.names, samples)
        if rescale:
            if self.reference is None:
                raise InputError("This model does not hold the training spreads. Fit it again to rescale.")
            values[:, self.numbers] = self.reference.rescaled(values[:, self.numbers])
        elif check:
            notes += self._check(values[:, self.numbers], samples)
        if transformation is not None and transformation.name == "rank":
            ranked = values[:, transformation.applies]
            quantiles = transforms.learn_quantiles(ranked) if rescale else transformation.quantiles
            values[:, transformation.applies] = transforms.normal_scores(ranked, quantiles)
        if (empty := np.isnan(values)).any():
            notes.append(
                f"Empty cells are imputed by the training mean, in {_cells(empty, self.names, samples)}."
            )
        return np.where(empty, self.fill, values)

    def _check(self, values: Array, samples: NewSamples) -> list[str]:
        """Refuse numbers that are on another scale, and return a note on any that are merely extreme."""
        if self.reference is None:
            return []
        names, transformation = [self.names[k] for k in self.numbers], self.transformation
        is_logged = transformation is not None and transformation.name != "rank"
        self.reference.require_same_scale(values, names, is_logged)
        far = self.reference.far_out(values)
        return (
            [f"Values far outside the training range, in {_cells(far, names, samples)}."] if far.any() else []
        )

    def _read(self, samples: NewSamples) -> Array:
        """The n x s values as they come, with NaN for empty cells."""
        samples.require_width(self.width)
        places = samples.find(self.names, self.columns)
        values = np.empty((len(samples.ids), len(self.names)))
        if numbers := self.numbers:
            values[:, numbers] = take_columns(samples.numbers(places[numbers]), np.arange(len(numbers)))
        for k, (name, level) in enumerate(zip(self.names, self.indicates, strict=True)):
            if level is not None:
                codes = samples.levels(places[k], name, self.levels[name])
                values[:, k] = np.where(np.isnan(codes), np.nan, codes == self.levels[name].index(level))

        # NaN is an empty cell in a table, but an error in an array.
        empty = np.isnan(values) & (samples.names is not None)
        require_finite(np.where(empty, 0, values), np.arange(len(self.names)), self.names)
        # Text may be empty throughout: that is how a cohort from a new site gets the average site's effect.
        absent = [self.names[k] for k in self.numbers if empty[:, k].all()]
        if absent and len(values) >= MIN_ABSENT:
            raise InputError(f"The model needs variables that are empty in every sample: {listing(absent)}.")
        if samples.names is not None:
            self._refuse_twins(values, samples)
        return values

    def _refuse_twins(self, values: Array, samples: NewSamples) -> None:
        """Only its values can tell a column from another of the same name, and so only in the training samples."""
        for name, column in zip(self.names, values.T, strict=True):
            if name in self.twins:
                if not np.isclose(_checksum(column), self.twins[name], rtol=1e-9, atol=0):
                    raise InputError(
                        f"The name of {name!r} was repeated in the training table, so nothing says which column "
                        "it is among new samples. Give those columns distinct names in both tables, such as "
                        "their probe ids, and fit again."
                    )
            elif name in samples.repeated:
                raise InputError(
                    f"Several columns of the new samples are called {name}, and nothing says which of them the "
                    "model needs. Give them distinct names."
                )


class _Layout:
    """The user's own table behind some columns of X: before text became indicators, and without a labels file."""

    def __init__(self, data: Data, table: range) -> None:
        schema = data.schema or Schema()
        self._data, self._owners = data, schema.owners(data.p)
        own = np.unique(self._owners[table])
        in_table = own[~np.isin(own, schema.appended)]
        self.width, self._places = len(in_table), np.full(data.p, NOT_IN_TABLE)
        self._places[in_table] = np.arange(self.width)
        counts = Counter(self.names(own))
        self.repeated = {name for name, count in counts.items() if count > 1}
        self.repeated.update(map(data.name, schema.twins))

    def names(self, columns: Indices) -> list[str]:
        return table_names(self._data, columns)

    def places(self, columns: Indices) -> Indices:
        return self._places[self._owners[columns]]


def _transformation(preparation: Preparation, layout: _Layout, columns: Indices) -> Transformation | None:
    applies = preparation.tables[columns] != UNTOUCHED
    if preparation.transform is None or not applies.any():
        return None
    table = preparation.tables[columns[applies][0]]
    row = np.flatnonzero((preparation.tables == table) & (preparation.transform in transforms.WHOLE_ROW))
    offset, quantiles = float(preparation.offsets[table]), preparation.quantiles[columns[applies]]
    return Transformation(
        preparation.transform, applies, offset, quantiles, layout.names(row), layout.places(row)
    )


def _checksum(values: Array) -> float:
    return float(np.nansum(values * np.cos(np.arange(len(values)))))


def _cells(marked: Array, names: list[str], samples: NewSamples) -> str:
    """Name the variables and the samples that have marked cells."""
    variables = dict.fromkeys(names[k] for k in np.flatnonzero(marked.any(axis=0)))
    return f"{listing(variables)} (samples {listing(samples.ids[marked.any(axis=1)])})"
