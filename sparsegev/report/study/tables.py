"""A study's summary as wide tables, for the page and for LaTeX."""

import math

import pandas as pd

from sparsegev.report.page import cell
from sparsegev.report.study.figures import title

ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "²": r"$^2$",
    "\N{MINUS SIGN}": "$-$",
}


def shown(value: object) -> str:
    """A parameter's value."""
    return "" if pd.isna(value) else f"{value:g}" if isinstance(value, float) else str(value)


def wide(summary: pd.DataFrame, settings: pd.DataFrame, metrics: list[str]) -> pd.DataFrame:
    """A row for each setting and solver, with each metric as its mean and standard error."""
    rows: dict[tuple[int, str], dict[str, object]] = {}
    labels = settings.astype(object).map(shown).to_dict("index")
    for row in summary.sort_values("setting", kind="stable").itertuples():
        start = labels[row.setting] | {"Solver": row.solver, "Tasks": row.tasks, "Failed": row.failed}
        line = rows.setdefault((row.setting, row.solver), start | dict.fromkeys(map(title, metrics), ""))
        if row.metric in metrics and row.count:
            line[title(row.metric)] = _estimate(row.mean, row.se)
    return pd.DataFrame(list(rows.values()))


def _estimate(mean: float, se: float) -> str:
    """Both numbers to the second significant digit of the standard error, and the mean to at most four."""
    if not se > 1e-9 * abs(mean):
        text = f"{mean:.0f}" if mean == round(mean) else cell(mean)
    else:
        digits = max(1 - math.floor(math.log10(max(se, abs(mean) / 500))), 0)
        text = f"{mean:.{digits}f} ({se:.{digits}f})" if digits <= 6 else f"{mean:.2e} ({se:.0e})"
    return text.replace("-", "\N{MINUS SIGN}", 1) if mean < 0 else text


def latex(tables: dict[str, pd.DataFrame]) -> str:
    """A booktabs tabular for each data set."""
    lines = [r"% Means (standard errors) over the tasks that did not fail. Needs \usepackage{booktabs}."]
    for name, table in tables.items():
        left = list(table).index("Solver") + 1
        lines += [
            "",
            f"% {_escaped(name)}",
            rf"\begin{{tabular}}{{{'l' * left}{'r' * (table.shape[1] - left)}}}",
        ]
        lines += [r"\toprule", _row(list(table))]
        previous = None
        for values in table.to_numpy().tolist():
            if values[: left - 1] == previous:
                lines.append(_row([""] * (left - 1) + values[left - 1 :]))
            else:
                lines += [r"\midrule", _row(values)]
            previous = values[: left - 1]
        lines += [r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def _row(values: list[object]) -> str:
    return " & ".join(map(_escaped, values)) + r" \\"


def _escaped(value: object) -> str:
    return " ".join(str(value).split()).translate(str.maketrans(ESCAPES))
