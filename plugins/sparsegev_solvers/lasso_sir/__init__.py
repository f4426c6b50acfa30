"""Lasso-SIR: each direction is the lasso of a pseudo-response on the predictors."""

from dataclasses import dataclass
from typing import Literal

from sparsegev import InputError, Problem, Solution, UnsupportedError
from sparsegev_solvers.lasso_sir.cross_validation import least_error_penalties
from sparsegev_solvers.lasso_sir.responses import PseudoResponses
from sparsegev_solvers.penalized.continuation import Continuation, ContinuationSolver


@dataclass(frozen=True)
class LassoSIR(ContinuationSolver):
    """Lasso-SIR (Lin, Zhao and Liu): the lasso of a pseudo-response for each direction.

    Attributes
    ----------
    penalty : float or None
        The weight of the l1 norm, with the predictors and each pseudo-response scaled to unit variance.
        None tunes it or, given s, takes the best point of the path with at most s variables.
    iterate : bool
        Rebuild each pseudo-response from its fitted direction until it settles (Li and Nachtsheim).
    rule : {"shared", "package"}
        "shared" tunes one penalty for all the directions. "package" tunes as the R package LassoSIR does: each
        direction gets the penalty with the least error in ten folds.

    References
    ----------
    Lin, Zhao and Liu (2019). Sparse sliced inverse regression via Lasso. Journal of the American Statistical
    Association 114, 1726-1739.

    Li and Nachtsheim (2006). Sparse sliced inverse regression. Technometrics 48, 503-510.
    """

    iterate: bool = False
    rule: Literal["shared", "package"] = "shared"

    needs_factor = True
    version = "2"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rule == "package" and (self.iterate or self.penalty is not None):
            raise InputError("rule='package' tunes a plain lasso, so it takes neither penalty nor iterate.")

    @property
    def tunes_itself(self) -> bool:
        return self.rule == "package" or super().tunes_itself

    def check(self, problem: Problem) -> None:
        super().check(problem)
        if self.rule == "package" and problem.samples is None:
            raise UnsupportedError("rule='package' needs samples, and this problem has only matrices.")
        if self.rule == "package" and problem.s is not None:
            raise UnsupportedError("rule='package' chooses the number of variables. Leave s or rule out.")

    def continuation(self, problem: Problem) -> Continuation:
        return PseudoResponses(problem, self.iterate, capped=self.penalty is None and problem.s is not None)

    def solve(self, problem: Problem) -> Solution:
        if self.rule == "shared":
            return super().solve(problem)
        lassos = PseudoResponses(problem, iterate=False, capped=False)
        penalties = least_error_penalties(problem, lassos.responses, lassos.ceilings)
        return lassos.solve(penalties, penalty=penalties[0], penalties=penalties)
