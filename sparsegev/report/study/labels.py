"""How a study's report names metrics and settings."""

import pandas as pd

TITLES = {
    "exact_recovery": "Exact recovery",
    "active_recovery": "Active set recovered",
    "inactive_recovery": "Inactive set recovered",
    "tpr": "True positive rate",
    "fpr": "False positive rate",
    "size": "Variables chosen",
    "dimension": "Directions",
    "max_correlation": "Largest canonical corr.",
    "min_correlation": "Smallest canonical corr.",
    "projection_distance": "Projection distance",
    "loss": "Loss",
    "direction_mse": "MSE of the direction",
    "prediction_mse": "Held-out MSE",
    "dcor": "Held-out distance corr.",
    "accuracy": "Held-out accuracy",
    "log_loss": "Held-out log-loss",
    "r2": "Held-out R²",
    "rmse": "Held-out RMSE",
    "c_index": "Held-out C-index",
    "table_correlation": "Held-out correlation",
    "explained_variance": "Held-out variance",
    "objective": "Objective",
    "objective_gap": "Gap to best objective",
    "time": "Time (s)",
}


def title(metric: str) -> str:
    return TITLES.get(metric, metric)


def shown(value: object) -> str:
    """A parameter's value."""
    if pd.isna(value):
        return ""
    return f"{value:g}" if isinstance(value, float) else str(value)


def described(values: pd.Series) -> str:
    """Parameters, as "n = 100, p = 20"."""
    return ", ".join(f"{name} = {text}" for name, value in values.items() if (text := shown(value)))
