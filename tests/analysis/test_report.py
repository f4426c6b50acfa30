import base64
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

from sparsegev import InputError, plots
from sparsegev.analysis import analyze, validate
from sparsegev.core.progress import track
from sparsegev.report import fit as report
from sparsegev.report.readable import signature_table
from sparsegev.report.terminal import describe
from sparsegev.report.validation import validation_page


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


@pytest.mark.parametrize(
    ("response", "settings", "phrases"),
    [
        ("label", {}, ["Sensitivity (95% interval)", "Log-loss", "High in", "false choices"]),
        ("number", {"polish": False}, ["RMSE", "Polished"]),
        ("several", {}, ["R² of fat", "RMSE of water"]),
        (
            "times",
            {"adjust_for": "g0"},
            ["C-index", "Covariates alone", "Covariates and signature", "Risk group"],
        ),
    ],
)
def test_the_page_and_the_terminal_say_the_same(frame, response, settings, phrases, request, tmp_path):
    analysis = analyze(frame, request.getfixturevalue(response), **settings)
    analysis.assess(repeats=1)
    analysis.measure_stability(4)
    page, text = report.write_report(analysis, tmp_path).read_text(encoding="utf-8"), describe(analysis)
    assert [phrase for phrase in phrases if phrase not in page or phrase not in " ".join(text.split())] == []
    result = json.loads((tmp_path / "summary.json").read_bytes(), parse_constant=pytest.fail)
    assert sorted(result["files"]) == sorted(path.name for path in tmp_path.iterdir())


def test_a_gross_cell_and_a_tiny_class_are_named(frame, label):
    frame.loc["s7", "g0"], label[:2] = 1000, "rare"
    text = " ".join(describe(analyze(frame, label.replace({"b": "c"}).to_numpy())).split())
    assert "g0 = 1000 in sample s7" in text
    assert "so few samples (rare: 2)" in text


def test_with_eight_classes_each_variable_names_the_class_that_it_marks():
    kind = np.arange(240) % 8
    X = np.random.default_rng(0).standard_normal((240, 10))
    X[:, :8] += np.eye(8)[kind] * [4, 4, 4, 4, 4, 4, 4, -4]
    analysis = analyze(X, np.array(list("ABCDEFGH"))[kind], sparsity=8)
    table = signature_table(analysis, 8, 1).sort_index()
    assert table["High in"].tolist() == [*"ABCDEFG", "all but H"]
    rows = plots.plot_class_means(analysis).get_yticklabels()
    assert [row.get_text() for row in rows] == [f"x{j}" for j in range(8)]


@pytest.mark.parametrize("kept", ["abc", "a"])
def test_a_second_cohort_gets_a_page_even_if_it_has_one_class(frame, label, kept):
    model, rows = analyze(frame, label).model, label.isin(list(kept)).to_numpy()
    performance = validate(model.predictor, model.inputs(frame[rows]), label[rows].to_numpy(str))
    page = validation_page(performance, title="<b>", notes=["Read twice."])
    assert "&lt;b&gt;" in page
    assert "Sensitivity" in page
    assert ("ROC curves" in page) == (len(kept) > 1)
    assert "nan" not in re.sub(r'"data:[^"]+"', "", page).lower()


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
