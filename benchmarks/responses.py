"""Censored times and several responses on public data, beside R's cv.glmnet.

The scores and sizes of glmnet are those of index.csv, on the same splits. Its time is measured if Rscript is there.
Arguments name the data sets to run; the default is all of them.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import data_file, seconds, show
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

from sparsegev import Data, fit_model
from sparsegev.model.measures import several_scores
from sparsegev.model.predictors import fit_predictor, input_bounds, predictor_inputs, response_names
from sparsegev.model.survival import concordance

GLMNET = """
suppressMessages({library(glmnet); library(survival)})
arguments <- commandArgs(trailingOnly = TRUE)
table <- as.matrix(read.csv(arguments[1]))
is_x <- startsWith(colnames(table), "v")
y <- if (arguments[2] == "cox") Surv(table[, "time"], table[, "event"]) else table[, !is_x]
x <- table[, is_x]
set.seed(0)
cat(min(replicate(2, system.time(cv.glmnet(x, y, family = arguments[2], nfolds = 5))[["elapsed"]])))
"""


def read(name, task):
    table = pd.read_csv(data_file(name))
    X = table.filter(regex="^v")
    return Data.of(X.to_numpy(), table[["event", "time"]] if task == "survival" else table.filter(regex="^y"))


def held_out(data, task):
    """The score, which is the folds' mean C-index or the responses' mean pooled R^2, and the mean size."""
    splitter = RepeatedStratifiedKFold if task == "survival" else RepeatedKFold
    splits = splitter(n_splits=5, n_repeats=2 if data.n <= 200 else 1, random_state=0)
    observed, predicted, sizes = [], [], []
    for train, test in splits.split(data.X, data.y["event"] if task == "survival" else None):
        fit = fit_model(data.take(train))
        inputs = predictor_inputs(fit, data.X[test], input_bounds(fit, data.take(train)))
        predicted.append(fit_predictor(fit, data.take(train)).predict(inputs))
        observed.append(data.y[test])
        sizes.append(len(fit.support))
    if task == "survival":
        return np.mean(list(map(concordance, observed, predicted))), np.mean(sizes)
    names = response_names(data.y, None)
    return several_scores(np.vstack(observed), np.vstack(predicted), names)["r2"], np.mean(sizes)


def glmnet_seconds(name, task):
    if not shutil.which("Rscript"):
        return np.nan
    command = ["Rscript", "-e", GLMNET.replace("\n", ";").strip(";"), data_file(name)]
    family = "cox" if task == "survival" else "mgaussian"
    return float(subprocess.run([*command, family], check=True, capture_output=True, text=True).stdout)


def compare(name, task, glmnet_score, glmnet_size):
    data = read(name, task)
    score, size = held_out(data, task)
    (ours,), theirs = (
        seconds(lambda: fit_predictor(fit_model(data), data), repeats=3),
        glmnet_seconds(name, task),
    )
    row = {"data": name, "task": task, "n": data.n, "p": data.p, "score": score, "glmnet's": glmnet_score}
    row |= {"variables": size, "share of glmnet's": size / glmnet_size}
    return row | {"seconds": ours, "times faster": theirs / ours}


def main():
    data_file("index")  # ends the script if there are no data
    index = pd.read_csv(Path(os.environ["SPARSEGEV_DATA"]) / "index.csv").query(
        "task in ('survival', 'several')"
    )
    if sys.argv[1:]:
        index = index[index["name"].isin(sys.argv[1:])]
    rows = [compare(*row) for row in index[["name", "task", "glmnet_score", "glmnet_size"]].to_numpy()]
    show("Held-out scores beside cv.glmnet", rows)
    table = pd.DataFrame(rows)
    means = [
        {"task": task}
        | dict(part[["score", "glmnet's"]].mean())
        | dict(np.exp(np.log(part[["share of glmnet's", "times faster"]]).mean()))
        for task, part in [*table.groupby("task"), ("all", table)]
    ]
    show("Means, geometric for ratios (targets: glmnet's score, half its variables, 4 times faster)", means)


if __name__ == "__main__":
    main()
