"""Print the results of the papers' studies as compact Markdown tables.

Run `python examples/summarise.py FOLDER`, where FOLDER holds a folder of results for each config that was run,
named as the config is: tang-main, tang-time, tang-wide, tang-lymphoma and mohammed.
"""

import sys
from pathlib import Path

import pandas as pd


def show(title, table, digits=2):
    """A title and a table. `digits` counts decimals or, if negative, significant digits."""

    def text(value):
        if isinstance(value, float) and not pd.isna(value):
            return f"{value:.{digits}f}" if digits >= 0 else f"{float(f'{value:.{-digits}g}'):g}"
        return "" if pd.isna(value) else str(value)

    names = table.index.names
    rows = [[*(name or "" for name in names), *map(str, table.columns)]]
    rows.append(["---"] * len(names) + ["---:"] * table.shape[1])
    for key, *values in table.itertuples(name=None):
        keys = key if isinstance(key, tuple) else (key,)
        rows.append([*(f"{k:g}" if isinstance(k, float) else str(k) for k in keys), *map(text, values)])
    print(f"\n**{title}**\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows))


def by_solver(results, rows, metric, statistic="mean"):
    table = results.groupby([*rows, "solver"], sort=False)[metric].agg(statistic).unstack()
    return table[results["solver"].unique()]


def counts(results):
    replicates = results.groupby("solver", sort=False)["replicate"].nunique()
    failed = (results["status"] != "ok").groupby(results["solver"], sort=False).sum()
    show("Runs", pd.DataFrame({"replicates": replicates, "failed tasks": failed}).T)


def recovery(results, axis, shown):
    """Exact recovery at some values of the axis, and the other metrics over all of it."""
    rows = ["data", "rho"]
    show("Exact recovery", by_solver(results[results[axis].isin(shown)], [*rows, axis], "exact_recovery"))
    for title, metric, statistic, digits in (
        ("Active set recovered", "active_recovery", "mean", 2),
        ("Inactive set recovered", "inactive_recovery", "mean", 2),
        ("Mean number of variables", "size", "mean", 1),
        ("Median largest canonical correlation", "max_correlation", "median", 4),
        ("Median smallest canonical correlation", "min_correlation", "median", 4),
    ):
        show(f"{title}, over every {axis}", by_solver(results, rows, metric, statistic), digits)


def times(results):
    show("Median seconds", by_solver(results, ["n", "p"], "time", "median"), -2)


def lymphoma(results):
    training, held_out = (
        results[results["data"] == name].groupby("solver", sort=False) for name in ("training", "held out")
    )
    table = {
        "genes: median (range)": training["size"].agg(
            lambda s: f"{s.median():g} ({s.min():g} to {s.max():g})"
        ),
        "separable in training": training["separable"].mean(),
        "median seconds": training["time"].median(),
        "held-out accuracy": held_out["accuracy"].mean(),
    }
    show("Table 1", pd.DataFrame(table), 3)


def mohammed(results):
    for title, metric in (("MSE of the direction", "direction_mse"), ("Held-out MSE of y", "prediction_mse")):
        show(f"{title}, over every r", by_solver(results, ["s", "n"], metric), 3)
        show(f"{title}, over every n and s", by_solver(results, ["r"], metric), 3)
        means = by_solver(results, ["s", "n", "r"], metric).drop(columns="default", errors="ignore")
        if means.shape[1]:
            wins = means.eq(means.min(axis=1), axis=0).groupby("s", sort=False).sum()
            show(f"{title}: settings in which each of the paper's methods is best", wins)


TABLES = {
    "tang-main": lambda results: recovery(results, "n", (1000, 2000, 3000)),
    "tang-time": times,
    "tang-wide": lambda results: recovery(results, "noise", (0, 0.1, 1, 10)),
    "tang-lymphoma": lymphoma,
    "mohammed": mohammed,
}

if __name__ == "__main__":
    files = {name: Path(sys.argv[-1], name, "results.csv") for name in TABLES}
    if len(sys.argv) != 2 or not any(file.exists() for file in files.values()):
        sys.exit(__doc__)
    for name, file in files.items():
        if file.exists():
            print(f"\n## {name}")
            results = pd.read_csv(file)
            counts(results)
            TABLES[name](results)
