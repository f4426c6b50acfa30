"""Put a study's report together."""

import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from matplotlib import rc_context
from matplotlib.figure import Figure

from sparsegev.plots.style import style
from sparsegev.report.page import render_page
from sparsegev.report.study import figures, views
from sparsegev.report.study.labels import TITLES, described
from sparsegev.report.study.latex import latex
from sparsegev.report.study.missing import missing_metrics
from sparsegev.report.study.panels import Palette
from sparsegev.report.study.ranking import Ranking, mean_ranks, performance_profiles, score_against_size
from sparsegev.report.study.statistics import Results
from sparsegev.report.study.tables import Table, paper_table
from sparsegev.tables import write_table, write_text

MAX_FIGURES = 24
"""The most figures of each kind, and panels of one figure. The tables have everything."""
MAX_SOLVERS = 18
MAX_ROWS = 400
"""The most rows of one metric on the page."""
PAGE_SOLVERS = 6
"""The most solvers side by side on the page."""
HEADLINE = (
    *("exact_recovery", "active_recovery", "inactive_recovery", "size", "max_correlation", "min_correlation"),
    *(
        "projection_distance",
        "accuracy",
        "log_loss",
        "r2",
        "c_index",
        "table_correlation",
        "explained_variance",
    ),
)
"""The metrics to show when the config names none: the first seven that apply, those of plugins, and time."""
SCORES = ("projection_distance", "accuracy", "r2", "c_index", "table_correlation", "explained_variance")
"""When the config names no metrics, solvers are ranked by the first of these that applies."""


@dataclass(frozen=True)
class Exhibit:
    """A figure, and the name of its PDF."""

    figure: Figure
    caption: str
    file: str


@dataclass(frozen=True)
class Section:
    """What the page shows of one data set. It is `incomplete` if some of its settings have no figure."""

    name: str
    fixed: str
    exhibits: list[Exhibit]
    incomplete: bool


def write_report(table: pd.DataFrame, manifest: Mapping[str, Any], folder: Path) -> None:
    """Write the report of a table of results into an empty folder."""
    with style():
        report = _Report(Results.of(table), manifest, folder)
        results, means = report.results, report.table()
        write_table(results.labelled(report.summary), folder / "summary.csv")
        write_table(results.labelled(results.paired()), folder / "paired.csv")
        write_text(folder / "summary.tex", latex(means))
        if report.ranking:
            write_table(report.ranking.table(), folder / "ranks.csv")
        write_text(folder / "report.html", report.page(means, missing_metrics(table)))


