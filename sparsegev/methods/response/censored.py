"""Times to an event, some of which are censored."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sparsegev.core.settings import Settings
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array, Indices
from sparsegev.linalg.ranks import mid_ranks
from sparsegev.methods.response.base import Response, principal_axes, require_few


@dataclass(frozen=True, eq=False)
class Censored(Response):
    """Martingale residuals under no model, for y with the fields `event` and `time`.

    A sample's residual is its event indicator less the Nelson-Aalen hazard at its own time, so a variable's
    covariance with it is the score of Cox's model. Each further direction asked for weights the residual's
    increments by one more polynomial in the rank of time.

    Attributes
    ----------
    times : ndarray
        The distinct times of the training events.
    jumps, hazards : ndarray
        What an event at each time adds to each function, and what being at risk until then takes away.
    events, n : int
        The number of events, and of samples.

    References
    ----------
    Therneau, Grambsch and Fleming (1990). Martingale-based residuals for survival models. Biometrika.
    """

    kind, noun = "censored", "censored times"

    times: Array
    jumps: Array
    hazards: Array
    events: int
    n: int

    @classmethod
    def fit(
        cls, y: Array, settings: Settings, weights: Array | None = None, n: float | None = None
    ) -> tuple[Self, Array]:
        r = 1 if settings.n_components == "auto" else settings.n_components
        if settings.n_slices != "auto":
            r = settings.n_slices - 1
        require_few(r, "functions of time")
        return cls._of(y, weights, r)

    def refit(self, y: Array, weights: Array | None = None) -> tuple[Self, Array]:
        return self._of(y, weights, self.size - 1)

    @classmethod
    def _of(cls, y: Array, weights: Array | None, r: int) -> tuple[Self, Array]:
        weights = np.ones(len(y)) if weights is None else weights
        levels, codes = np.unique(y["time"], return_inverse=True)
        deaths = np.bincount(codes, weights * y["event"])
        at_risk = np.bincount(codes, weights)[::-1].cumsum()[::-1]
        seen = deaths > 0
        if not (deaths[seen] < at_risk[seen]).any():
            cause = "no sample outlasts an event" if seen.any() else "every time is censored"
            raise InputError(f"There is nothing to explain in y: {cause}.")
        times, deaths, at_risk = levels[seen], deaths[seen], at_risk[seen]

        ranks = mid_ranks(deaths)
        jumps = np.polynomial.legendre.legvander(2 * ranks - 1, r - 1)
        hazards = np.cumsum(jumps * (deaths / at_risk)[:, None], axis=0)
        residuals = _residuals(y, times, jumps, hazards)  # they sum to zero, so they need no centring
        variances, axes = principal_axes(residuals, weights / weights.sum())
        mixing = axes / np.sqrt(variances)
        events = int(np.count_nonzero(y["event"]))
        response = cls("martingale", r + 1, times, jumps @ mixing, hazards @ mixing, events, len(y))
        return response, residuals @ mixing

    def __call__(self, y: Array) -> Array:
        return _residuals(y, self.times, self.jumps, self.hazards)

    def describe(self) -> str:
        return f"censored times, with {self.events} events in {self.n} samples"

    def varies(self, y: Array) -> bool:
        """Whether some sample outlasts an event, or is censored at the time of one."""
        event, time = y["event"], y["time"]
        first = time[event].min(initial=np.inf)
        return bool(((time > first) | ((time == first) & ~event)).any())

    def strata(self, y: Array, folds: int, order: Indices, guide: Array) -> Array:
        return y["event"]


def _residuals(y: Array, times: Array, jumps: Array, hazards: Array) -> Array:
    last = np.searchsorted(times, y["time"], side="right") - 1  # the latest training event by then, or -1
    return y["event"][:, None] * jumps[np.maximum(last, 0)] - (last >= 0)[:, None] * hazards[last]
