"""Set a study's table in LaTeX, in as many pieces as it takes for each to fit a page."""

import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from sparsegev.report.study.tables import Estimate, Row, Table

PAGE_WIDTH = 38.5
"""In ems of \\footnotesize: the narrowest text of the class `article`, which is that at 11 pt."""
PAGE_LINES = 43
GAP = 0.8  # ems between columns
HEAD, LABEL, HEADING = 12, 24, 45
"""The characters at which a solver's name, a row's label and a block's heading go on to another line."""

WIDTHS = {
    character: width
    for characters, width in {
        ".,:;il": 0.28,
        " ()_fjrst": 0.4,
        "0123456789acegoz": 0.5,
        "bdhknpquvxy": 0.56,
        "MW": 1.03,
    }.items()
    for character in characters
}
"""In ems of Computer Modern, rounded up. Other characters count as an m."""
BOLD, SMALL, THIN_SPACE = 1.16, 0.92, 0.17
"""The widths of bold text and of a standard error, against plain text, and the ems between them."""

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
# pdfLaTeX has no Greek letters outside mathematics.
ESCAPES |= {
    letter: f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}


def latex(table: Table) -> str:
    """booktabs tabulars, to be used with \\input."""
    lines = [
        r"% Means (standard errors). The best of each row is bold. Needs \usepackage{booktabs}.",
        "% A dagger marks a mean that leaves out failed tasks.",
    ]
    if sum(_label_widths(table)) > PAGE_WIDTH / 2:
        table = _with_one_label(table)
    for part in _fitting_parts(table):
        for page in _pages(part):
            lines += [
                "",
                r"{\par\medskip\centering\footnotesize",
                rf"\setlength{{\tabcolsep}}{{{GAP / 2}em}}",
            ]
            lines += [*_tabular(page), r"\par}"]
    return "\n".join(lines) + "\n"


def _fitting_parts(table: Table) -> list[Table]:
    """As few parts as possible: the solvers are divided only if stacking the standard errors is not enough."""
    for most in range(len(table.solvers), 0, -1):
        parts = list(map(_narrowed, table.in_parts(most)))
        if most == 1 or all(_table_width(part) <= PAGE_WIDTH for part in parts):
            return parts
    return []


def _narrowed(table: Table) -> Table:
    """Put standard errors under their means, in the widest blocks first, until the table fits."""
    widths = {
        heading: _table_width(replace(table, blocks={heading: rows}))
        for heading, rows in table.blocks.items()
    }
    for heading in sorted(widths, key=widths.__getitem__, reverse=True):
        if _table_width(table) <= PAGE_WIDTH:
            break
        rows = [replace(row, stacked=True) for row in table.blocks[heading]]
        table = replace(table, blocks=table.blocks | {heading: rows})
    return table


def _with_one_label(table: Table) -> Table:
    """The labels of each row as one text, which can be wrapped."""

    def joined(row: Row) -> Row:
        pairs = zip(table.labels, row.labels, strict=True)
        return replace(row, labels=[", ".join(f"{name}={value}" for name, value in pairs if value)])

    if len(table.labels) == 1:
        return table
    return Table([""], table.solvers, {name: list(map(joined, rows)) for name, rows in table.blocks.items()})


def _pages(table: Table) -> Iterator[Table]:
    """Pieces of at most a page. A block that fits a page is not broken."""
    room = PAGE_LINES - max(len(_wrap(solver, HEAD)) for solver in table.solvers)
    blocks: dict[str, list[Row]] = {}
    used = 0
    for heading, rows in table.blocks.items():
        heights = [
            max(2 if row.stacked else 1, *(len(_wrap(label, LABEL)) for label in row.labels)) for row in rows
        ]
        for k, (row, height) in enumerate(zip(rows, heights, strict=True)):
            needed = height if k else 2 + sum(heights)
            if blocks and used + needed > room:
                yield replace(table, blocks=blocks)
                blocks, used = {}, 0
            used += height if heading in blocks else 2 + height
            blocks.setdefault(heading, []).append(row)
    yield replace(table, blocks=blocks)


def _tabular(table: Table) -> Iterator[str]:
    count = len(table.labels) + len(table.solvers)
    yield rf"\begin{{tabular}}{{@{{}}{'l' * len(table.labels)}{'r' * len(table.solvers)}@{{}}}}"
    yield r"\toprule"
    heads = [_wrapped(label, HEAD, "b", "l") for label in table.labels]
    yield _line(heads + [_wrapped(solver, HEAD, "b", "r") for solver in table.solvers])
    for heading, rows in table.blocks.items():
        yield r"\midrule"
        if heading:
            yield _line(
                [rf"\multicolumn{{{count}}}{{@{{}}l}}{{\itshape {_wrapped(heading, HEADING, 't', 'l')}}}"]
            )
        for row in rows:
            labels = [_wrapped(label, LABEL, "t", "l") for label in row.labels]
            yield _line(labels + [_cell(estimate, row.stacked) for estimate in row.estimates])
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _cell(estimate: Estimate, stacked: bool) -> str:
    if not estimate.mean:
        return "failed" if estimate.failed else "--"
    text = _escaped(estimate.mean)
    if estimate.best:
        text = rf"\textbf{{{text}}}"
    if estimate.failed:
        text = rf"$^\dagger${text}"
    if not estimate.error:
        return text
    error = rf"{{\scriptsize({estimate.error})}}"
    return _one_over_another([text, error], "t", "r") if stacked else rf"{text}\,{error}"


def _table_width(table: Table) -> float:
    """In ems."""
    solvers = [
        max(_width(solver, HEAD), *(_cell_width(row.estimates[k], row.stacked) for row in table.rows))
        for k, solver in enumerate(table.solvers)
    ]
    return sum(_label_widths(table)) + sum(solvers) + GAP * (len(solvers) - 1)


def _label_widths(table: Table) -> list[float]:
    return [
        GAP + max(_width(name, HEAD), *(_width(row.labels[k], LABEL) for row in table.rows))
        for k, name in enumerate(table.labels)
    ]


def _cell_width(estimate: Estimate, stacked: bool) -> float:
    mean = _width(estimate.mean or "failed") * (BOLD if estimate.best else 1) + (
        0.5 if estimate.failed else 0
    )
    error = SMALL * _width(f"({estimate.error})") if estimate.error else 0
    return max(mean, error) if stacked else mean + THIN_SPACE + error


def _width(text: str, length: int = HEADING) -> float:
    """The ems of the longest line of the wrapped text."""
    return max(sum(WIDTHS.get(character, 0.84) for character in line) for line in _wrap(text, length))


def _wrap(text: str, length: int) -> list[str]:
    """Lines of about this length. A word that is only a little longer stays whole."""
    words = text.split()
    longest = max(map(len, words), default=0)
    return textwrap.wrap(" ".join(words), min(max(length, longest), length + 6)) or [""]


def _wrapped(text: str, length: int, baseline: str, side: str) -> str:
    return _one_over_another(list(map(_escaped, _wrap(text, length))), baseline, side)


def _one_over_another(lines: list[str], baseline: str, side: str) -> str:
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}[{baseline}]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _escaped(text: str) -> str:
    return text.translate(str.maketrans(ESCAPES))
