"""SparsePCA beside abess; SparseCCA on nutrimouse and on wide tables; symmetric links; and signal in noise."""

import warnings
from unittest.mock import patch

import abess
import numpy as np
from common import real_data, seconds, show
from sklearn.model_selection import KFold, cross_validate

from sparsegev import NoSignalWarning, SparseCCA, SparseGEV, SparsePCA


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


def wide_cca_row(link):
    """70 training samples of two tables of 3,000 columns, and 200 held out."""
    rng = np.random.default_rng(0)
    X, Y = rng.standard_normal((2, 270, 3000))
    if link == "two columns to one":
        Y[:, 0] = X[:, 0] + X[:, 1] + 0.5 * Y[:, 0]
    elif link == "a factor behind ten of each":
        factor = 1.5 * rng.standard_normal((270, 1))
        X[:, :10] += factor
        Y[:, :10] += factor
    cca = SparseCCA()
    (time,) = seconds(lambda: cca.fit(X[:70], Y[:70]), repeats=3, budget=0.5)
    return {
        "link": link,
        "seconds": time,
        "s": len(cca.fit_.support),
        "held-out correlation": cca.score(X[70:], Y[70:]),
    }


LINKS = {
    "square of two": (2, lambda X: (X[:, 0] + X[:, 1]) ** 2),
    "square of five": (5, lambda X: X[:, :5].sum(axis=1) ** 2 / 2.5),
    "product": (2, lambda X: 2 * X[:, 0] * X[:, 1]),
    "line and square": (4, lambda X: X[:, 0] + X[:, 1] + (X[:, 2] + X[:, 3]) ** 2 / 2),
}


def symmetric_row(name, runs=20):
    """The share of runs at 500 x 300 with exactly the true variables."""
    (s, link), row = LINKS[name], {"link": name}
    draws = [np.random.default_rng(seed).standard_normal((500, 301)) for seed in range(runs)]
    for method in ("save", "phd", "directional"):
        fits = (SparseGEV(method).fit(X[:, :300], link(X) + 0.4 * X[:, 300]) for X in draws)
        row[method] = np.mean([fit.get_support(indices=True).tolist() == list(range(s)) for fit in fits])
    return row


NOISES = {
    "normal": lambda values: values,
    "log-normal": lambda values: np.exp(1.5 * values),
    "zero-inflated": lambda values: np.where(values > 1, np.exp(2 * values), 0),
}


def false_signal_row(name, runs=40):
    """The share of runs that find signal in independent tables of 300 x 100 and 300 x 30."""
    draws = [NOISES[name](np.random.default_rng(seed).standard_normal((300, 130))) for seed in range(runs)]
    second = {"pca": 100, "cca": slice(100, None), "save": 100}
    return {"noise": name} | {
        method: np.mean([SparseGEV(method).fit(X[:, :100], X[:, columns]).signal_ for X in draws])
        for method, columns in second.items()
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", NoSignalWarning)
    links = ("none", "two columns to one", "a factor behind ten of each")
    show("SparseCCA at 70 x 6000", [wide_cca_row(link) for link in links])
    show("Exact recovery of symmetric links", [symmetric_row(name) for name in LINKS])
    show("Signal found in noise", [false_signal_row(name) for name in NOISES])
    sizes = [(200, 500, 10), (500, 1000, 20), (100, 2000, 10)]
    rows = [beside_abess("spiked", spiked(n, p, s, seed), s) for seed, (n, p, s) in enumerate(sizes)]
    show("SparsePCA beside abess, d = 1: simulated", rows)
    rows = [beside_abess(name, real_data(name)[0], s) for name in ("lymphoma", "colon") for s in (5, 20, 50)]
    show("SparsePCA beside abess, d = 1: real data", rows)
    genes, lipids = (real_data(f"nutrimouse_{name}")[0] for name in ("gene", "lipid"))
    rows = [cca_row(genes, lipids, d, s) for d, s in ((1, 4), (1, 10), (2, 12), ("auto", "auto"))]
    show("SparseCCA on nutrimouse: means over directions and 4 folds", rows)
