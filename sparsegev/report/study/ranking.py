"""Compare solvers across many data settings: mean ranks, performance profiles, and score against size.

References
----------
Demsar (2006). Statistical comparisons of classifiers over multiple data sets. JMLR.
Dolan and More (2002). Benchmarking optimization software with performance profiles. Mathematical Programming.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sparsegev.plots.style import FAINT, INK
from sparsegev.report.study.labels import title
from sparsegev.report.study.panels import Palette, new_panels, scale, solver_labels

MIN_SETTINGS = 3
DECIMALS = 10  # solvers that agree but for rounding errors tie


@dataclass(frozen=True, eq=False)
class Ranking:
    """Tables of means, with a row for each setting and a column for each solver. NaN means that every task failed.

    Attributes
    ----------
    score, size, time : DataFrame
    metric : Series
        The metric that is each setting's score.
    sign : Series
        1 where a higher score is better, and -1 where a lower one is.
    """

    score: pd.DataFrame
    size: pd.DataFrame
    time: pd.DataFrame
    metric: pd.Series
    sign: pd.Series

    @classmethod
    def of(cls, summary: pd.DataFrame, solvers: list[str], scores: Mapping[str, bool]) -> "Ranking | None":
        """Each setting's score is the first of `scores` that it has. None if there is too little to rank.

        `scores` says of each metric whether higher is better. Settings that some solver has yet to run are left out.
        """
        complete = summary[summary.groupby("setting")["solver"].transform("nunique") == len(solvers)]
        scored = complete[complete["metric"].isin(list(scores))]
        order = scored["metric"].map(list(scores).index)
        scored = scored[order == order.groupby(scored["setting"]).transform("min")]
        metric = scored.groupby("setting")["metric"].first()
        if len(metric) < MIN_SETTINGS or len(solvers) < 2:
            return None
        score, size, time = (
            rows.pivot(index="setting", columns="solver", values="mean").reindex(
                index=metric.index, columns=solvers
            )
            for rows in (scored, *(complete[complete["metric"] == name] for name in ("size", "time")))
        )
        return cls(score, size, time, metric, metric.map(lambda name: 1 if scores[name] else -1))

    @property
    def shortfall(self) -> pd.DataFrame:
        """How far each score is from the setting's best."""
        gains = self.score.mul(self.sign, axis=0)
        return gains.rsub(gains.max(axis=1), axis=0).round(DECIMALS)

    @property
    def critical_difference(self) -> float:
        """Mean ranks that are further apart than this differ at the 5% level, by Nemenyi's test."""
        from scipy.stats import studentized_range

        settings, k = self.score.shape
        return float(studentized_range.ppf(0.95, k, np.inf) * np.sqrt(k * (k + 1) / (12 * settings)))

    @property
    def score_name(self) -> str:
        return ", ".join(map(title, self.metric.unique()))

    def table(self) -> pd.DataFrame:
        """A row for each solver. A failure ranks last, and the means are over the settings that all solved."""
        # A solver that failed everywhere would leave no setting to compare the others on.
        solved = self.score.dropna(axis=1, how="all").notna().all(axis=1)
        columns = {
            "mean_rank": self.shortfall.rank(axis=1, na_option="bottom").mean(),
            "best_in": (self.shortfall == 0).sum(),
            "failed_in": self.score.isna().sum(),
            "mean_score": self.score[solved].mean() if self.sign.nunique() == 1 else np.nan,
            "mean_shortfall": self.shortfall[solved].mean(),
            "geometric_mean_size": np.exp(np.log(self.size[solved].clip(lower=1)).mean()),
            "geometric_mean_time": np.exp(np.log(self.time[solved].where(self.time > 0)).mean()),
        }
        return pd.DataFrame(columns).rename_axis("solver")


def mean_ranks(palette: Palette, ranking: Ranking) -> Figure:
    """The solvers from best to worst. Those in the shaded range cannot be told from the best."""
    ranks = ranking.table().loc[palette.solvers, "mean_rank"].sort_values(kind="stable")
    figure, [axes] = new_panels(["Mean rank (1 is best)"], height=0.75 + 0.24 * len(ranks), margin=1.6)
    axes.axvspan(ranks.iloc[0], ranks.iloc[0] + ranking.critical_difference, color=FAINT, linewidth=0)
    for place, (solver, rank) in enumerate(ranks.items()):
        axes.plot(rank, place, markersize=6, **palette.look(solver))
        axes.annotate(
            f"{rank:.2f}", (rank, place), (6, 0), textcoords="offset points", va="center", fontsize=8
        )
    axes.set_yticks(range(len(ranks)), solver_labels(list(ranks.index)))
    axes.set(xlim=(0.8, ranking.score.shape[1] + 0.5), ylim=(len(ranks) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0, labelcolor=INK)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def performance_profiles(palette: Palette, ranking: Ranking) -> Figure:
    """The share of the settings in which each solver is within a margin of the best score, and of the best time."""
    figure, (scores, times) = new_panels(["Score", "Time"], height=2.7, margin=1.8, sharey=True)
    ratios = ranking.time.div(ranking.time.where(ranking.time > 0).min(axis=1), axis=0)
    for axes, margins, least in ((scores, ranking.shortfall, 0), (times, ratios, 1)):
        end = 1.1 * margins.max(axis=None) or 1
        for solver in palette.solvers:
            reached = np.sort(margins[solver].dropna())
            shares = np.r_[0 : len(reached) + 1, len(reached)] / len(margins)
            look: dict[str, Any] = palette.look(solver) | {"markevery": slice(1, -1), "markersize": 3}
            axes.step(np.r_[least, reached, end], shares, where="post", linewidth=1.3, **look)
        axes.grid()
    scores.set(xlabel="Shortfall from the best", ylabel="Share of the settings", ylim=(-0.03, 1.03))
    times.set_xlabel("Multiple of the fastest")
    scale(times, "x", "time", ratios.stack())
    palette.add_legend(figure, palette.solvers)
    return figure


def score_against_size(palette: Palette, ranking: Ranking) -> Figure:
    """Each solver's mean, and beside it each setting."""
    figure, (means, each) = new_panels(["Over all the settings", "Each setting"], height=2.7, margin=1.8)
    table, sizes = ranking.table(), ranking.size.clip(lower=1)
    column = "mean_score" if table["mean_score"].notna().any() else "mean_shortfall"
    for solver in palette.solvers:
        look: dict[str, Any] = palette.look(solver) | {"linestyle": ""}
        means.plot(table.at[solver, "geometric_mean_size"], table.at[solver, column], markersize=7, **look)
        each.plot(sizes[solver], ranking.shortfall[solver], markersize=3.5, alpha=0.8, **look)
    means.set(xlabel="Variables chosen (geometric mean)", ylabel=column.replace("_", " ").capitalize())
    each.set(xlabel=title("size"), ylabel="Shortfall from the best score")
    each.invert_yaxis()
    for axes, values in ((means, table["geometric_mean_size"]), (each, sizes.stack())):
        axes.margins(0.12)
        axes.grid()
        scale(axes, "x", "size", values)
    palette.add_legend(figure, palette.solvers)
    return figure
