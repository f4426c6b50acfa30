"""An analysis as text for the terminal."""

import shutil
import textwrap
from collections.abc import Mapping

import pandas as pd
from click import style

from sparsegev.analysis import Analysis, Performance
from sparsegev.errors import listing
from sparsegev.report import facts, readable, summary
from sparsegev.report.values import cell, count

ROWS = 40


def describe(analysis: Analysis) -> str:
    """The whole result, styled for `click.echo`."""
    blocks = [style(_visible(facts.title(analysis)), bold=True)]
    blocks += [_facts(facts.data_facts(analysis) | facts.fit_facts(analysis))]
    blocks += [style(_wrap(warning), fg="yellow", bold=True) for warning in summary.warnings(analysis)]
    if analysis.fit.signal is not False:
        blocks += _signature(analysis)
    if analysis.fit.signal is not False or analysis.evidence:
        blocks += [_table(readable.direction_table(analysis))]
    if evidence := analysis.evidence:
        blocks[-1] += "\n" + _note(
            f"From {count(evidence.null.shape[1], 'permutation')} of {evidence.scheme}."
        )
    if analysis.assessment:
        blocks += [style(f"Performance on new samples: {facts.assessment_words(analysis)}", bold=True)]
        blocks += [describe_performance(analysis.assessment)]
    elif analysis.fit.signal is not False:
        blocks[-1] += "\n" + _note("Training figures flatter. For performance on new samples, add --assess.")
    if stability := analysis.stability:
        top = stability.table(analysis.names, analysis.fit.support).head(8)
        often = listing(f"{row.variable} {row.frequency:.0%}" for row in top.itertuples())
        blocks += [
            style("Stability", bold=True),
            _wrap(f"{facts.stability_words(analysis)} Most often: {often}.", 2),
        ]
    return "\n\n".join(blocks)


def describe_performance(performance: Performance) -> str:
    """The held-out measures of an assessment, or of a second cohort."""
    return "\n\n".join(map(_table, readable.performance_tables(performance)))


def _signature(analysis: Analysis) -> list[str]:
    size = len(analysis.fit.support)
    shown = size if size <= ROWS else ROWS // 2
    table = _table(readable.signature_table(analysis, shown, substitutes=1))
    if shown < size:
        table += f"\n  ... and {size - shown:,} more: --json and --out list them all."
    heading = style(f"Signature: {facts.headline(analysis)}", bold=True)
    blocks = [
        heading,
        f"{table}\n{_note(readable.signature_key(analysis))}",
        _wrap(facts.certainty_words(analysis), 2),
    ]
    if len(rivals := summary.best_supports(analysis)) > 1:
        rows = [
            {"Objective": f"{each['objective']:.6g}", "Variables": ", ".join(each["selected"])}
            for each in rivals
        ]
        blocks += [_table(pd.DataFrame(rows[:ROWS]))]
    return blocks


def _visible(text: str) -> str:
    """Users' text without the control characters that would move the cursor."""
    return "".join(c if c.isprintable() else " " for c in text)


def _wrap(text: str, indent: int = 0, label: str = "") -> str:
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 110), 40)
    first, rest = label.ljust(indent), " " * indent
    return textwrap.fill(
        _visible(text),
        width,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _note(text: str) -> str:
    return style(_wrap(text, 2), dim=True)


def _facts(texts: Mapping[str, str]) -> str:
    return "\n".join(_wrap(text, max(map(len, texts)) + 4, f"  {label}") for label, text in texts.items())


def _table(frame: pd.DataFrame) -> str:
    columns = []
    for name, values in frame.items():
        cells = [name, *(_visible(cell(value)) for value in values)]
        width = max(map(len, cells))
        columns.append([text.ljust(width) if name in readable.TEXT else text.rjust(width) for text in cells])
    heading, *lines = (f"  {'  '.join(row)}".rstrip() for row in zip(*columns, strict=True))
    return "\n".join([heading, style("  " + "  ".join("-" * len(c[0]) for c in columns), dim=True), *lines])
