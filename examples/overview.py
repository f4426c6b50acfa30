"""Draw the README's picture from the results of tang-main.yaml.

Run `python examples/overview.py RESULTS_FOLDER docs/overview.svg`.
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

if __name__ == "__main__":
    results = pd.read_csv(Path(sys.argv[1], "results.csv")).query("n == 1000")
    points = results.groupby("solver").agg(time=("time", "median"), exact=("exact_recovery", "mean"))
    with style():
        axes = new_axes(6.4, 3.2)
        for solver, name in NAMES.items():
            x, y = 1000 * points.time[solver], 100 * points.exact[solver]
            axes.scatter(x, y, s=60, color=COLORS[0] if solver == "default" else "grey", zorder=3)
            shift, side = (-8, "right") if solver == "natural_ssir" else (8, "left")
            axes.annotate(name, (x, y), xytext=(shift, 0), textcoords="offset points", ha=side, va="center")
        axes.set(
            xscale="log", xlim=(4, 2000), ylim=(0, 104), title="Four simulated models, n = 1000, p = 600"
        )
        axes.set(xlabel="Milliseconds for a tuned fit", ylabel="Exactly the right variables (%)")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.figure.savefig(sys.argv[2], facecolor="white", metadata={"Date": None})
