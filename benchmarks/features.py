"""Every response and option of the default fit, through the estimator, the command line and a study.

The table ends with the largest gaps: the features that cost most, against a plain fit of the same shape.
"""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import apart, show
from everything import draw, milliseconds

import sparsegev as sg

SHAPES = {"650 x 430": (650, 430), "90 x 3100": (90, 3100), "23,000 x 70": (23_000, 70)}

# For each feature: its response columns, the estimator's parameters, its flags, and its entries in a study.
FEATURES = {
    "plain": (["y"], {}, [], {}),
    "no polish": (["y"], {"polish": False}, ["--no-polish"], {"polish": False}),
    "classes": (["label"], {}, [], {}),
    "several": (["y", "other"], {}, [], {}),
    "survival": (["event", "time"], {}, [], {}),
    "weights": (["y"], {}, ["--weights", "weight"], None),
    "covariates": (["y"], {"adjust_for": ["x0", "x1"]}, ["--adjust-for", "x0", "--adjust-for", "x1"], None),
    "log": (["y"], {"preprocess": "log"}, ["--transform", "log"], {"transform": "log"}),
    "rank": (["y"], {"preprocess": "rank"}, ["--transform", "rank"], {"transform": "rank"}),
    "empty cells": (["y"], {}, [], {}),
    "text column": (["y"], {}, [], {}),
    "s given": (["y"], {"sparsity": 6}, ["-s", "6"], {"sparsity": 6}),
    "cv": (["y"], {"tuning": "cv"}, ["--tuning", "cv"], {"tuning": "cv"}),
    "screen": (["y"], {"screen": 50}, ["--screen", "50"], {"screen": 50}),
}


def tables(n, p, feature):
    """The predictors, and every response."""
    X, y, labels = draw(n, p)
    rng, X = np.random.default_rng(0), pd.DataFrame(X + 10).add_prefix("x")
    if feature == "empty cells":
        X = X.mask(rng.random(X.shape) < 0.01)
    if feature == "text column":
        X["site"] = rng.choice(["north", "south", "east", "west"], n)
    death, exit = rng.exponential(np.exp(-y.clip(-2, 2))), rng.exponential(2, n)
    responses = {"y": y, "other": y + rng.standard_normal(n), "label": np.array(list("abc"))[labels]}
    responses |= {"event": death < exit, "time": np.minimum(death, exit), "weight": rng.uniform(0.5, 2, n)}
    return X, pd.DataFrame(responses)


def estimator(feature, X, Y):
    columns, parameters, _, _ = FEATURES[feature]
    weights = Y["weight"] if feature == "weights" else None
    return milliseconds(partial(sg.SparseSIR(**parameters).fit, X, Y[columns].squeeze(), weights))


def from_a_file(feature, X, Y, file):
    """The whole process of `sparsegev fit`, and the time of one task of a study."""
    columns, _, flags, entry = FEATURES[feature]
    X.join(Y[columns + (["weight"] if feature == "weights" else [])]).to_csv(
        file, index=False, float_format="%.6g"
    )
    if feature == "survival":
        roles, response = ["--time", "time", "--event", "event"], {"time": "time", "event": "event"}
    else:
        roles = [word for column in columns for word in ("--response", column)]
        response = {"response": columns if len(columns) == 1 else [columns]}
    command = [sys.executable, "-m", "sparsegev", "fit", file, *roles, *flags]
    times = {"command line": milliseconds(partial(subprocess.run, command, check=True, capture_output=True))}
    if entry is None:
        return times | {"in a study": ""}
    study = {
        "replicates": 3,
        "data": [{"file": str(file)} | response],
        "solvers": [{"name": "splicing"} | entry],
    }
    return times | {"in a study": apart(lambda: 1000 * sg.run_study(study)["time"].median())}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sg.SparseSIR(screen=20).fit(*draw(100, 50)[:2])  # import and compile once, before forking
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for feature in FEATURES:
            row = {name: estimator(feature, *tables(*shape, feature)) for name, shape in SHAPES.items()}
            first = tables(*SHAPES["650 x 430"], feature)
            rows.append({"feature": feature} | row | from_a_file(feature, *first, Path(folder) / "data.csv"))
    show("Milliseconds through the estimator, and at 650 x 430 from a file", rows)
    gaps = [
        {"feature": row["feature"], "shape": shape, "times a plain fit": row[shape] / rows[0][shape]}
        for row in rows
        for shape in SHAPES
        if isinstance(row[shape], float)
    ]
    show("The largest gaps", sorted(gaps, key=lambda gap: -gap["times a plain fit"])[:8])
