"""From arrays or tables to an `Analysis`."""

from dataclasses import fields
from typing import Any

import numpy as np

from sparsegev.analysis.result import Analysis
from sparsegev.core.data import Data
from sparsegev.core.inputs import is_anndata, is_pandas
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError, listing, unknown
from sparsegev.methods import method_class
from sparsegev.model.fitting import fit_model
from sparsegev.preparation import whole_columns, with_obs, with_response


def analyze(
    X: Any,
    y: Any = None,
    estimator: Any = None,
    *,
    batches: Any = None,
    sample_weight: Any = None,
    **settings: Any,
) -> Analysis:
    """Fit a model, and keep it with its samples for further study.

    Parameters
    ----------
    X : array, sparse matrix, AnnData object, or pandas, Polars or Arrow table, of shape (n, p)
        A table may have empty cells, and text columns with a few levels.
    y : array, series or table, optional
        The response: classes, numbers, n x q numbers, or censored times with the fields `event` and `time`. For
        CCA it is the second table, and for PCA it only colours the plots.
    estimator : estimator, optional
        One of sparsegev's, fitted or not. Its method and parameters are used, and it is left as it is.
    batches : array of shape (n,), optional
        Samples that share a label, such as a patient's, stay together in folds, subsamples and permutations.
    sample_weight : array of shape (n,), optional
        How much each sample counts, in the fit and in the measures. Whole numbers mean repeated rows.
    **settings
        `method`, and any parameters of `SparseSIR`. With an AnnData object, `adjust_for` may name columns of `obs`,
        as `y`, `batches` and `sample_weight` may.

    Examples
    --------
    >>> from sparsegev import simulate
    >>> data = simulate("tang_c", n=500, p=50)
    >>> analysis = analyze(data.X, data.y)
    >>> len(analysis.variables)
    8
    >>> print(analysis.assess(repeats=1).summary.loc["r2", "mean"].round(1))
    0.7
    """
    chosen = _settings(estimator, settings)
    (X, y, batches, sample_weight), notes = with_response(X, y, batches, sample_weight)
    data = method_class(chosen.method).data_of(X, y, batches=batches, weights=sample_weight)
    if is_anndata(X):
        data = with_obs(data, X, chosen.adjust_for)
    fit = fit_model(data, whole_columns(chosen, data))
    ids = X.index.to_numpy() if is_pandas(X) else data.ids
    return Analysis(data, fit, response=_response_name(y, data), ids=ids, notes=notes)


def _settings(estimator: Any, given: dict[str, Any]) -> Settings:
    if estimator is not None:
        if not hasattr(estimator, "settings"):
            raise InputError(f"estimator must be one of sparsegev's, not {type(estimator).__name__}.")
        given = vars(estimator.settings()) | given
    if "preprocess" in given:  # the estimators' name for it, since they have a method called transform
        given["transform"] = given.pop("preprocess")
    valid = [field.name for field in fields(Settings)]
    for name in given.keys() - valid:
        raise InputError(unknown("setting", name, valid))
    if isinstance(seed := given.get("random_state"), np.random.RandomState):
        given = given | {"random_state": seed.randint(2**31)}
    return Settings(**given)


def _response_name(y: Any, data: Data) -> str:
    if isinstance(y, str):  # a column of an AnnData object's obs
        return y
    if data.y is not None and data.y.dtype.names:
        return "time"
    return listing(data.y_names, 4) if data.y_names else str(getattr(y, "name", None) or "y")
