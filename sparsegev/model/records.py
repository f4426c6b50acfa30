"""The layout of model.json. pydantic checks each record's types, and `build` its shapes and values."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from sparsegev.core.settings import Transform
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.model.cohort import Reference
from sparsegev.model.new_samples import NOT_IN_TABLE
from sparsegev.model.predictors import Classifier, Link, Links, Risk
from sparsegev.model.projection import Projection, Transformation
from sparsegev.preparation.transforms import WHOLE_ROW


@dataclass
class ReferenceRecord:
    mean: list[float]
    spread: list[float]
    low: list[float]
    high: list[float]
    small: list[float]
    nonnegative: float

    def build(self, s: int) -> Reference:
        arrays = _arrays(self, mean=(s,), spread=(s,), low=(s,), high=(s,), small=(s,))
        return Reference(**arrays, nonnegative=_number(self, "nonnegative"))


@dataclass
class TransformationRecord:
    name: Transform
    applies: list[bool]
    offset: float
    quantiles: list[list[float]]
    row_names: list[str]
    row_columns: list[int]

    def build(self, s: int, width: int) -> Transformation:
        if _number(self, "offset") <= 0 or bool(self.row_names) != (self.name in WHOLE_ROW):
            raise InputError(
                "a transformation needs a positive offset, and row_names only for logcpm and clr."
            )
        length = max([1, *map(len, self.quantiles)]) if self.name == "rank" else 0
        arrays = _arrays(self, applies=(s,), quantiles=(sum(self.applies), length))
        row = _columns(self.row_names, self.row_columns, width)
        return Transformation(
            self.name, arrays["applies"] > 0, self.offset, arrays["quantiles"], self.row_names, row
        )


@dataclass
class ProjectionRecord:
    names: list[str]
    columns: list[int]
    width: int
    mean: list[float]
    loadings: list[list[float]]
    fill: list[float] | None = None
    indicates: list[str | None] | None = None
    levels: dict[str, list[str]] = field(default_factory=dict)
    transformation: TransformationRecord | None = None
    reference: ReferenceRecord | None = None
    twins: dict[str, float] = field(default_factory=dict)
    bounds: list[list[float]] | None = None

    def build(self, d: int) -> Projection:
        s = len(self.names)
        indicates = self.indicates or [None] * s
        if not s or len(indicates) != s:
            raise InputError("a table needs variables, and an entry of `indicates` for each.")
        for name, level in zip(self.names, indicates, strict=True):
            if level is not None and level not in self.levels.get(name, ()):
                raise InputError(f"{level!r} is not among the levels of {name!r}.")
        arrays = _arrays(self, mean=(s,), loadings=(s, d))
        return Projection(
            self.names,
            _columns(self.names, self.columns, self.width),
            self.width,
            **arrays,
            fill=arrays["mean"] if self.fill is None else _arrays(self, fill=(s,))["fill"],
            indicates=indicates,
            levels=self.levels,
            transformation=self.transformation.build(s, self.width) if self.transformation else None,
            reference=self.reference.build(indicates.count(None)) if self.reference else None,
            twins=self.twins,
            bounds=None if self.bounds is None else _arrays(self, bounds=(2, s))["bounds"],
        )


@dataclass
class ClassifierRecord:
    classes: list[bool | int | float | str]
    weights: list[list[float]]
    intercepts: list[float]
    doubt: float = 0.0

    def build(self, d: int, inputs: int) -> Classifier:
        k = len(self.classes)
        if k < 2 or len(set(self.classes)) < k:
            raise InputError("the classifier needs at least two classes, all different.")
        if not 0 <= self.doubt < 1:
            raise InputError("the classifier's doubt must be at least 0 and below 1.")
        arrays = _arrays(self, weights=(inputs, k), intercepts=(k,))
        return Classifier(np.array(self.classes), doubt=self.doubt, **arrays)


@dataclass
class LinkRecord:
    low: list[float]
    high: list[float]
    intercept: float
    slopes: list[float]
    centres: list[list[float]]
    heights: list[float]
    widths: list[float]

    def build(self, d: int, inputs: int) -> Link:
        m, each = len(self.heights), (inputs,)
        arrays = _arrays(self, low=each, high=each, slopes=each, centres=(m, d), heights=(m,), widths=(d,))
        if min(self.widths) <= 0:
            raise InputError("the link needs positive widths.")
        return Link(intercept=_number(self, "intercept"), **arrays)


@dataclass
class LinksRecord:
    names: list[str]
    links: list[LinkRecord]

    def build(self, d: int, inputs: int) -> Links:
        if not self.links or len(self.names) != len(self.links):
            raise InputError("each response needs a name and a link.")
        return Links(self.names, [link.build(d, inputs) for link in self.links])


@dataclass
class RiskRecord:
    intercept: float
    slopes: list[float]

    def build(self, d: int, inputs: int) -> Risk:
        return Risk(_number(self, "intercept"), **_arrays(self, slopes=(inputs,)))


@dataclass
class ModelRecord:
    format: str
    version: Literal[2]
    method: str
    signal: bool | None
    tables: list[ProjectionRecord]
    predictor: Literal["classifier", "link", "links", "risk"] | None
    about: dict[str, Any]
    covariates: ProjectionRecord | None = None
    classifier: ClassifierRecord | None = None
    link: LinkRecord | None = None
    links: LinksRecord | None = None
    risk: RiskRecord | None = None

    def build(self) -> dict[str, Any]:
        """The fields of the `Model`."""
        if len(self.tables) not in (1, 2):
            raise InputError("`tables` must have one entry or two.")
        d = max([1, *map(len, self.tables[0].loadings)])
        k = len(self.covariates.names) if self.covariates else 0
        predictor = getattr(self, self.predictor) if self.predictor else None
        if self.predictor and predictor is None:
            raise InputError(f"its predictor, `{self.predictor}`, is missing.")
        return {
            "method": self.method,
            "tables": [table.build(d) for table in self.tables],
            "predictor": predictor.build(d, d + k) if predictor else None,
            "signal": self.signal,
            "about": self.about,
            "covariates": self.covariates.build(k) if self.covariates else None,
        }


def _arrays(record: Any, **shapes: tuple[int, ...]) -> dict[str, Array]:
    """These fields as arrays, once each is seen to be finite and of its shape."""
    arrays = {}
    for name, shape in shapes.items():
        values = np.array(getattr(record, name), dtype=object)
        if values.shape != shape and not (values.size == 0 and 0 in shape):
            raise InputError(f"{name} must have shape {shape}, not {values.shape}.")
        arrays[name] = values.astype(float).reshape(shape)
        if not np.isfinite(arrays[name]).all():
            raise InputError(f"{name} has values that are not finite.")
    return arrays


def _number(record: Any, name: str) -> float:
    return float(_arrays(record, **{name: ()})[name])


def _columns(names: list[str], columns: list[int], width: int) -> Indices:
    if len(columns) != len(names) or not all(NOT_IN_TABLE <= j < width < 2**62 for j in columns):
        raise InputError("each variable of a table needs a name, and a column below its width.")
    return np.array(columns, dtype=np.intp)
