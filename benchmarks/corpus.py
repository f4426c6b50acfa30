"""The default fit on the public data sets of index.csv: its scores beside glmnet's, and its speed beside adelie.

`scores` uses the splits behind glmnet's figures in index.csv. `speed` needs adelie, which pins an old NumPy: set
ADELIE_PYTHON to the interpreter of an environment that has it.
"""

import os
import subprocess
import sys
import tempfile
import time
from functools import cache, partial

import numpy as np
import pandas as pd
from common import data_file, real_data, seconds, show
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

from sparsegev import Data, fit_model
from sparsegev.model.predictors import fit_predictor, input_bounds, predictor_inputs

ADELIE = """
import logging, sys, time
import adelie, numpy as np
adelie.logger.logger.setLevel(logging.CRITICAL)
X, y = (np.load(sys.argv[1])[name] for name in "Xy")
X = X[:, X.std(axis=0) > 0]
X = np.asfortranarray((X - X.mean(axis=0)) / X.std(axis=0))
if y.dtype.kind == "f":
    glm = adelie.glm.gaussian(y)
else:
    glm = adelie.glm.binomial(y * 1.0) if y.max() == 1 else adelie.glm.multinomial(np.eye(y.max() + 1)[y])
times = []
for _ in range(3):
    start = time.perf_counter()
    adelie.cv_grpnet(X, glm, n_folds=5, min_ratio=0.01, seed=0, progress_bar=False).fit(X, glm, progress_bar=False)
    times.append(time.perf_counter() - start)
print(np.median(times))
"""

load = cache(real_data)


def index():
    """The sets whose response is classes or a number."""
    table = pd.read_csv(data_file("index").with_name("index.csv"))
    return table[table.task.isin(["classes", "number"])]


def held_out(entry, **settings):
    """One set's measures, pooled over the held-out samples."""
    (X, y), classes = load(entry.name), entry.task == "classes"
    splitter = RepeatedStratifiedKFold if classes else RepeatedKFold
    scores, sizes, times, right, surest = [], [], [], [], []
    for train, test in splitter(n_splits=5, n_repeats=2 if len(y) <= 200 else 1, random_state=0).split(X, y):
        data, start = Data.of(X[train], y[train]), time.process_time()
        fit = fit_model(data, **settings)
        times.append(time.process_time() - start)
        sizes.append(len(fit.support))
        predictor, inputs = fit_predictor(fit, data), predictor_inputs(fit, X[test], input_bounds(fit, data))
        predicted = predictor.predict(inputs)
        scores.extend(predicted == y[test] if classes else 1 - (predicted - y[test]) ** 2 / y.var())
        if classes:
            probabilities = predictor.predict_proba(inputs)
            right.extend(probabilities[predictor.classes == y[test, None]])
            surest.extend(probabilities.max(axis=1))
    is_sure = np.greater(surest, 0.99)
    return {
        "data": entry.name,
        "score": np.mean(scores),
        "glmnet": entry.glmnet_score,
        "variables": np.mean(sizes),
        "glmnet's": entry.glmnet_size,
        "log-loss": -np.mean(np.log(right)) if classes else np.nan,
        "glmnet's log-loss": entry.glmnet_log_loss,
        "calls over 99%": int(is_sure.sum()),
        "wrong": int(np.sum(is_sure & np.less(right, 0.5))),
        "ms": 1000 * np.mean(times),
    }


def summary(rows):
    """Means over the sets. Those of the variables and times are geometric."""
    table = pd.DataFrame(rows)
    lead = table["score"] - table["glmnet"]
    return {
        "lead over glmnet": f"{lead.mean():+.4f}",
        "share of its variables": np.exp(np.log(table["variables"] / table["glmnet's"]).mean()),
        "sets 0.05 behind": int(np.sum(lead < -0.05)),
        "log-loss": table["log-loss"].mean(),
        "wrong at 99%": f"{table['wrong'].sum()} of {table['calls over 99%'].sum()}",
        "ms": np.exp(np.log(table["ms"]).mean()),
    }


def scores():
    rows = [held_out(entry) for entry in index().itertuples()]
    show("Held-out accuracy or R^2", rows)
    show("All sets", [summary(rows)])


def speed():
    rows = []
    for entry in index().query("n < 250").itertuples():
        X, y = load(entry.name)
        with tempfile.NamedTemporaryFile(suffix=".npz") as file:
            np.savez(
                file, X=X, y=np.unique(y, return_inverse=True)[1] if entry.task == "classes" else y * 1.0
            )
            file.flush()
            command = [
                os.environ.get("ADELIE_PYTHON", sys.executable),
                "-W",
                "ignore",
                "-c",
                ADELIE,
                file.name,
            ]
            theirs = float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
        (ours,) = seconds(partial(fit_model, Data.of(X, y)), repeats=3)
        rows.append(
            {"data": entry.name, "ms": 1000 * ours, "adelie ms": 1000 * theirs, "speed-up": theirs / ours}
        )
    means = {key: np.exp(np.mean([np.log(row[key]) for row in rows])) for key in list(rows[0])[1:]}
    show(
        "A whole fit beside adelie's cross-validation and refit", [*rows, {"data": "geometric mean"} | means]
    )


if __name__ == "__main__":
    for part in [part for part in (scores, speed) if part.__name__ in sys.argv] or (scores, speed):
        part()
