"""Draw the README's picture from the results of tang-main.yaml.

Run `python examples/overview.py RESULTS_FOLDER docs/overview.svg [TIMES_FOLDER]`. Times need a quiet machine but few
replicates, so they can come from a second run.
"""

import sys
from pathlib import Path

import pandas as pd

from sparsegev.plots.style import COLORS, new_axes, style

NAMES = {
    "default": "sparsegev's default",
    "five_slices": "its search on five slices",
    "published": "splicing as published",
    "natural_ssir": "convex relaxation",
    "lasso_sir": "Lasso-SIR",
    "seas": "SEAS",
}


def by_solver(folder):
    return pd.read_csv(Path(folder, "results.csv")).query("n == 1000").groupby("solver")


if __name__ == "__main__":
    recovery = by_solver(sys.argv[1])["exact_recovery"].mean()
    times = by_solver(sys.argv[3] if len(sys.argv) > 3 else sys.argv[1])["time"].median()
    with style():
        axes = new_axes(6.4, 3.2)
        for solver, name in NAMES.items():
            x, y = 1000 * times[solver], 100 * recovery[solver]
            axes.scatter(x, y, s=60, color=COLORS[0] if solver == "default" else "grey", zorder=3)
            shift = {"five_slices": (-4, -13), "default": (-4, 12)}.get(solver, (8, 0))
            axes.annotate(name, (x, y), xytext=shift, textcoords="offset points", va="center")
        axes.set(
            xscale="log", xlim=(4, 500), ylim=(-5, 112), title="Four simulated models, n = 1000, p = 600"
        )
        axes.set(xlabel="Milliseconds for a tuned fit", ylabel="Exactly the right variables (%)")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.figure.savefig(sys.argv[2], facecolor="white", metadata={"Date": None})
