"""Means and paired differences over replicates, with 95% intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import stdtrit

Z = 1.959964
SHARES = ("tpr", "fpr", "max_correlation", "min_correlation", "dcor", "accuracy", "c_index")
"""Metrics that lie in [0, 1]."""


@dataclass(frozen=True, eq=False)
class Results:
    """A study's table, with a number `setting` for each data set and its parameters.

    Attributes
    ----------
    rows : DataFrame
    parameters, metrics, solvers : list of str
        In the order of the config. Metrics that never apply are left out.
    fitted : dict
        The column of each value that describes a fit.
    """

    rows: pd.DataFrame
    parameters: list[str]
    metrics: list[str]
    solvers: list[str]
    fitted: dict[str, str]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Results":
        parameters = table.attrs["parameters"]
        metrics = [name for name in table.attrs["metrics"] if name == "time" or table[name].notna().any()]
        setting = table.groupby(["data", *parameters], sort=False, dropna=False).ngroup()
        rows = table.assign(setting=setting, failed=table["status"] != "ok")
        rows["overlap"] = 0.0
        if "holdout" in parameters:
            holdout = (
                rows["holdout"].where(rows["scenario"].isna()) if "scenario" in rows else rows["holdout"]
            )
            rows["overlap"] = (holdout / (1 - holdout)).fillna(0)
        rows.attrs = {}
        return cls(rows, parameters, metrics, list(table["solver"].unique()), table.attrs["fitted"])

    @cached_property
    def settings(self) -> pd.DataFrame:
        """The data's label and parameters, by setting."""
        return self.rows.drop_duplicates("setting").set_index("setting")[["data", *self.parameters]]

    def varied(self, data: str) -> list[str]:
        """The parameters that take several values in one data set."""
        settings = self.settings[self.settings["data"] == data]
        return [name for name in self.parameters if settings[name].nunique(dropna=False) > 1]

    def summary(self, by: str = "setting") -> pd.DataFrame:
        """A row for each setting (or data set), solver and metric. Failures are counted beside the means."""
        keys = [by, "solver"]
        counts = self.rows.groupby(keys, sort=False)["failed"].agg(tasks="size", failed="sum").reset_index()
        parts = [counts.merge(_intervals(self.rows, keys, name, paired=False)) for name in self.metrics]
        summary = pd.concat(parts).sort_index(kind="stable")
        # A metric that applies to no task of a setting has no rows there. Time always applies.
        applies = summary.groupby([by, "metric"])["count"].transform("sum") > 0
        return summary[applies | (summary["metric"] == "time")].reset_index(drop=True)

    def paired(self, by: str = "setting") -> pd.DataFrame:
        """Each solver minus the first that has results, on the draws where both have one."""
        draw, good = ["setting", "replicate"], self.rows[~self.rows["failed"]]
        first = good["solver"].map(self.solvers.index).groupby(good["data"]).transform("min")
        reference = first.map(self.solvers.__getitem__)
        is_reference = good["solver"] == reference
        pairs = good[~is_reference].assign(reference=reference[~is_reference])
        base = pairs[draw].merge(good.loc[is_reference, draw + self.metrics], how="left")
        pairs[self.metrics] -= base[self.metrics].to_numpy()
        keys = [by, "solver", "reference"]
        parts = [_intervals(pairs, keys, name, paired=True) for name in self.metrics]
        return pd.concat(parts, ignore_index=True).query("count > 0")

    def labelled(self, statistics: pd.DataFrame) -> pd.DataFrame:
        """Statistics by setting, with the data's label and parameters in place of its number."""
        statistics = statistics.sort_values("setting", kind="stable").reset_index(drop=True)
        settings = self.settings.loc[statistics["setting"]].reset_index(drop=True)
        settings = settings.rename(columns=lambda name: f"data_{name}" if name in statistics else name)
        return pd.concat([settings, statistics.drop(columns="setting")], axis=1)


def _intervals(rows: pd.DataFrame, keys: list[str], metric: str, *, paired: bool) -> pd.DataFrame:
    """Student's interval for the mean; Wilson's for a rate of successes."""
    groups = rows.groupby(keys, sort=False)
    found = groups[metric].agg(["count", "mean", "median", "std"])
    n, mean, overlap = found["count"].where(found["count"] > 1), found["mean"], groups["overlap"].max()
    # Hold-outs of one file share samples, which adds n_test / n_train to 1 / n (Nadeau and Bengio 2003).
    se = found["std"] * np.sqrt(1 / n + overlap)
    half = stdtrit(n - 1, 0.975) * se
    low, high = mean - half, mean + half
    if metric.endswith("_recovery") and not paired:
        centre = (n * mean + Z**2 / 2) / (n + Z**2)
        half = Z * np.sqrt(n * mean * (1 - mean) + Z**2 / 4) / (n + Z**2)
        low, high = (centre - half).clip(0, mean), (centre + half).clip(mean, 1)
    elif not paired and rows[metric].min() >= 0:
        low, high = low.clip(lower=0), high.clip(upper=1 if metric in SHARES else None)
    found = found.assign(metric=metric, se=se, low=low, high=high)
    return found[["metric", "count", "mean", "se", "low", "high", "median"]].reset_index()
