"""The solver `exact`: agreement with enumeration, the time of a proof, and how well it keeps its time limit."""

import time
from dataclasses import replace
from itertools import combinations

import numpy as np
from common import seconds, show

from sparsegev import Data, Problem, Settings, Solution, simulate, solve
from sparsegev.methods import pose


def sir(d, s, **settings):
    """A function that poses model (b) afresh, so that no covariance is cached."""
    data = simulate("tang_b", **settings)
    return lambda: replace(
        pose(Data.of(data.X, data.y), Settings(n_slices=6, basis="splines")).problem, d=d, s=s
    )


def indefinite(p, d, s, seed=0, collinear=False):
    rng = np.random.default_rng(seed)
    X, W = rng.standard_normal((2 * p, p)), rng.standard_normal((2 * p, 2 * p))
    if collinear:
        X[:, 0], X[:, 1] = X[:, 2], X[:, 3] - X[:, 4]
    return Problem.from_matrices(X.T @ (W + W.T) @ X, X.T @ X, d=d, s=s)


def agreement(d, collinear, count=30):
    agreed = 0
    for seed in range(count):
        problem = indefinite(12, d, 5, seed, collinear)
        optimum = max(Solution.on_support(problem, A).objective for A in combinations(range(12), 5))
        agreed += np.isclose(solve(problem, "exact").upper_bound, optimum, rtol=1e-8)
    return {"d": d, "collinear columns": collinear, "agrees": f"{agreed} of {count}"}


def proof(p, rho, count):
    poses = [sir(2, 8, n=1000, p=p, rho=rho, seed=seed) for seed in range(count)]
    solutions = [solve(pose(), "exact") for pose in poses]
    times = seconds(*(lambda pose=pose: solve(pose(), "exact") for pose in poses), repeats=3)
    return {
        "p": p,
        "rho": str(rho),
        "proved": f"{sum(solution.converged for solution in solutions)} of {count}",
        "most nodes": max(solution.details["nodes"] for solution in solutions),
        "median s": np.median(times),
        "slowest s": times.max(),
    }


def hard_proof(p, s, seeds, target):
    data = [simulate("tang_b", n=120, p=p, rho=0.8, seed=seed) for seed in range(seeds)]
    posed = [pose(Data.of(draw.X, draw.y), Settings(n_slices=5)).problem for draw in data]
    problems = [replace(problem, d=4, s=s) for problem in posed]
    times = seconds(*(lambda problem=problem: solve(problem, "exact") for problem in problems), repeats=3)
    return {"p": p, "s": s, "median s": np.median(times), "slowest s": times.max(), "target s": target}


def stop(name, problem):
    start = time.perf_counter()
    solution = solve(problem, "exact", time_limit=2)
    taken = time.perf_counter() - start
    return {"problem": name, "s taken": taken, "objective": solution.objective, "bound": solution.upper_bound}


if __name__ == "__main__":
    show("Enumeration: indefinite M, p=12, s=5", [agreement(d, c) for d in (1, 2, 3) for c in (False, True)])
    settings = [(100, 0.0, 10), (100, 0.5, 10), (100, 0.8, 10), (200, 0.5, 3)]
    show(
        "Proofs: model (b), n=1000, d=2, s=8 (target: under 1 s at p=100)", [proof(*row) for row in settings]
    )
    show(
        "Hard proofs: model (b), n=120, rho=0.8, five slices, d=4",
        [hard_proof(30, 6, 10, 0.06), hard_proof(40, 8, 5, 2.4)],
    )
    hard = {
        "model (b), n=100, p=1000, s=10": sir(2, 10, n=100, p=1000)(),
        "model (b), n=2000, p=1000, s=300": sir(2, 300, n=2000, p=1000)(),
        "indefinite, p=100, s=10": indefinite(100, 2, 10),
        "indefinite, p=1000, s=200": indefinite(1000, 2, 200),
    }
    show("A time limit of 2 s", [stop(*item) for item in hard.items()])
