"""The report of a study: report.html, its figures as PDF, and its summaries as CSV and LaTeX."""

import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from matplotlib import rc_context
from matplotlib.figure import Figure

from sparsegev.plots.style import style
from sparsegev.report.page import render_page
from sparsegev.report.study.figures import TITLES, Painter
from sparsegev.report.study.statistics import Results
from sparsegev.report.study.tables import latex, shown, wide
from sparsegev.tables import staged, write_table, write_text

MAX_FIGURES = 24
"""The most figures of each kind. The tables have everything."""
MAX_SOLVERS = 18
MAX_ROWS = 2000
HEADLINE = (
    *("exact_recovery", "active_recovery", "inactive_recovery", "size", "max_correlation", "min_correlation"),
    *("projection_distance", "accuracy", "r2", "table_correlation", "explained_variance", "dcor"),
)
"""The metrics to show when the config names none: the first seven that apply, those of plugins, and time."""


@dataclass(frozen=True)
class Exhibit:
    """A figure, and the name of its PDF."""

    figure: Figure
    caption: str
    file: str


@dataclass
class Section:
    """What the page shows of one data set."""

    name: str
    fixed: str
    table: pd.DataFrame
    exhibits: list[Exhibit] = field(default_factory=list)
    undrawn: bool = False


def write_report(table: pd.DataFrame, manifest: Mapping[str, Any], folder: Path) -> None:
    """Write the report of a table of results, replacing an earlier one."""
    with style(), staged(folder) as stage:
        report = _Report(Results.of(table), "metrics" in manifest["config"], stage)
        page = report.page(manifest)
        write_table(report.results.labelled(report.summary), stage / "summary.csv")
        write_table(report.results.labelled(report.results.paired()), stage / "paired.csv")
        write_text(stage / "report.html", page)
        for old in folder.glob("figures/study-[0-9][0-9]-*.pdf"):
            old.unlink()


