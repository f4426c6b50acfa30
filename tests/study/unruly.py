"""Solvers, a metric and a scenario that behave badly, or tell what they saw."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sparsegev import Scenario, Simulation, Solution, Solver
from sparsegev.scenarios import Tang

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Unruly(Solver):
    """Misbehaves until there is a file `cured` beside this one."""

    how: Literal["raise", "hang", "exit", "kill", "quit", "print", "scribble", "poison", "random"] = "raise"

    def solve(self, problem):
        if not (HERE / "cured").exists():
            getattr(self, f"_{self.how}")(problem)
        support = np.random.permutation(problem.p) if self.how == "random" else np.arange(problem.p)  # noqa: NPY002
        return Solution.on_support(problem, support[: problem.s])

    def _raise(self, problem):
        raise ZeroDivisionError("no\nluck")

    def _hang(self, problem):
        (HERE / "pid").write_text(str(os.getpid()))
        (HERE / "pid").rename(HERE / "hanging")
        time.sleep(120)

    def _exit(self, problem):
        os._exit(3)

    def _kill(self, problem):
        os.kill(os.getpid(), signal.SIGKILL)

    def _quit(self, problem):
        raise SystemExit(1)

    def _print(self, problem):
        os.write(1, b"chatter\n")

    def _scribble(self, problem):
        problem.samples.Z.X[:] = 0

    def _poison(self, problem):
        """Leave the process to die in whichever task next draws data."""
        Tang.draw = lambda *_: os._exit(9)

    def _random(self, problem):
        pass


def threads(outcome):
    from threadpoolctl import threadpool_info

    return max(pool["num_threads"] for pool in threadpool_info())


def fingerprint(outcome):
    return outcome.train.X.sum() + outcome.test.X.sum() + outcome.fit.settings.random_state


def groups(outcome):
    groups = outcome.fit.settings.groups
    return None if groups is None else len(set(groups))


def fragile(outcome):
    return 1 if (HERE / "cured").exists() else 1 / 0


@dataclass(frozen=True)
class Wandering(Scenario):
    """Its truth changes from draw to draw."""

    weights: tuple[float, ...] = (1.0, 1.0)

    def draw(self, rng):
        X, basis = rng.standard_normal((self.n, 30)), np.zeros((30, 1))
        basis[rng.choice(30, len(self.weights), replace=False), 0] = self.weights
        return Simulation(X, X @ basis[:, 0], basis)


def marginal(X, y, d, keep=3):
    """An outside competitor that counts its calls, and writes to its input."""
    with (HERE / "calls").open("a") as calls:
        calls.write(f"{X.sum()!r} {d}\n")
    X -= X.mean(axis=0)
    covariances = X.T @ y
    covariances[np.argsort(-np.abs(covariances))[keep:]] = 0
    return covariances


@dataclass(frozen=True)
class Counted(Solver):
    def solve(self, problem):
        with (HERE / "calls").open("a") as calls:
            calls.write("solve\n")
        return Solution.on_support(problem, np.arange(problem.s), details={"steps": 7})


def weight_of_first(outcome):
    return outcome.fit.components[0, 0] + outcome.fit.solution.objective + outcome.test_scores.sum()


def shrinkage_used(outcome):
    return outcome.fit.tuning.shrinkage


class Line:
    """Least squares in scikit-learn's form, without the time that importing scikit-learn takes."""

    def get_params(self):
        return {}

    def fit(self, X, y):
        self.coef_ = np.linalg.lstsq(X, y)[0]

    def predict(self, X):
        return X @ self.coef_
