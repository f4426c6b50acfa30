"""Where a task's data come from. Workers make their own, from a seed that no solver or list order affects."""

from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, Protocol

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.registry import registry
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError, PluginError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.methods import method_class
from sparsegev.model.fit import Fit
from sparsegev.preparation import whole_columns
from sparsegev.scenarios import Simulation
from sparsegev.study.directions import Directions
from sparsegev.study.outcome import Outcome, Predictions
from sparsegev.study.tasks import digest


@dataclass(frozen=True, eq=False)
class Draw:
    """One replicate's samples. `seed` gives every solver the same folds, and `response` is how to read y."""

    train: Data
    test: Data | None
    seed: int
    why_no_test: str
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
        # A method that takes one kind of response, or priors for classes, leave no doubt about y.
        takes_both = {"classes", "numbers"} <= set(method_class(settings["method"]).responses)
        if settings["response"] == "auto" and takes_both and settings.get("priors") is None:
            settings["response"] = self.response
        if settings.get("groups") is True:
            if self.groups is None:
                raise InputError("The entry says groups: true, and this scenario has no groups.")
            settings["groups"] = self.groups
        return whole_columns(Settings(**settings), self.train)

    def as_one_table(self) -> "Draw":
        """For a method that takes one table, in a study where another takes two."""
        return replace(
            self, train=replace(self.train, split=None), test=self.test and replace(self.test, split=None)
        )

    def outcome(self, fit: Fit | Directions, seconds: float, predicted: Predictions | None = None) -> Outcome:
        """What metrics see of a fit to this draw."""
        return Outcome(fit, self.train, self.test, self.truth, seconds, predicted, self.why_no_test)


@dataclass(frozen=True)
class Simulated:
    """A scenario with all its settings, and the number of held-out samples to draw."""

    scenario: str
    settings: dict[str, Any]
    seed: int
    test_samples: int

    def identity(self) -> Any:
        return asdict(self)

    def draw(self, replicate: int) -> Draw:
        scenario = _scenario_class(self.scenario)(**self.settings)
        rng = generator(self.seed, self.scenario, self.settings, replicate)
        seed = int(rng.integers(2**31))
        np.random.seed(seed)  # noqa: NPY002 - for plugins that use the global generator
        drawn = scenario.draw(rng)
        train, truth = _as_data(drawn), np.array(drawn.basis, dtype=float).reshape(len(drawn.basis), -1)
        if len(truth) != train.p:
            raise PluginError(f"The scenario's basis must have {train.p} rows, not {len(truth)}.")
        if not self.test_samples:
            return Draw(
                train, None, seed, "There are no held-out samples: test_samples is 0.", truth, drawn.groups
            )
        more = replace(scenario, n=self.test_samples).draw(rng)
        test = _as_data(more) if np.array_equal(more.basis, drawn.basis) else None
        why = "There are no held-out samples: the scenario's true basis changes from one draw to the next."
        return Draw(train, test, seed, why, truth, drawn.groups)


class Origin(Protocol):
    """Where a data setting's draws come from: a scenario or a file."""

    def identity(self) -> Any:
        """All that the draws depend on, apart from code, as plain data."""

    def draw(self, replicate: int) -> Draw:
        """The samples of one replicate."""


def generator(*identity: Any) -> np.random.Generator:
    """The random numbers of the draw that these values identify."""
    return np.random.default_rng(int(digest(*identity), 16))


@cache
def _scenario_class(name: str) -> Any:
    return registry().load("scenario", name)


def _as_data(drawn: Simulation) -> Data:
    return replace(Data.of(drawn.X, drawn.y), split=drawn.split)
