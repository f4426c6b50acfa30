"""A study's means as the table of a paper: solvers as columns, even decimals, and the best of each row marked."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from sparsegev.report.study.labels import shown, title

MAX_DECIMALS = 4


@dataclass(frozen=True)
class Estimate:
    """A mean and its standard error, as text. `failed` counts the tasks that the mean leaves out."""

    mean: str = ""
    error: str = ""
    best: bool = False
    failed: int = 0


@dataclass(frozen=True)
class Row:
    """The labels of a setting, and an estimate for each solver. If `stacked`, errors go under their means."""

    labels: list[str]
    estimates: list[Estimate]
    stacked: bool = False


@dataclass(frozen=True)
class Table:
    """Blocks of rows under their headings, one for each metric. With one setting, the rows are the metrics."""

    labels: list[str]
    solvers: list[str]
    blocks: dict[str, list[Row]]

    @property
    def rows(self) -> list[Row]:
        return [row for rows in self.blocks.values() for row in rows]

    def columns(self, start: int, stop: int) -> "Table":
        """Only these solvers. The best is still that of all."""
        blocks = {
            heading: [replace(row, estimates=row.estimates[start:stop]) for row in rows]
            for heading, rows in self.blocks.items()
        }
        return Table(self.labels, self.solvers[start:stop], blocks)

    def in_parts(self, most: int) -> list["Table"]:
        """Tables of at most this many solvers, as even as they can be."""
        width = math.ceil(len(self.solvers) / math.ceil(len(self.solvers) / most))
        return [self.columns(start, start + width) for start in range(0, len(self.solvers), width)]


def paper_table(
    summary: pd.DataFrame, settings: pd.DataFrame, solvers: list[str], higher_is_better: Mapping[str, bool]
) -> Table:
    """The table of the summary's metrics. `settings` has the columns that tell the settings apart."""
    labels = {setting: list(map(shown, values)) for setting, *values in settings.astype(object).itertuples()}
    blocks = {}
    for metric, means in summary.groupby("metric", observed=True):
        power, decimals = _format(means["mean"])
        heading = f"{title(metric)} (in units of 1e{power})" if power else title(metric)
        scaled = means.assign(mean=means["mean"] / 10.0**power, se=means["se"] / 10.0**power)
        blocks[heading] = [
            Row(labels[setting], _estimates(row, solvers, decimals, higher_is_better.get(metric)))
            for setting, row in scaled.groupby("setting")
        ]
    if len(settings) > 1:
        return Table(list(settings.columns), solvers, blocks)
    return Table([""], solvers, {"": [Row([heading], row.estimates) for heading, [row] in blocks.items()]})


def _format(means: pd.Series) -> tuple[int, int]:
    """A power of ten to take out, and decimals that show three digits of the largest mean and two of the smallest."""
    sizes = means.abs()[means.abs() > 1e-12 * max(means.abs().max(), 1)]  # the rest are rounding errors
    if sizes.empty:
        return 0, 2
    least, most = (math.floor(math.log10(size)) for size in (sizes.min(), sizes.max()))
    power = most if not 1 - MAX_DECIMALS <= most <= 5 else 0
    return power, min(max(2 - (most - power), 1 - (least - power), 0), MAX_DECIMALS)


def _estimates(means: pd.DataFrame, solvers: list[str], decimals: int, higher: bool | None) -> list[Estimate]:
    """Means that look alike are marked alike, and none is if they all do."""
    rounded = means["mean"].round(decimals) + 0.0  # no negative zero
    best = rounded.max() if higher else rounded.min()
    is_contest = higher is not None and rounded.nunique() > 1
    found = {
        solver: Estimate(_text(mean, decimals), _text(se, decimals), is_contest and mean == best, failed)
        for solver, mean, se, failed in zip(
            means["solver"], rounded, means["se"], means["failed"], strict=True
        )
    }
    return [found.get(solver, Estimate()) for solver in solvers]


def _text(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else f"{value:.{decimals}f}".replace("-", "\N{MINUS SIGN}")
