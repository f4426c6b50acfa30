"""The page that reports a stored model's performance on a second cohort."""

from collections.abc import Sequence

from sparsegev.analysis import Performance
from sparsegev.report import readable
from sparsegev.report.galleries import held_out
from sparsegev.report.page import render_page
from sparsegev.report.values import count, versions


def validation_page(
    performance: Performance, *, title: str, notes: Sequence[str] = (), warnings: Sequence[str] = ()
) -> str:
    """One offline HTML page, from the result of `validate`. `notes` say how the cohort was read."""
    return render_page(
        "validation.html",
        title=title,
        subtitle=f"A stored model on {count(len(performance.batch), 'sample')}",
        performance=performance,
        readable=readable,
        figures=held_out(performance),
        notes=notes,
        warnings=warnings,
        versions=versions(("numpy", "scipy", "pandas", "matplotlib")),
    )
