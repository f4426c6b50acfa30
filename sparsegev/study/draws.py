"""Where a task's data come from. Workers make their own, from a seed that no solver or list order affects."""

import hashlib
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.core.registry import registry
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError, PluginError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.methods.response import is_categorical
from sparsegev.scenarios import Simulation
from sparsegev.study.tasks import code_version, digest
from sparsegev.tables import Source, read_dataset
from sparsegev.tuning.folds import stratified_folds


@dataclass(frozen=True, eq=False)
class Draw:
    """One replicate's samples. `seed` gives every solver the same folds, and `response` is how to read y."""

    train: Data
    test: Data | None
    seed: int
    truth: Array | None = None
    groups: Indices | None = None
    response: str = "auto"

    def __post_init__(self) -> None:
        # The solvers share these arrays, so none may change them.
        for data in filter(None, (self.train, self.test)):
            for values in (data.X, data.y, self.truth):
                if isinstance(values, np.ndarray):
                    values.flags.writeable = False

    def settings(self, given: dict[str, Any]) -> Settings:
        """The given settings, with the true d, the seed of the folds and the groups filled in."""
        d = "auto" if self.truth is None else self.truth.shape[1]
        settings: dict[str, Any] = {"n_components": d, "random_state": self.seed, **given}
        if settings["response"] == "auto":
            settings["response"] = self.response
        if settings["groups"] is True:
            if self.groups is None:
                raise InputError("The entry says groups: true, and this scenario has no groups.")
            settings["groups"] = self.groups
        return Settings(**settings)


@dataclass(frozen=True)
class Simulated:
    """A scenario with all its settings, and the number of held-out samples to draw."""

    scenario: str
    settings: dict[str, Any]
    version: str
    seed: int
    test_samples: int

    def identity(self) -> Any:
        """All that the draws depend on."""
        return asdict(self)

    def draw(self, replicate: int) -> Draw:
        scenario = _scenario(self.scenario, self.version)(**self.settings)
        rng = _generator(self.seed, self.scenario, self.settings, replicate)
        seed = int(rng.integers(2**31))
        np.random.seed(seed)  # noqa: NPY002 - for plugins that use the global generator
        drawn, test = scenario.draw(rng), None
        train, truth = _as_data(drawn), np.array(drawn.basis, dtype=float).reshape(len(drawn.basis), -1)
        if len(truth) != train.p:
            raise PluginError(f"The scenario's basis must have {train.p} rows, not {len(truth)}.")
        if self.test_samples:
            more = replace(scenario, n=self.test_samples).draw(rng)
            test = _as_data(more) if np.array_equal(more.basis, drawn.basis) else None
        return Draw(train, test, seed, truth, drawn.groups)


@dataclass(frozen=True)
class HeldOut:
    """A user's files, of which each replicate holds out a share of the samples. `split` is as in `Data`."""

    source: Source
    contents: tuple[tuple[str, str], ...]
    seed: int
    holdout: float
    split: int | None

    @classmethod
    def of(cls, source: Source, seed: int, holdout: float, split: int | None) -> "HeldOut":
        """Read the files once, so that a bad one is refused before any work."""
        origin = cls(source, _contents(source), seed, holdout, split)
        if split is not None:
            whole_number("split", split, 1, origin.data.p - 1, "the number of columns of the first table")
        origin.draw(0)
        return origin

    def identity(self) -> Any:
        """All that the draws depend on: the files' content, but not their place."""
        return asdict(self.source) | dict(self.contents), self.seed, self.holdout, self.split

    @property
    def data(self) -> Data:
        """All the samples."""
        return replace(_read(self.source, self.contents)[0], split=self.split)

    def notes(self) -> list[str]:
        """How the files were read."""
        y = [f"{self.source.response or 'y'} is read as {self._response()}, unless a solver sets response."]
        return _read(self.source, self.contents)[1] + y * (self.data.y is not None)

    def _response(self) -> str:
        """The kind of response, which all the hold-outs share."""
        if (y := self.data.y) is None:
            return "auto"
        return "categorical" if is_categorical(y, np.unique(y, return_counts=True)[1]) else "continuous"

    def draw(self, replicate: int) -> Draw:
        data, rng = self.data, _generator(self.seed, replicate)
        seed, response = int(rng.integers(2**31)), self._response()
        if not self.holdout:
            return Draw(data, None, seed, response=response)
        held = np.zeros(data.n, dtype=bool)
        held[held_out_rows(data, self.holdout, response == "categorical", rng)] = True
        return Draw(
            data.take(np.flatnonzero(~held)), data.take(np.flatnonzero(held)), seed, response=response
        )


Origin = Simulated | HeldOut


def held_out_rows(data: Data, share: float, categorical: bool, rng: np.random.Generator) -> Indices:
    """A random share of each class, or of each tenth of a continuous y. Batches stay whole."""
    order = rng.permutation(data.n)
    strata = np.zeros(data.n, dtype=np.intp)
    if data.y is not None and categorical:
        strata = np.unique(data.y, return_inverse=True)[1]
    elif data.y is not None:
        strata[order[data.y[order].argsort(kind="stable")]] = (
            np.arange(data.n) * np.clip(data.n // 10, 1, 10) // data.n
        )
    if data.batches is not None:
        folds = stratified_folds(order, strata, max(round(1 / share), 2), data.batches)
        return folds[rng.integers(len(folds))][1]
    # Evenly spaced picks along the strata. Each class keeps a sample for training.
    order = order[strata[order].argsort(kind="stable")]
    counts = np.bincount(strata)
    count = max(round(share * data.n), 1)
    picks = ((np.arange(count) + rng.random()) * data.n / count).astype(np.intp)
    emptied = np.flatnonzero(np.bincount(strata[order[picks]], minlength=len(counts)) == counts)
    picks = np.setdiff1d(picks, counts.cumsum()[emptied] - 1)
    if not len(picks) or data.n - len(picks) < 3:
        raise InputError(
            f"{data.n} samples in {len(counts)} strata are too few to hold out {share:g} of them."
        )
    return order[picks]


def _generator(*identity: Any) -> np.random.Generator:
    return np.random.default_rng(int(digest(*identity), 16))


@lru_cache
def _scenario(name: str, version: str) -> Any:
    kind = registry().load("scenario", name)
    if code_version(kind) != version:
        raise PluginError(f"The worker has another version of the scenario {name}.")
    return kind


def _as_data(drawn: Simulation) -> Data:
    return replace(Data.of(drawn.X, drawn.y), split=drawn.split)


def _contents(source: Source) -> tuple[tuple[str, str], ...]:
    """A hash of each of the source's files."""
    hashes = []
    for name, path in vars(source).items():
        if isinstance(path, Path):
            if not path.is_file():
                raise InputError(f"There is no file {path}.")
            with path.open("rb") as file:
                hashes.append((name, hashlib.file_digest(file, "sha256").hexdigest()))
    return tuple(hashes)


@lru_cache(maxsize=4)
def _read(source: Source, contents: tuple[tuple[str, str], ...]) -> tuple[Data, list[str]]:
    dataset = read_dataset(source)
    if _contents(source) != contents:
        raise InputError(f"{source.file} changed after the study began. Run the study again.")
    return Data.of(dataset.X, dataset.y, names=dataset.names, batches=dataset.batch), dataset.notes
