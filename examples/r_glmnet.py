"""R's `cv.glmnet` as a competitor in a study. It needs Rscript, with the package glmnet.

Each worker starts R once and keeps it. R times the fit itself, so neither its start-up nor the passing of the
samples counts. To enter another R package, copy this file and r_glmnet.R, and change `compete` there.
"""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse import issparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator


@cache
def _r():
    """The R process, which ends when this one does."""
    script = Path(__file__).with_name("r_glmnet.R")
    return subprocess.Popen(["Rscript", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def cv_glmnet(X, y, weights=None, **job):
    """The seconds, the chosen lambda, and the (1 + p) x k intercepts and coefficients."""
    n, p = X.shape
    arrays = {
        "X": X.toarray() if issparse(X) else X,
        "y": y,
        "weights": np.ones(n) if weights is None else weights,
    }
    with TemporaryDirectory() as name:
        folder = Path(name)
        for file, values in arrays.items():
            np.asarray(values, dtype=float).T.tofile(folder / file)  # R stores a matrix by column
        (folder / "job").write_text("".join(f"{key}: {value}\n" for key, value in (job | {"n": n}).items()))
        print(folder, file=_r().stdin, flush=True)
        if (answer := _r().stdout.readline().strip()) != "ok":
            raise RuntimeError(f"R failed: {answer or 'it stopped. Is glmnet installed?'}")
        result = np.fromfile(folder / "result")
    return result[0], result[1], result[2:].reshape(-1, p + 1).T


def lasso(X, y, d, folds=5):
    """The short form of a competitor: a function that returns a basis, here with its own time."""
    seed = np.random.randint(2**31 - 1)  # noqa: NPY002 - a study seeds the global generator for each draw
    seconds, _, found = cv_glmnet(X, y, family="gaussian", alpha=1, folds=folds, rule="lambda.min", seed=seed)
    return found[1:], seconds


class Glmnet(BaseEstimator):
    """The long form: an estimator, which is also scored by its own predictions.

    `family` is "gaussian" (one response or several), "classes" or "cox". With "auto", a response of text or of
    whole numbers with at most 20 values is classes.
    """

    def __init__(self, family="auto", alpha=1.0, folds=5, rule="lambda.min", random_state=0):
        self.family = family
        self.alpha = alpha
        self.folds = folds
        self.rule = rule
        self.random_state = random_state

    def fit(self, X, y, sample_weight=None):
        family = _family(y) if self.family == "auto" else self.family
        if family == "classes":
            self.classes_, y = np.unique(y, return_inverse=True)
            family = "binomial" if len(self.classes_) == 2 else "multinomial"
        elif family == "cox":
            y = np.column_stack([y["time"], y["event"]])
        elif y.ndim == 2:
            family = "mgaussian"
        job = {"alpha": self.alpha, "folds": self.folds, "rule": self.rule, "seed": self.random_state}
        self.fit_seconds_, self.lambda_, found = cv_glmnet(X, y, sample_weight, family=family, **job)
        self.intercept_, self.coef_ = found[0], found[1:].T
        return self

    def predict(self, X):
        if hasattr(self, "classes_"):
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        linear = X @ self.coef_.T + self.intercept_
        return linear[:, 0] if linear.shape[1] == 1 else linear

    def predict_proba(self, X):
        linear = X @ self.coef_.T + self.intercept_
        return expit(np.hstack([-linear, linear])) if linear.shape[1] == 1 else softmax(linear, axis=1)


def _family(y):
    if y.dtype.names:
        return "cox"
    is_code = y.ndim == 1 and y.dtype.kind in "iu" and len(np.unique(y)) <= 20
    return "classes" if is_code or y.dtype.kind in "bOSU" else "gaussian"
