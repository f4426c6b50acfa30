import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from sparsegev import InputError, plots
from sparsegev.analysis import analyze
from sparsegev.core.progress import track
from sparsegev.report import fit as report


def figure_text(page):
    images = re.findall(r"data:image/svg\+xml;base64,([^\"]+)", page)
    return {text for image in images for text in ElementTree.fromstring(base64.b64decode(image)).itertext()}


def test_users_text_stays_text(frame, label, tmp_path):
    names = {"g0": "<script>x</script>", "g1": "=SUM($a_^$)"}
    analysis = analyze(
        frame.rename(columns=names), label.replace({"a": "_hidden", "b": "$\\b$", "c": "基因"})
    )
    analysis.assess(repeats=1)
    page = report.write_report(analysis, tmp_path).read_text(encoding="utf-8")
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "http" not in re.sub(r'"data:[^"]+"|http-equiv', "", page)
    assert {*names.values(), "_hidden", "$\\b$", "基因"} <= figure_text(page)
    assert "'=SUM" in (tmp_path / "variables.csv").read_text(encoding="utf-8")


def test_a_failure_leaves_the_earlier_report_whole(frame, number, tmp_path, monkeypatch):
    report.write_report(analyze(frame, number, sparsity=1), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert b"Not assessed" in before[tmp_path / "report.html"]
    monkeypatch.setattr(report, "render_page", lambda *args, **kwargs: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        report.write_report(analyze(frame, number, sparsity=2), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_only_an_earlier_reports_own_tables_are_removed(frame, number, tmp_path):
    analysis = analyze(frame, number, sparsity=1)
    (tmp_path / "stability.csv").write_text("mine")
    analysis.permutation_test(2)
    report.write_report(analysis, tmp_path)
    assert (tmp_path / "permutations.csv").exists()
    report.write_report(analyze(frame, number, sparsity=1), tmp_path)
    assert not (tmp_path / "permutations.csv").exists()
    assert (tmp_path / "stability.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("response", "names"),
    [
        ("label", "scores response predictions roc calibration class_means"),
        ("number", "scores predictions tuning path stability correlations permutations"),
        ("several", "scores response predictions"),
        ("times", "scores response predictions survival"),
    ],
)
def test_plots_draw_on_the_axes_that_they_are_given(frame, response, names, request):
    analysis = analyze(frame, request.getfixturevalue(response))
    analysis.assess(repeats=1)
    analysis.permutation_test(3)
    for name in names.split():
        ax = Figure().add_subplot()
        assert getattr(plots, f"plot_{name}")(analysis, ax) is ax
        assert ax.has_data()


def test_the_response_is_drawn_against_the_models_scores(frame, number):
    analysis = analyze(frame, number)
    marks = plots.plot_response(analysis).collections[0].get_offsets()
    np.testing.assert_allclose(marks, np.column_stack([analysis.model.transform(frame), number]))


@pytest.mark.parametrize(
    "name", ["tuning", "path", "stability", "permutations", "predictions", "roc", "class_means"]
)
def test_a_plot_says_what_it_lacks(frame, number, name):
    with pytest.raises(InputError, match=r"\bno "):
        getattr(plots, f"plot_{name}")(analyze(frame, number, n_components=1, sparsity=2))


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_shows_only_on_a_terminal(terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    assert list(track(iter("abc"), 3, "Counting")) == ["a", "b", "c"]
    assert ("Counting" in stream.getvalue()) == terminal
