"""The metric `score` of corpus.yaml."""

import numpy as np

from sparsegev.study import metrics


def score(outcome):
    """Accuracy, R^2 or the C-index, whichever suits the response.

    R^2 is taken against the variance of all the samples and not the fold's, so that its mean over the folds is
    that of the pooled held-out predictions. With several responses it is their mean.
    """
    if outcome.response.kind == "classes":
        return metrics.accuracy(outcome)
    if outcome.response.kind == "censored":
        return metrics.c_index(outcome)
    y = outcome.held_out.y
    errors = np.mean((y - outcome.predictions.values) ** 2, axis=0)
    return np.mean(1 - errors / np.concatenate([outcome.train.y, y]).var(axis=0))


score.higher_is_better = True
