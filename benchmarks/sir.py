"""The default fit: its speed beside abess, what it recovers from few samples, and how well it searches."""

import sys
import time
import warnings
from functools import partial
from itertools import combinations, product

import numpy as np
from common import abess_fit, real_data, seconds, show
from scipy.stats import gmean

from sparsegev import NoSignalWarning, Problem, SparseSIR, simulate, solve

SEED = 700_000  # apart from the seeds of the tests
SIZES = [(1000, 600), (1000, 4000), (8000, 900)]


def speed():
    """In turns, each of our fits starts with the caches that abess left. In a row, it has its own, as in a study."""
    rows = []
    for (n, p), polish in product(SIZES, (False, "auto")):
        in_a_row, in_turns = [], []
        for seed, (model, rho) in enumerate(product("abcd", (0.0, 0.5))):
            data = simulate(f"tang_{model}", n=n, p=p, rho=rho, seed=SEED + seed)
            X, y = np.ascontiguousarray(data.X), data.y
            calls = partial(SparseSIR(polish=polish).fit, X, y), abess_fit(X, y)
            in_a_row.append([seconds(call, budget=0.3)[0] for call in calls])
            in_turns.append(seconds(*calls, budget=0.4, warm_up=False))
        ours, theirs = 1000 * gmean(in_a_row)
        rows.append(
            {"n": n, "p": p, "polish": str(polish), "ms": ours, "abess ms": theirs, "speed-up": theirs / ours}
            | {"least of 8 models": min(b / a for a, b in in_a_row)}
            | {"speed-up in turns": gmean([b / a for a, b in in_turns])}
        )
    show("A whole fit, with s and d automatic: geometric means", rows)


def small_samples(replicates=200):
    rows = []
    for d in ("auto", 2):
        draws = (simulate("tang_b", n=200, rho=0.5, seed=SEED + k) for k in range(replicates))
        exact = [
            np.array_equal(SparseSIR(d).fit(data.X, data.y).fit_.support, data.support) for data in draws
        ]
        rows.append({"d": d, "exact support": np.mean(exact)})
    show(f"Model (b) at n=200, p=600, rho=0.5: {replicates} runs", rows)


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


def lymphoma():
    start = time.perf_counter()
    objective = SparseSIR(2, 10, screen=100, shrinkage=0).fit(*real_data("lymphoma")).objective_
    show(
        "Lymphoma, 100 screened genes, d=2, s=10",
        [{"objective": f"{objective:.4f}", "s": time.perf_counter() - start}],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", NoSignalWarning)
    parts = [speed, small_samples, search, no_signal, lymphoma]
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part()
