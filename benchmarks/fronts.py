"""SparsePCA beside abess, and SparseCCA on nutrimouse."""

from unittest.mock import patch

import abess
import numpy as np
from common import real_data, seconds, show
from sklearn.model_selection import KFold, cross_validate

from sparsegev import SparseCCA, SparsePCA


def spiked(n, p, k, seed):
    """Unit noise, plus one factor with variance 10 on k random columns."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, p))
    X[:, rng.choice(p, k, replace=False)] += np.sqrt(10 / k) * rng.standard_normal((n, 1))
    return X


def abess_component(X, s):
    """A function that runs abess on X: the covariance, then its compiled search with its default settings.

    With n < p, abess 0.4.11's `fit(X)` returns all ones without searching, and `fit(Sigma=...)` first takes every
    eigenvalue. To charge it for neither, its settings are read from a small fit and its search is called directly.
    """
    search = abess.decomposition.pywrap_PCA
    with patch("abess.decomposition.pywrap_PCA", return_value=[None]) as call:
        abess.SparsePCA(support_size=s).fit(np.eye(s + 1))
    (n, p), settings = X.shape, list(call.call_args.args[6:])
    settings[7] = list(range(p))  # each variable is its own group
    return lambda: search(X - X.mean(axis=0), np.ones(n), n, p, 0, np.cov(X.T), *settings)[0]


def beside_abess(name, X, s):
    """Both are given X, and scored by the variance along their unit direction."""
    ours, theirs = lambda: SparsePCA(1, s).fit(X).components_, abess_component(X, s)
    directions = [ours().ravel(), theirs().ravel()]
    assert [np.count_nonzero(v) for v in directions] == [s, s]
    our_time, their_time = seconds(ours, theirs, repeats=3, budget=0.5)
    our_variance, their_variance = (np.var(X @ v) / (v @ v) for v in directions)
    return {
        "data": f"{name}, {X.shape[0]} x {X.shape[1]}",
        "s": s,
        "variance": f"{our_variance:.6g}",
        "abess variance": f"{their_variance:.6g}",
        "ms": round(1000 * our_time),
        "abess ms": round(1000 * their_time),
        "speed-up": their_time / our_time,
    }


def cca_row(X, Y, d, s):
    """Everything automatic is chosen again inside each training fold."""
    folds = KFold(4, shuffle=True, random_state=0)
    result = cross_validate(SparseCCA(d, s), X, Y, cv=folds, return_train_score=True, return_estimator=True)
    fits = result["estimator"]
    return {
        "d": d,
        "s": s,
        "directions": np.mean([fit.n_components_ for fit in fits]),
        "genes": np.mean([len(fit.x_support_) for fit in fits]),
        "lipids": np.mean([len(fit.y_support_) for fit in fits]),
        "training correlation": result["train_score"].mean(),
        "held-out correlation": result["test_score"].mean(),
    }


if __name__ == "__main__":
    sizes = [(200, 500, 10), (500, 1000, 20), (100, 2000, 10)]
    rows = [beside_abess("spiked", spiked(n, p, s, seed), s) for seed, (n, p, s) in enumerate(sizes)]
    show("SparsePCA beside abess, d = 1: simulated", rows)
    rows = [beside_abess(name, real_data(name)[0], s) for name in ("lymphoma", "colon") for s in (5, 20, 50)]
    show("SparsePCA beside abess, d = 1: real data", rows)
    genes, lipids = (real_data(f"nutrimouse_{name}")[0] for name in ("gene", "lipid"))
    rows = [cca_row(genes, lipids, d, s) for d, s in ((1, 4), (1, 10), (2, 12), ("auto", "auto"))]
    show("SparseCCA on nutrimouse: means over directions and 4 folds", rows)