class _Report:
    def __init__(self, results: Results, manifest: Mapping[str, Any], folder: Path) -> None:
        self.results, self.manifest, self.folder = results, manifest, folder
        self.has_named_metrics = "metrics" in manifest["config"]
        self.higher_is_better: dict[str, bool] = manifest["higher_is_better"]
        self.summary, self.overall = results.summary(), results.summary("data")
        self.palette = Palette(results.solvers[:MAX_SOLVERS])
        self.cells = {cell["solver"]: cell for cell in manifest["cells"]}
        self.metrics = {data: self._metrics(data) for data in results.rows["data"].unique()}
        candidates = (
            [name for name in results.metrics if name != "time"] if self.has_named_metrics else SCORES
        )
        scores = {name: self.higher_is_better[name] for name in candidates if name in self.higher_is_better}
        self.ranking = Ranking.of(self.summary, results.solvers, scores)
        self._saved = 0

    def table(self) -> Table:
        """The means of the metrics that are shown."""
        results = self.results
        shown = {(data, metric) for data, metrics in self.metrics.items() for metric in [*metrics, "time"]}
        data = self.summary["setting"].map(results.settings["data"])
        summary = self.summary[[pair in shown for pair in zip(data, self.summary["metric"], strict=True)]]
        summary = summary.assign(metric=pd.Categorical(summary["metric"], results.metrics))
        varied = {name for data in self.metrics for name in results.varied(data)}
        labels = [name for name in results.parameters if name in varied]
        settings = results.settings[["data", *labels] if len(self.metrics) > 1 else labels]
        return paper_table(summary, settings, results.solvers, self.higher_is_better)

    def page(self, means: Table, missing: pd.DataFrame) -> str:
        rows, manifest = self.results.rows, self.manifest
        drawn = [data for data, metrics in self.metrics.items() if metrics][:MAX_FIGURES]
        each = MAX_FIGURES // max(len(drawn), 1)
        trouble = rows[rows["reason"] != ""].groupby(["solver", "data", "status"], sort=False)["reason"]
        failures = trouble.agg(tasks="size", **{"first reason": "first"}).reset_index()
        planned = sum(cell["replicates"] for cell in manifest["cells"])
        first_rows = replace(
            means, blocks={heading: block[:MAX_ROWS] for heading, block in means.blocks.items()}
        )
        return render_page(
            "study.html",
            title=manifest["title"],
            subtitle="Every solver saw the same draws of the data.",
            cards=[
                ("Tasks", f"{len(rows):,}", f"of {planned:,} in the study"),
                ("Failed", f"{rows['failed'].sum():,}", "marked beside each mean"),
                ("Solvers", len(self.results.solvers), ""),
                (
                    "Data settings",
                    len(self.results.settings),
                    f"{rows['replicate'].max() + 1} replicate(s) at most",
                ),
            ],
            failures=failures.rename(columns=str.capitalize),
            failed=int(rows["failed"].sum()),
            tables=first_rows.in_parts(PAGE_SOLVERS),
            rows_left_out=len(means.rows) - len(first_rows.rows),
            across=list(self._across()),
            against_time=list(self._against_time(drawn)),
            sections=[self._section(data, each if data in drawn else 0) for data in self.metrics],
            differences=list(self._differences(drawn)),
            missing=missing.rename(columns=str.capitalize),
            has_named_metrics=self.has_named_metrics,
            notes=manifest["notes"],
            undrawn_solvers=self.results.solvers[MAX_SOLVERS:],
            config=yaml.safe_dump(
                manifest["config"], sort_keys=False, allow_unicode=True, default_flow_style=None
            ),
            versions=manifest["versions"],
        )

    def _metrics(self, data: str) -> list[str]:
        """The metrics to show for a data set."""
        rows = self.overall[(self.overall["data"] == data) & (self.overall["count"] > 0)]
        found = list(rows.loc[rows["solver"].isin(self.palette.solvers), "metric"].unique())
        if self.has_named_metrics or not found:
            return found
        headline = [name for name in HEADLINE if name in found][:7]
        if len(headline) < 2 and "objective" in found:
            headline.append("objective")
        return headline + [name for name in found if name not in TITLES] + ["time"]

    def _leading(self, data: str) -> list[str]:
        """Up to four metrics by which to compare solvers, the measure of accuracy first."""
        metrics = self.metrics[data]
        if not self.has_named_metrics and "projection_distance" in metrics:
            return ["projection_distance", "exact_recovery", "size", "time"]
        return sorted(metrics, key=lambda name: (name == "time", name == "size"))[:4]

    def _across(self) -> Iterator[Exhibit]:
        if (ranking := self.ranking) is None:
            return
        over = f"over {len(ranking.metric)} data settings ({ranking.score_name})"
        caption = (
            f"Mean ranks {over}. By Nemenyi's test at 5%, the shaded range does not differ from the best."
        )
        yield self._exhibit(mean_ranks(self.palette, ranking), caption, "mean ranks")
        caption = f"Performance profiles {over}: how often each solver is within a margin of the best."
        yield self._exhibit(performance_profiles(self.palette, ranking), caption, "performance profile")
        if "size" in self.results.metrics:
            caption = f"Score against the number of variables, {over}."
            yield self._exhibit(score_against_size(self.palette, ranking), caption, "score size variables")

    def _against_time(self, drawn: list[str]) -> Iterator[Exhibit]:
        if drawn:
            figure = figures.trade_off(
                self.palette, self.overall, {data: self._leading(data)[0] for data in drawn}
            )
            caption = "Accuracy against the time of one fit, as means over all the settings of each data set."
            yield self._exhibit(figure, caption, "accuracy time")
        problems: dict[str, pd.DataFrame] = {}
        for name, means in islice(views.fixed_problems(self.results, self.cells), MAX_FIGURES):
            problems[f"{name} (panel {len(problems) + 1})" if name in problems else name] = means
        if problems:
            palette = self._palette_of(pd.concat(problems.values()))
            caption = (
                "Objective against time, as means over the draws, for solvers that had the same M, Σ, d and s. "
                "A line joins the points of one solver's grid."
            )
            yield self._exhibit(figures.objective_against_time(palette, problems), caption, "objective time")

    def _section(self, data: str, most: int) -> Section:
        """At most this many figures against the data's settings, and as many against the solvers' options."""
        settings, varied = self.results.settings, self.results.varied(data)
        settings, metrics = settings[settings["data"] == data], self.metrics[data]
        exhibits, parts = [], views.setting_curves(settings[varied])
        for x, part in islice(parts, most):
            rows = self.summary[self.summary["setting"].isin(part.index)]
            where = ", ".join(filter(None, [data, described(part.iloc[0].drop([x] if x else []))]))
            if x:
                figure = figures.curves(self.palette, rows.assign(x=rows["setting"].map(part[x])), metrics, x)
                caption = f"{where}: means against {x}, with 95% intervals."
            else:
                figure, caption = (
                    figures.dots(self.palette, rows, metrics),
                    f"{where}: means with 95% intervals.",
                )
            exhibits.append(self._exhibit(figure, caption + _on_failures(rows), f"{where} {x or ''}"))
        for option, rows in islice(
            views.option_curves(self.overall[self.overall["data"] == data], self.cells), most
        ):
            figure = figures.curves(self._palette_of(rows), rows, metrics, option)
            caption = f"{data}: means against {option}, over all the settings, with 95% intervals."
            if rows["x"].isna().any():
                caption += " Dashed lines are solvers that do not vary it."
            exhibits.append(self._exhibit(figure, caption + _on_failures(rows), f"{data} {option}"))
        fixed = settings.iloc[0].drop(["data", "scenario", *varied], errors="ignore")
        return Section(data, described(fixed), exhibits, bool(metrics) and next(parts, None) is not None)

    def _palette_of(self, rows: pd.DataFrame) -> Palette:
        """For a figure in which a whole grid has one name. It takes the colour of the grid's first point."""
        names, solvers = list(rows["solver"].unique()), list(self.results.solvers)
        for name in names:
            if name not in solvers:
                points = [
                    k
                    for k, label in enumerate(solvers)
                    if label.startswith(f"{name} ") and label not in names
                ]
                k = points[0] if points else len(solvers)
                solvers[k : k + 1] = [name]
        return Palette(solvers)

    def _differences(self, names: list[str]) -> Iterator[Exhibit]:
        paired = self.results.paired("data")
        for data in names:
            rows = paired[(paired["data"] == data) & paired["solver"].isin(self.palette.solvers)]
            if len(rows):
                caption = (
                    f"{data}: each solver minus {rows['reference'].iloc[0]} on the same draws, "
                    "over all the settings, with 95% intervals."
                )
                figure = figures.dots(self.palette, rows, self._leading(data), paired=True)
                yield self._exhibit(figure, caption, f"paired {data}")

    def _exhibit(self, figure: Figure, caption: str, name: str) -> Exhibit:
        """Save a figure as a PDF whose fonts journals accept. Its layout is then kept for the page."""
        self._saved += 1
        file = f"figures/study-{self._saved:02}-{'-'.join(re.findall(r'[A-Za-z0-9_.]+', name))[:60]}.pdf"
        (self.folder / "figures").mkdir(exist_ok=True)
        with rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(self.folder / file, metadata={"CreationDate": None})
        figure.set_layout_engine(None)
        return Exhibit(figure, caption, file)


def _on_failures(rows: pd.DataFrame) -> str:
    failed = rows.loc[rows["metric"] == "time", "failed"].sum()
    return f" {failed} tasks failed: a ring marks each mean that leaves some out." if failed else ""
