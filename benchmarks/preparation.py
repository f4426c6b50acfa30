"""What preparation costs and gains, and how often the check of a cohort's scale is wrong."""

import numpy as np
import pandas as pd
from common import data_file, real_data, seconds, show

from sparsegev import SparseSIR, simulate
from sparsegev.analysis import analyze
from sparsegev.model import ScaleError

CHANGES = {
    "x 10": lambda X: 10 * X,
    "/ 100": lambda X: X / 100,
    "+ 4 SD": lambda X: X + 4 * X.std(axis=0),
    "standardised": lambda X: (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-12),
}


def cost(n, p):
    drawn, rng = simulate("tang_b", n=n, p=p, seed=0), np.random.default_rng(0)
    frame = pd.DataFrame(drawn.X).add_prefix("x")
    tables = {
        "array": drawn.X,
        "data frame": frame,
        "with 1% of cells empty": frame.mask(rng.random(frame.shape) < 0.01),
        "with text of 2 levels": frame.assign(sex=rng.choice(["F", "M"], n)),
        "with text of 4 levels": frame.assign(site=rng.choice(list("ABCD"), n)),
    }
    times = seconds(*(lambda X=X: SparseSIR().fit(X, drawn.y) for X in tables.values()))
    rows = []
    for (name, X), time in zip(tables.items(), times, strict=True):
        support = SparseSIR().fit(X, drawn.y).get_support(indices=True)
        true = np.isin(support, drawn.support).sum()
        rows.append({"X": name, "ms": 1000 * time, "true variables": true, "others": len(support) - true})
    show(f"A default fit of model (b) at {n} x {p}", rows)


def gain():
    X, y = real_data("hmp_16s")
    rows = []
    for transform in (None, "log", "logcpm", "clr", "rank"):
        analysis = analyze(X, y, transform=transform)
        accuracy = analysis.assess(repeats=2, progress=False).summary.loc["accuracy", "mean"]
        rows.append({"transform": transform, "accuracy": accuracy, "variables": len(analysis.variables)})
    show("Held-out accuracy on hmp_16s", rows)


def is_refused(model, X):
    try:
        model.transform(X)
    except ScaleError:
        return True
    return False


def scale_check():
    index = pd.read_csv(data_file("index").with_name("index.csv"))
    refusals = {}
    for name, task in index.loc[index["task"].isin(["classes", "number"]), ["name", "task"]].to_numpy():
        X, y = real_data(name)
        held_out = np.random.default_rng(0).permutation(len(y)) % 3 == 0
        model, new, truth = analyze(X[~held_out], y[~held_out]).model, X[held_out], y[held_out]
        kind = truth if task == "classes" else np.searchsorted(np.quantile(truth, [0.25, 0.75]), truth)
        cohorts = {
            "one sample": [new[[i]] for i in range(len(new))],
            "five samples": [new[i : i + 5] for i in range(0, len(new) - 4, 5)],
            "one class, or one part of y's range": [new[kind == each] for each in np.unique(kind)],
            "all the held-out samples": [new],
        } | {f"the same, {label}": [change(new)] for label, change in CHANGES.items()}
        for label, each in cohorts.items():
            refusals.setdefault(label, []).extend(is_refused(model, cohort) for cohort in each)
    rows = [{"cohort": label, "tried": len(each), "refused": sum(each)} for label, each in refusals.items()]
    show("The check of scale, on a held-out third of each real data set", rows)


if __name__ == "__main__":
    cost(1000, 600)
    cost(200, 600)
    gain()
    scale_check()
