"""The checks of a method. Each raises if the method is at fault, and may return a note on how it adapted."""

from collections.abc import Callable
from dataclasses import replace
from inspect import isabstract
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import numpy as np

from sparsegev.analysis import Analysis
from sparsegev.core.data import Data
from sparsegev.core.inputs import SURVIVAL
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError
from sparsegev.linalg.arrays import Array
from sparsegev.methods import pose
from sparsegev.methods.base import Method
from sparsegev.methods.response import ResponseKind
from sparsegev.model import Model
from sparsegev.model.fit import Fit
from sparsegev.model.fitting import fit_model
from sparsegev.testing.subject import TOLERANCE, Failure, during, require, require_sound

N, P = 400, 10
ACTIVE = [2, 7]  # with two tables, one of each
LINKS: dict[str, Callable[[Array], Array]] = {"monotone": lambda u: u, "symmetric": np.square}


def declaration(method: type[Method]) -> None:
    """It can be posed, and its class attributes agree with each other."""
    missing = sorted(method.__abstractmethods__)
    require(not isabstract(method), f"It must define {', '.join(missing)}.")
    kinds = get_args(ResponseKind)
    require(
        method.responses and set(method.responses) <= set(kinds),
        f"responses must be a tuple of some of {kinds}, not {method.responses!r}.",
    )
    suited = {(True, 1): "prediction", (False, 1): "variance", (False, 2): "correlation"}
    require(
        suited.get((method.needs_response, method.n_tables)) == method.assessed_by,
        "assessed_by must be 'prediction' with a response, or else 'variance' for one table and 'correlation' for two.",
    )


def problem(method: type[Method]) -> None:
    """M and Sigma are finite and symmetric, Sigma is positive semidefinite, and their operators are consistent."""
    posed, index = pose(_samples(method), _settings(method)).problem, np.array([3, 0])
    for name, operator in (("M", posed.M), ("Sigma", posed.Sigma)):
        A = operator.dense()
        require(np.isfinite(A).all() and _close(A, A.T), f"{name} is not finite and symmetric.")
        parts = [(operator.diagonal(), A.diagonal()), (operator.columns(index), A[:, index])]
        parts.append((operator @ np.ones(len(A)), A.sum(axis=1)))
        require(
            all(_close(*pair) for pair in parts), f"The diagonal, columns and products of {name} disagree."
        )
    require(np.linalg.eigvalsh(posed.Sigma.dense())[0] > -TOLERANCE, "Sigma has a negative eigenvalue.")


def determinism(method: type[Method]) -> None:
    """The same samples give the same M, and are left as they were."""
    data, untouched = _samples(method), _samples(method)
    first, again = _matrix(method, data), _matrix(method, data)
    same_y = data.y is None or (data.y == untouched.y).all()
    require(np.array_equal(data.X, untouched.X) and same_y, "It wrote to X or y.")
    require(_close(first, again), "M differs between two runs. Seed a generator inside the method.")


def order(method: type[Method]) -> None:
    """M does not depend on the order of the rows, and follows that of the columns."""
    data = _samples(method)
    M, shuffled = _matrix(method, data), data.take(np.random.default_rng(0).permutation(N))
    require(_close(_matrix(method, shuffled), M), "M changes with the order of the rows.")
    swap = np.array([2, 1, 0, *range(3, P)])
    swapped = _matrix(method, replace(data, X=data.X[:, swap]))
    require(_close(swapped, M[swap][:, swap]), "M does not follow a swap of two columns.")


def recovery(method: type[Method]) -> str | None:
    """With default settings it finds the variables of an easy signal: a monotone link or a symmetric one."""
    links = list(LINKS) if method.needs_response else ["monotone"]
    found = [link for link in links if _finds(_fit(method, _samples(method, link=link)))]
    require(found, "It missed the active variables of every easy problem, or found no signal in them.")
    return f"finds {' and '.join(found)} links" if method.needs_response else None


def tuning(method: type[Method]) -> None:
    """Both built-in criteria give a sound solution, with more variables than samples too."""
    for criterion, n, p in (("criterion", N, P), ("cv", N, P), ("auto", 50, 60)):
        with during(f"tuning={criterion!r} at {n} x {p}"):
            data = _samples(method, n=n, p=p)
            fit = _fit(method, data, tuning=criterion, polish=False)
            require_sound(replace(pose(data, fit.settings).problem, d=fit.solution.d), fit.solution)


def noise(method: type[Method]) -> None:
    """It does not make a habit of finding signal in noise."""
    fits = (_fit(method, _samples(method, strength=0, seed=seed)) for seed in range(3))
    require(not all(fit.signal for fit in fits), "It found signal in three draws of pure noise.")


