"""The default fit: its speed beside abess, what it recovers, how well it searches, and how it predicts."""

import sys
import time
import warnings
from functools import partial
from itertools import combinations, product

import numpy as np
from common import abess_fit, real_data, seconds, show
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold, cross_validate
from sklearn.pipeline import make_pipeline

from sparsegev import NoSignalWarning, Problem, SparseSIR, simulate, solve

SEED = 700_000  # apart from the seeds of the tests
SIZES = [(1000, 600), (1000, 4000), (8000, 900)]


def speed():
    rows = []
    for n, p in SIZES:
        times = []
        for seed, (model, rho) in enumerate(product("abcd", (0.0, 0.5))):
            data = simulate(f"tang_{model}", n=n, p=p, rho=rho, seed=SEED + seed)
            X, y = np.ascontiguousarray(data.X), data.y
            fits = (partial(SparseSIR(d).fit, X, y) for d in ("auto", data.basis.shape[1]))
            peer = abess_fit(X, y)
            times.append([seconds(fit, peer, budget=0.6) for fit in fits])
        for d, (ours, theirs) in zip(
            ("automatic", "given"), 1000 * np.transpose(times, (1, 2, 0)), strict=True
        ):
            rows.append(
                {"n": n, "p": p, "d": d, "ms": ours.mean(), "abess ms": theirs.mean()}
                | {"speed-up": theirs.mean() / ours.mean(), "least of 8 models": min(theirs / ours)}
            )
    show("A whole fit, with s automatic", rows)


def recovery(replicates=200):
    rows = []
    for model, rho in product("abcd", (0.0, 0.5)):
        results = []
        for seed in range(SEED, SEED + replicates):
            data = simulate(f"tang_{model}", n=1000, rho=rho, seed=seed)
            d = data.basis.shape[1]
            sir = SparseSIR(d).fit(data.X, data.y)
            found, true = np.linalg.qr(sir.components_.T)[0], np.linalg.qr(data.basis)[0]
            distance = np.sqrt(2 * d - 2 * np.sum((found.T @ true) ** 2))
            larger = simulate(f"tang_{model}", n=1500, rho=rho, seed=seed)
            right_d = SparseSIR().fit(larger.X, larger.y).n_components_ == d
            results.append((np.array_equal(sir.get_support(indices=True), data.support), distance, right_d))
        means = zip(
            ("exact support", "projection distance", "d right, n=1500"), np.mean(results, axis=0), strict=True
        )
        rows.append({"model": model, "rho": str(rho), **dict(means)})
    rows.append(
        {"model": "mean", "rho": ""} | {key: np.mean([row[key] for row in rows]) for key in list(rows[0])[2:]}
    )
    show(f"Recovery at n=1000, p=600, d given: {replicates} runs each", rows)


def enumerated(M, S, d, s):
    supports = np.array(list(combinations(range(len(M)), s)))
    blocks = supports[:, :, None], supports[:, None]
    T = np.linalg.inv(np.linalg.cholesky(S[blocks]))
    return np.linalg.eigvalsh(T @ M[blocks] @ T.mT)[:, -d:].sum(axis=1).max()


def sliced(k, n, p, rho):
    """M and Sigma of the k-th problem, on five slices, and its d."""
    data = simulate(f"tang_{'abcd'[k % 4]}", n=n, p=p, rho=rho, seed=SEED + k)
    X, slices = data.X - data.X.mean(axis=0), data.y.argsort().argsort() * 5 // n
    means = np.array([X[slices == h].mean(axis=0) for h in range(5)])
    return means.T @ means / 5, X.T @ X / n, data.basis.shape[1]


def full_rank(k, p):
    """A random M, indefinite for odd k, and a Sigma that is the identity for every third k."""
    rng = np.random.default_rng(SEED + k)
    A, B = rng.standard_normal((p, p)), rng.standard_normal((p, p + 10))
    return A + A.T if k % 2 else A @ A.T, B @ B.T if k % 3 else None, rng


def search(count=200):
    def share(name, outcomes):
        return {"question": name, "problems": len(outcomes), "share": float(np.mean(outcomes))}

    def at_least(problem, value):
        return solve(problem).objective >= value - 1e-9 * abs(value)

    hard, random, paper, rifle = [], [], [], []
    for k in range(count):
        M, S, d = sliced(k, 120, 26, 0.8)
        hard.append(at_least(Problem.from_matrices(M, S, d=d, s=5), enumerated(M, S, d, 5)))
        M, S, rng = full_rank(k, 16)
        d, s = int(rng.integers(1, 4)), int(rng.integers(3, 9))
        best = enumerated(M, np.eye(16) if S is None else S, d, s)
        random.append(at_least(Problem.from_matrices(M, S, d=d, s=s), best))
        M, S, d = sliced(
            k, int(rng.choice([100, 400])), int(rng.choice([40, 200])), rng.choice([0, 0.5, 0.9])
        )
        problem = Problem.from_matrices(M, S, d=d, s=int(rng.integers(3, 16)))
        paper.append(at_least(problem, solve(problem, rule="paper").objective))
        if "rifle" in sys.argv:
            problem = Problem.from_matrices(*((M, S) if k % 4 else full_rank(k, 100)[:2]), d=1, s=problem.s)
            rifle.append(at_least(problem, solve(problem, "rifle").objective))
    rows = [
        share("the optimum: SIR, n=120, p=26, rho=0.8, s=5", hard),
        share("the optimum: full-rank or indefinite M, p=16", random),
        share("at least the paper's rule: p up to 200", paper),
    ]
    show("The search, given s", rows + ([share("at least Rifle: d=1", rifle)] if rifle else []))


def no_signal(replicates=100):
    rows = []
    for n, p, classes in [(60, 2000, 0), (60, 2000, 3), (1000, 600, 0), (1000, 600, 3)]:
        rng, quiet = np.random.default_rng(SEED), []
        X = rng.standard_normal((n, p))
        for _ in range(replicates):
            quiet.append(
                not SparseSIR().fit(X, rng.permutation(n) % classes if classes else rng.random(n)).signal_
            )
        rows.append(
            {
                "n": n,
                "p": p,
                "y": f"{classes} classes" if classes else "continuous",
                "says so": np.mean(quiet),
            }
        )
    show(f"No signal: {replicates} runs each", rows)


def prediction():
    rows = []
    for name in ("lymphoma", "colon", "riboflavin", "gasoline"):
        X, y = real_data(name)
        classes = y.dtype == object
        folds = (RepeatedStratifiedKFold if classes else RepeatedKFold)(
            n_splits=5, n_repeats=10, random_state=SEED
        )
        model = make_pipeline(SparseSIR(), LinearDiscriminantAnalysis() if classes else LinearRegression())
        result = cross_validate(model, X, y, cv=folds, return_estimator=True)
        size = np.mean([fitted[0].get_support().sum() for fitted in result["estimator"]])
        rows.append(
            {
                "data": name,
                "score": result["test_score"].mean(),
                "variables": size,
                "s a fit": result["fit_time"].mean(),
            }
        )
    show("Held-out accuracy or R^2, 10 x 5 folds", rows)
    start = time.perf_counter()
    objective = SparseSIR(2, 10, screen=100, shrinkage=0).fit(*real_data("lymphoma")).objective_
    show(
        "Lymphoma, 100 screened genes, d=2, s=10",
        [{"objective": f"{objective:.4f}", "s": time.perf_counter() - start}],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", NoSignalWarning)
    parts = [speed, recovery, search, no_signal, prediction]
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part()
