"""Say why metrics have no value."""

import pandas as pd

from sparsegev.errors import listing

SEPARATOR = " | "
"""In the column `missing`, it parts entries of the form "metric, metric: reason"."""


def missing_metrics(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each reason, with the metrics that it empties, the number of tasks, and their data sets."""
    counts = table.groupby([table.attrs["fitted"]["missing"], "data"], sort=False).size()
    found: dict[tuple[str, str], dict[str, int]] = {}
    for (text, data), count in counts.items():
        for entry in filter(None, text.split(SEPARATOR)):
            metrics, _, reason = entry.partition(": ")
            tasks = found.setdefault((metrics, reason), {})
            tasks[data] = tasks.get(data, 0) + count
    rows = [(*why, sum(tasks.values()), listing(tasks, 4)) for why, tasks in found.items()]
    return pd.DataFrame(rows, columns=["metrics", "reason", "tasks", "data"])
