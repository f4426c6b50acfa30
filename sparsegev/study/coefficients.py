"""Read the directions of a fitted scikit-learn estimator, in the units of the X that it was given."""

from typing import Any

import numpy as np

from sparsegev.errors import UnsupportedError
from sparsegev.linalg.arrays import CHUNK, Array, Matrix, chunks, is_sparse

ROUNDING = 1e-10  # a smaller relative change in a pipeline's output is no change


def final_step(estimator: Any) -> Any:
    """The estimator that has the coefficients, inside any pipelines and searches."""
    return _steps(estimator)[-1]


def basis_of(estimator: Any, X: Matrix) -> Array:
    """The directions of an estimator that was fitted to X, as the columns of a p x k matrix."""
    *transformers, last = _steps(estimator)
    rows = getattr(last, "components_", getattr(last, "coef_", None))
    if rows is None:
        raise UnsupportedError(
            f"{type(last).__name__} has neither coef_ nor components_, so it gives no basis."
        )
    basis = _dense(rows).T
    return _through(transformers, basis.reshape(len(basis), -1), X) if transformers else basis


def _steps(estimator: Any) -> list[Any]:
    if hasattr(estimator, "best_estimator_"):
        return _steps(estimator.best_estimator_)
    if hasattr(estimator, "named_steps"):
        used = [step for step in estimator.named_steps.values() if step not in (None, "passthrough")]
        return [inner for step in used for inner in _steps(step)]
    return [estimator]


def _through(transformers: list[Any], basis: Array, X: Matrix) -> Array:
    """Carry a basis back through steps that scale, select or project, by moving one column of X at a time."""

    def transform(values: Matrix) -> Array:
        for step in transformers:
            values = step.transform(values)
        return _dense(values)

    p = X.shape[1]
    moves = _dense(abs(X).max(axis=0)).ravel()
    moves[moves == 0] = 1
    origin, slopes = transform(np.zeros((1, p))), []
    if len(basis) != origin.shape[1]:
        basis = basis.T  # abess stores its coefficients the other way round
    for part in chunks(p, CHUNK // p):
        moved = transform(np.eye(len(moves[part]), p, part.start) * moves)
        change = np.where(np.abs(moved - origin) <= ROUNDING * np.abs(origin), 0, moved - origin)
        slopes.append(change @ basis / moves[part, None])
    found, scores = np.vstack(slopes), (transform(X) - origin) @ basis
    if not np.abs(X @ found - scores).max() <= 1e-4 * np.abs(scores).max():
        raise UnsupportedError("The pipeline's steps are not linear, so its coefficients give no basis in X.")
    return found


def _dense(values: Any) -> Array:
    return np.asarray(values.toarray() if is_sparse(values) else values, dtype=float)
