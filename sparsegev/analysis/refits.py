"""Repeat a whole fit on many versions of the data, with the same results for any number of jobs."""

from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from sparsegev.core.checks import whole_number
from sparsegev.core.data import Data
from sparsegev.core.progress import track
from sparsegev.core.registry import Snapshot, registry
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError, SolverError
from sparsegev.linalg.arrays import Indices
from sparsegev.methods import pose
from sparsegev.methods.base import Method
from sparsegev.model.fit import Fit
from sparsegev.model.fitting import fit_model
from sparsegev.tuning.folds import Split, design_folds

T = TypeVar("T")
MAX_REFITS = 100_000
STREAMS = ("assessment", "bootstrap", "stability", "permutations")


@dataclass(frozen=True, eq=False)
class Refits:
    """The data and settings of a fit, and the means to repeat it.

    Attributes
    ----------
    data : Data
        With each set of copied samples in one batch.
    covariates : ndarray
        The columns that the fit adjusts for.
    plugins : Snapshot or None
        What other processes need in order to find the same plugins. None if there is one job.
    """

    data: Data
    settings: Settings
    covariates: Indices
    jobs: int
    progress: bool
    plugins: Snapshot | None

    @classmethod
    def of(cls, data: Data, fit: Fit, jobs: int, progress: bool) -> "Refits":
        if jobs != -1:
            whole_number("jobs", jobs, 1, 1024, "or -1 for every core")
        plugins = None if jobs == 1 else registry().snapshot()
        settings = fit.settings
        # Folds that are given row by row do not fit a subset of the samples, which gets as many random ones.
        if isinstance(settings.cv, Sized):
            settings = replace(settings, cv=max(len(settings.cv), 2))
        elif hasattr(settings.cv, "test_fold"):  # scikit-learn's PredefinedSplit
            settings = replace(settings, cv=max(settings.cv.get_n_splits(), 2))
        return cls(data, settings, fit.covariates, jobs, progress, plugins)

    def generator(self, stream: str) -> np.random.Generator:
        """Random numbers for one of `STREAMS`, which the others do not disturb."""
        seeds = np.random.SeedSequence(self.settings.random_state, spawn_key=[STREAMS.index(stream)])
        return np.random.default_rng(seeds)

    def splits(self, stream: str, folds: int, repeats: int) -> list[list[Split]]:
        """For each repeat, stratified (training, held-out) rows that keep every batch whole."""
        design, rng = pose(self.data, self.settings), self.generator(stream)
        return [design_folds(design, folds, rng) for _ in range(repeats)]

    def pose(self, data: Data) -> Method:
        """The problem on other samples."""
        return pose(data, self.settings, strict=False)

    def fit(self, data: Data, **changes: Any) -> Fit | str:
        """The whole fit, screening and tuning included, on other samples; or else why it failed."""
        try:
            return fit_model(data, replace(self.settings, **changes), strict=False)
        except (InputError, SolverError) as error:
            return str(error)

    def map(
        self, work: Callable[..., T], tasks: Iterable[tuple[Any, ...]], total: int, description: str
    ) -> list[T]:
        """`work(self, *task)` for each task, in order. Each runs on one thread, so that sums round alike."""
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1):
            if self.jobs == 1:
                return list(
                    track((work(self, *task) for task in tasks), total, description, show=self.progress)
                )
            from joblib import Parallel, delayed, parallel_config

            with parallel_config("loky", inner_max_num_threads=1):
                results = Parallel(self.jobs, return_as="generator")(
                    delayed(_in_worker)(work, self, task) for task in tasks
                )
                return list(track(results, total, description, show=self.progress))


def _in_worker(work: Callable[..., T], refits: Refits, task: tuple[Any, ...]) -> T:
    assert refits.plugins is not None
    refits.plugins.install()
    return work(refits, *task)


def failures_among(results: list[Any], what: str) -> list[str]:
    """The messages of the refits that failed. It is an error if most did."""
    failures = [result for result in results if isinstance(result, str)]
    if 2 * len(failures) > len(results):
        raise InputError(f"The fit failed on {len(failures)} of {len(results)} {what}: {failures[0]}")
    return failures