class _Report:
    def __init__(self, results: Results, chosen: bool, stage: Path) -> None:
        self.results, self.chosen, self.stage = results, chosen, stage
        self.summary, self.overall = results.summary(), results.summary("data")
        self.painter, self.count = Painter(results.solvers[:MAX_SOLVERS]), 0

    def page(self, manifest: Mapping[str, Any]) -> str:
        rows = self.results.rows
        names = list(rows["data"].unique())
        drawn = [name for name in names if self._metrics(name)][:MAX_FIGURES]
        leading = {name: self._leading(name)[0] for name in drawn}
        trade_off = None
        if drawn:
            caption = "Accuracy against the time of one fit, as means over all the settings of each data set."
            trade_off = self._exhibit(self.painter.trade_off(self.overall, leading), caption, "accuracy time")
        sections = [
            self._section(name, max(MAX_FIGURES // len(drawn), 1) if name in drawn else 0) for name in names
        ]
        write_text(self.stage / "summary.tex", latex({section.name: section.table for section in sections}))
        trouble = rows[rows["reason"] != ""].groupby(["solver", "data", "status"], sort=False)["reason"]
        failures = trouble.agg(tasks="size", **{"first reason": "first"}).reset_index()
        planned = len(manifest["cells"]) * manifest["replicates"]
        return render_page(
            "study.html",
            title=manifest["title"],
            subtitle="Every solver saw the same draws of the data, and the same folds.",
            cards=[
                ("Tasks", f"{len(rows):,}", f"of {planned:,} in the study"),
                ("Failed", f"{rows['failed'].sum():,}", "counted beside each mean"),
                ("Solvers", len(self.results.solvers), ""),
                (
                    "Data settings",
                    len(self.results.settings),
                    f"{rows['replicate'].max() + 1} replicate(s) at most",
                ),
            ],
            failures=failures.rename(columns=str.capitalize),
            failed=int(rows["failed"].sum()),
            trade_off=trade_off,
            differences=list(self._differences(drawn)),
            sections=sections,
            notes=manifest.get("notes", {}),
            undrawn_solvers=self.results.solvers[MAX_SOLVERS:],
            max_rows=MAX_ROWS,
            config=yaml.safe_dump(
                manifest["config"], sort_keys=False, allow_unicode=True, default_flow_style=None
            ),
            versions=manifest["versions"],
        )

    def _metrics(self, data: str) -> list[str]:
        """The metrics to show for a data set."""
        rows = self.overall[(self.overall["data"] == data) & (self.overall["count"] > 0)]
        found = list(rows.loc[rows["solver"].isin(self.painter.solvers), "metric"].unique())
        if self.chosen or not found:
            return found
        headline = [name for name in HEADLINE if name in found][:7]
        headline += ["objective"] * (len(headline) < 2)
        return headline + [name for name in found if name not in TITLES] + ["time"]

    def _leading(self, data: str) -> list[str]:
        """Up to four metrics by which to compare solvers, the measure of accuracy first."""
        metrics = self._metrics(data)
        if not self.chosen and "projection_distance" in metrics:
            return ["projection_distance", "exact_recovery", "size", "time"]
        return sorted(metrics, key=lambda name: (name == "time", name == "size"))[:4]

    def _section(self, data: str, most: int) -> Section:
        settings, varied = self.results.settings, self.results.varied(data)
        settings, metrics = settings[settings["data"] == data], self._metrics(data)
        summary = self.summary[self.summary["setting"].isin(settings.index)]
        fixed = settings.iloc[0].drop(["data", "scenario", *varied], errors="ignore")
        section = Section(data, _described(fixed), wide(summary, settings[varied], metrics))
        views = _views(settings[varied]) if most else iter(())
        for x, part in islice(views, most):
            rows = summary[summary["setting"].isin(part.index)]
            where = ", ".join(filter(None, [data, _described(part.iloc[0].drop([x] if x else []))]))
            if x:
                figure = self.painter.curves(rows.assign(x=rows["setting"].map(part[x])), metrics, x)
                caption = f"{where}: means against {x}, with 95% confidence bands."
            else:
                figure, caption = self.painter.dots(rows, metrics), f"{where}: means with 95% intervals."
            if failed := rows.loc[rows["metric"] == "time", "failed"].sum():
                caption += f" {failed} tasks failed: a ring marks each mean that leaves some out."
            section.exhibits.append(self._exhibit(figure, caption, f"{where} {x or ''}"))
        section.undrawn = bool(metrics) and (not most or next(views, None) is not None)
        return section

    def _differences(self, names: list[str]) -> Iterator[Exhibit]:
        paired = self.results.paired("data")
        for data in names:
            rows = paired[(paired["data"] == data) & paired["solver"].isin(self.painter.solvers)]
            if len(rows):
                caption = (
                    f"{data}: each solver minus {rows['reference'].iloc[0]} on the same draws, "
                    "over all the settings, with 95% intervals."
                )
                yield self._exhibit(
                    self.painter.dots(rows, self._leading(data), paired=True), caption, f"paired {data}"
                )

    def _exhibit(self, figure: Figure, caption: str, name: str) -> Exhibit:
        """Save a figure as a PDF whose fonts journals accept. Its layout is then kept for the page."""
        self.count += 1
        file = f"figures/study-{self.count:02}-{'-'.join(re.findall(r'[A-Za-z0-9_.]+', name))[:60]}.pdf"
        (self.stage / "figures").mkdir(exist_ok=True)
        with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(self.stage / file, metadata={"CreationDate": None})
        figure.set_layout_engine(None)
        return Exhibit(figure, caption, file)


def _views(settings: pd.DataFrame) -> Iterator[tuple[str | None, pd.DataFrame]]:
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


def _described(values: pd.Series) -> str:
    return ", ".join(f"{name} = {text}" for name, value in values.items() if (text := shown(value)))
