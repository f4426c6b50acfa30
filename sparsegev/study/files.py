"""Draws from a user's files, of which each replicate holds out some samples."""

import hashlib
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError
from sparsegev.methods import Method
from sparsegev.methods.copied_rows import group_copies
from sparsegev.methods.response import Response
from sparsegev.preparation import encode
from sparsegev.study.draws import Draw, generator
from sparsegev.study.splits import fold_rows, held_out_rows
from sparsegev.tables import Source, read_dataset

DEFAULT_HOLDOUT = 0.25
MAX_REPEATS = 1000


@dataclass(frozen=True)
class Splitting:
    """The keys of a file's entry that say how its samples, or its columns, are divided."""

    holdout: float | None = None
    folds: int | None = None
    repeats: int | None = None
    keep_copies_together: bool = True
    split: int | None = None

    def __post_init__(self) -> None:
        if self.holdout is not None and not 0 <= self.holdout < 1:
            raise InputError(
                f"holdout is the share of the samples to hold out, in [0, 1), not {self.holdout!r}."
            )
        if self.folds is None and self.repeats is not None:
            raise InputError("repeats counts the repeats of a cross-validation. Give folds too.")
        if self.folds is not None:
            if self.holdout is not None:
                raise InputError("Give holdout or folds, not both.")
            whole_number("folds", self.folds, 2)
            whole_number("repeats", 1 if self.repeats is None else self.repeats, 1, MAX_REPEATS)

    @property
    def share(self) -> float:
        """The share of the samples that each replicate holds out."""
        if self.folds:
            return 1 / self.folds
        return DEFAULT_HOLDOUT if self.holdout is None else self.holdout

    @property
    def replicates(self) -> int | None:
        """Their number, if a cross-validation fixes it."""
        return self.folds and self.folds * (self.repeats or 1)


@dataclass(frozen=True)
class HeldOut:
    """A source of samples, with a hash of each of its files, and how to split them."""

    source: Source
    contents: tuple[str, ...]
    splitting: Splitting
    seed: int

    @classmethod
    def of(cls, source: Source, splitting: Splitting, seed: int) -> "HeldOut":
        """Read the files once, so that a bad one is refused before any work."""
        origin = cls(source, _contents(source), splitting, seed)
        if splitting.split is not None:
            whole_number(
                "split", splitting.split, 1, origin.data.p - 1, "the number of columns of the first table"
            )
        origin.draw(0)
        return origin

    def identity(self) -> Any:
        """The files' content counts, but not their place. More repeats only add draws."""
        reading = {name: value for name, value in asdict(self.source).items() if not isinstance(value, Path)}
        splitting = asdict(self.splitting) | {"holdout": self.splitting.share, "repeats": None}
        return reading, self.contents, splitting, self.seed

    @property
    def data(self) -> Data:
        """All the samples."""
        return replace(_read(self.source, self.contents).data, split=self.splitting.split)

    def notes(self) -> list[str]:
        """How the files were read."""
        samples = _read(self.source, self.contents)
        notes = list(samples.notes)
        if samples.response:
            names = ", ".join(self.source.responses) or "y"
            notes.append(
                f"The response ({names}) is read as {samples.response.noun}, unless a solver sets response."
            )
        if (
            self.splitting.share
            and self.splitting.keep_copies_together
            and samples.grouped is not samples.data
        ):
            notes.append("Some samples are copies of others. They are held out together.")
        return notes

    def draw(self, replicate: int) -> Draw:
        samples, data, splitting = _read(self.source, self.contents), self.data, self.splitting
        rng = generator(self.seed, replicate)
        seed = int(rng.integers(2**31))
        categorical = samples.response is not None and samples.response.kind == "classes"
        response = "categorical" if categorical else "continuous"
        if not splitting.share:
            return Draw(data, None, seed, "There are no held-out samples: holdout is 0.", response=response)
        units, held = (
            samples.grouped if splitting.keep_copies_together else data,
            np.zeros(data.n, dtype=bool),
        )
        if splitting.folds:
            held[fold_rows(units, splitting.folds, categorical, self.seed, replicate)] = True
        else:
            held[held_out_rows(units, splitting.share, categorical, rng)] = True
        train, test = data.take(np.flatnonzero(~held)), data.take(np.flatnonzero(held))
        return Draw(train, test, seed, "", response=response)


@dataclass(frozen=True, eq=False)
class _Samples:
    """A file's samples, and what is worked out once from all of them."""

    data: Data
    notes: list[str]

    @cached_property
    def response(self) -> type[Response] | None:
        """The kind of response, which every hold-out shares."""
        return None if self.data.y is None else Method.response_class(self.data, Settings())

    @cached_property
    def grouped(self) -> Data:
        """With each set of copied rows in one batch."""
        return group_copies(self.data, thorough=True)


def _contents(source: Source) -> tuple[str, ...]:
    hashes = []
    for path in source.files():
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return tuple(hashes)


@lru_cache(maxsize=4)
def _read(source: Source, contents: tuple[str, ...]) -> _Samples:
    read = read_dataset(source, raw=True)
    if _contents(source) != contents:
        raise InputError(f"{source.file} changed after the study began. Run the study again.")
    data = Data.of(read.X, read.y, names=read.names, batches=read.batch, weights=read.weights)
    if data.y is not None and data.y.ndim == 2:
        data = replace(data, y_names=read.responses)
    data = encode(data, read.levels, annotations=source.predictors, appended=read.appended, twins=read.twins)
    return _Samples(data, read.notes)