def responses(method: type[Method]) -> str | None:
    """It fits each kind of response that it declares."""
    if not method.needs_response:
        return "needs none"
    for kind in method.responses:
        with during(kind):
            response = _fit(method, _samples(method, kind=kind)).response
            require(
                response and response.kind == kind, "It must set `response` to the response that it read."
            )
    refused = [kind for kind in get_args(ResponseKind) if kind not in method.responses]
    return f"refuses {', '.join(refused)}" if refused else None


def weights(method: type[Method]) -> str | None:
    """Samples of weight zero have no influence on M; or else weights are refused."""
    data = replace(_samples(method), weights=np.arange(N) % 3.0)
    if not method.supports_weights:
        return _refusal(method, data)
    spoilt = replace(data, X=np.where(data.weights[:, None] > 0, data.X, 5.0))  # type: ignore[index]
    require(_close(_matrix(method, spoilt), _matrix(method, data)), "Samples of weight zero change M.")
    return None


def covariates(method: type[Method]) -> str | None:
    """Adding a covariate to the other columns does not change M; or else covariates are refused."""
    data = _samples(method)
    if not method.supports_covariates:
        return _refusal(method, data, adjust_for=[0])
    confounded = replace(data, X=data.X + data.X[:, [0]])
    matrices = (_matrix(method, each, adjust_for=[0]) for each in (data, confounded))
    require(_close(*matrices), "M changes when a covariate is added to the other columns.")
    return None


def model(method: type[Method]) -> None:
    """A fit can be assessed on held-out samples, saved as JSON, and applied again."""
    data = _samples(method)
    analysis = Analysis(data, _fit(method, data, n_components=1, sparsity=2))
    require(len(analysis.assess(folds=2, repeats=1).summary), "Its assessment has no measure.")
    with TemporaryDirectory() as folder:
        analysis.model.save(path := Path(folder) / "model.json")
        scores = Model.load(path).transform(data.X[:, : method.tables(data)[0].stop])
    require(_close(scores, method.table_scores(analysis.fit, data)[0]), "The saved model gives other scores.")


METHOD_CHECKS = (
    *(declaration, problem, determinism, order, recovery, tuning, noise),
    *(responses, weights, covariates, model),
)


def _samples(
    method: type[Method],
    *,
    link: str = "monotone",
    kind: ResponseKind | None = None,
    strength: float = 1,
    n: int = N,
    p: int = P,
    seed: int = 0,
) -> Data:
    """Samples of the form that the method takes, in which the `ACTIVE` columns drive y, or else are correlated."""
    rng = np.random.default_rng(seed)
    X, errors = rng.standard_normal((n, p)), rng.standard_normal((n, 2))
    if not method.needs_response:
        X[:, ACTIVE] += 2 * strength * errors[:, [0]]
        return replace(Data.of(X), split=P // 2 if method.n_tables == 2 else None)
    values = strength * LINKS[link](X[:, ACTIVE].sum(axis=1))[:, None] + 0.3 * errors
    survival = np.empty(n, dtype=SURVIVAL)
    survival["event"], survival["time"] = errors[:, 1] < 0.5, np.exp(values[:, 0])
    classes = np.where(values[:, 0] > np.median(values[:, 0]), "high", "low")
    forms = {"numbers": values[:, 0], "classes": classes, "several": values, "censored": survival}
    return Data.of(X, forms[kind or next(kind for kind in forms if kind in method.responses)])


def _settings(method: type[Method], **changes: object) -> Settings:
    return replace(Settings(method=method), **changes)  # type: ignore[arg-type]


def _fit(method: type[Method], data: Data, **changes: object) -> Fit:
    return fit_model(data, _settings(method, **changes))


def _matrix(method: type[Method], data: Data, **changes: object) -> Array:
    return pose(data, _settings(method, screen=P, **changes)).problem.M.dense()


def _finds(fit: Fit) -> bool:
    return set(ACTIVE) <= set(fit.support.tolist()) and len(fit.support) <= P // 2 and fit.signal is not False


def _close(A: Array, B: Array) -> bool:
    return A.shape == B.shape and bool(np.abs(A - B).max() <= TOLERANCE * np.abs(B).max())


def _refusal(method: type[Method], data: Data, **changes: object) -> str:
    try:
        pose(data, _settings(method, **changes))
    except InputError:
        return "refuses them"
    raise Failure("It accepts them against its declaration. Call super().check(data, settings).")
