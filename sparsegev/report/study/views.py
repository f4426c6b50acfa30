"""Choose what a study's figures show: which settings make a curve, which options an axis, which tasks a race."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from sparsegev.report.study.labels import described
from sparsegev.report.study.statistics import Results

Cells = Mapping[str, Mapping[str, Any]]
"""For each solver's label, one of its cells in the manifest."""


def setting_curves(settings: pd.DataFrame) -> Iterator[tuple[str | None, pd.DataFrame]]:
    """Cover the settings with curves, along which one number varies, and then with single settings."""
    numbers = [
        name for name in settings if settings[name].dtype.kind in "iuf" and settings[name].notna().all()
    ]
    # Axes with three values or more come first, and among them n, p and the noise.
    numbers.sort(key=lambda name: (settings[name].nunique() < 3, name not in ("n", "p", "noise")))
    left = set(settings.index)
    for x in numbers:
        others = [name for name in settings if name != x]
        for _, part in settings.groupby(others, sort=False, dropna=False) if others else [((), settings)]:
            if len(part) > 1 and not left.isdisjoint(part.index):
                left -= set(part.index)
                yield x, part
    yield from ((None, settings.loc[[setting]]) for setting in sorted(left))


def option_curves(means: pd.DataFrame, cells: Cells) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each swept number, the means with its value as "x", and one name for all the solvers along a curve.

    Solvers with no swept numbers are kept, with no x, as levels to compare with.
    """
    numbers = {
        label: {name: value for name, value in cell.get("swept", {}).items() if type(value) in (int, float)}
        for label, cell in cells.items()
    }
    for option in dict.fromkeys(name for swept in numbers.values() for name in swept):
        x = {label: swept[option] for label, swept in numbers.items() if option in swept}
        names = {label: _without(cells[label], option) for label in x}
        names |= {label: label for label, swept in numbers.items() if not swept}
        rows = means[means["solver"].isin(names)]
        rows = rows.assign(x=rows["solver"].map(x), solver=rows["solver"].map(names))
        if rows["x"].nunique() > 1:
            yield option, rows


def fixed_problems(results: Results, cells: Cells) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each (M, Sigma, d, s) that several solvers were given, their mean time and objective, and the optimum.

    The means are over the draws that all of them solved. The points of one entry's grid share its label.
    """
    problem, optimum = results.fitted["problem"], results.fitted["optimum"]
    for (setting, name), rows in results.rows.groupby(["setting", problem], sort=False):
        solvers = rows["solver"].nunique()
        rows = rows[rows.groupby("replicate")["solver"].transform("size") == solvers]
        if solvers > 1 and len(rows):
            means = rows.groupby("solver", sort=False)[["time", "objective"]].mean().reset_index()
            means["solver"] = [cells[label].get("entry", label) for label in means["solver"]]
            means["optimum"] = rows[optimum].mean(skipna=False)
            values = results.settings.loc[setting]
            where = [values["data"], described(values[results.varied(values["data"])]), name.split()[-1]]
            yield ", ".join(filter(None, where)).replace(" = ", "="), means


def _without(cell: Mapping[str, Any], option: str) -> str:
    others = (f"{name}={value}" for name, value in cell["swept"].items() if name != option)
    return " ".join([cell["entry"], *others])
