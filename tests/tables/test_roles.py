"""Responses of each kind, weights, predictors from the labels, and what is passed on for preparation."""

import numpy as np
import pytest

from sparsegev.errors import InputError
from sparsegev.tables import Source, read_dataset

DATA = "id,a,b\nm,1,2\nn,3,4\no,5,6\np,7,8\n"
LABELS = "id,t,e,w,sex\np,4.5,0,1,F\no,,1,2,M\nn,2.5,1,3,\nm,1.5,0,4,M\n"


@pytest.fixture
def read(save):
    def read(columns=None, how=None, **flags):
        source = Source(save(DATA), labels=save(LABELS, "labels.csv"), **flags)
        return read_dataset(source, columns, raw=True, **(how or {}))

    return read


def test_several_responses_from_either_file(read):
    data = read(response=["t", "b"], weights="w")
    assert (data.y.tolist(), data.weights.tolist()) == ([[1.5, 2], [2.5, 4], [4.5, 8]], [4, 3, 1])
    assert (data.names, data.responses) == (["a"], ["t", "b"])
    assert "1 of 4 samples have no response and are left out: o." in data.notes


def test_censored_times(read):
    assert read(time="t", event="e").y.tolist() == [(False, 1.5), (True, 2.5), (False, 4.5)]


@pytest.mark.parametrize("pair", ["0 1", "FALSE TRUE", "no yes", "Alive Dead", "0:LIVING 1:DECEASED"])
def test_spellings_of_events(save, pair):
    path = save("t,e,a\n1,{},0.5\n2,{},1.5\n3,,2\n".format(*pair.split()))
    assert read_dataset(Source(path, time="t", event="e")).y["event"].tolist() == [False, True]


def test_events_coded_1_and_2_are_never_guessed(save):
    path = save("t,e,a\n1,1,0.5\n2,2,1.5\n")
    with pytest.raises(InputError, match=r"has 1, 2\. Say which value is the event with --event-value"):
        read_dataset(Source(path, time="t", event="e"))
    for value in (1, "2"):
        events = read_dataset(Source(path, time="t", event="e", event_value=value)).y["event"]
        assert events.tolist() == [value == 1, value == "2"]
    with pytest.raises(InputError, match="not the --event-value 'dead'"):
        read_dataset(Source(path, time="t", event="e", event_value="dead"))


def test_predictors_from_the_labels(read):
    data = read(response="e", predictors=["sex", "a"])
    assert (data.names, data.appended, data.levels) == (["a", "b", "sex"], ["sex"], {"sex": ["F", "M"]})
    np.testing.assert_array_equal(data.X[:, 2], [1, np.nan, 1, 0])


def test_a_cohort_is_read_as_the_model_needs(read):
    data = read(["w", "a"], {"categorical": ["w"], "unlabelled": True}, response="t")
    assert (data.X.tolist(), data.levels) == ([[3, 1], [2, 3], [1, 5], [0, 7]], {"w": list("1234")})
    assert (data.labelled.tolist(), data.y.tolist()) == ([True, True, False, True], [1.5, 2.5, 4.5])
    assert read(["w", "a"]).y is None


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"time": "t"}, "both --time and --event"),
        ({"time": "t", "event": "w"}, "must be 1 for the event"),
        ({"response": ["t", "sex"]}, "'sex' must be numbers"),
        ({"response": ["t", "t"]}, "only one role"),
        ({"response": "e", "weights": "t"}, "'t' is missing or negative in line 3"),
        ({"response": "e", "predictors": ["age"]}, "'age'"),
    ],
)
def test_bad_roles(read, flags, message):
    with pytest.raises(InputError, match=message):
        read(**flags)


@pytest.mark.parametrize("label", ["", "NA", "#DIV/0!", "#N/A", "nan", "unknown"])
@pytest.mark.parametrize("other", ["v", '"v, w"'])
def test_missing_labels(save, label, other):
    path = save(f"y,id,a\n{label},m,1\nu,n,2\n{other},o,3\n")
    assert read_dataset(Source(path, "y", missing=["unknown"])).ids.tolist() == ["n", "o"]


def test_a_quoted_na_is_a_class_and_a_bare_one_is_not(save):
    assert read_dataset(Source(save('"y","a"\n"NA",1\nNA,2\n"EU",3\n'), "y")).y.tolist() == ["NA", "EU"]


def test_missing_cells_are_passed_on(save):
    path = save("id;a;b;c\nm;;NA;1,5\nn;-9,0;n.d.;2\no;#REF!;.;3\nA footnote;;;\np;1;2;4\n")
    data = read_dataset(Source(path, missing=["-9", "n.d."]), raw=True)
    np.testing.assert_array_equal(data.X, [[np.nan, np.nan, c] for c in (1.5, 2, 3)] + [[1, 2, 4]])
    assert "1 of 5 samples have no values and are left out: A footnote." in data.notes


def test_a_number_among_the_levels(save):
    path = save("a,stage\n" + "0.5,0\n0.5,I\n0.5,II\n" * 2)
    assert read_dataset(Source(path), raw=True).levels == {"stage": ["0", "I", "II"]}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1 2 low 1 2 1", "'b' in line 4 .'low'."),
        ("low low low 2 low low", "'b' in lines"),
        ("u v w x y z", "free text"),
        ("F M f F M M", "spellings"),
    ],
)
def test_text_that_is_not_a_few_levels(save, cells, message):
    with pytest.raises(InputError, match=message):
        read_dataset(Source(save("a,b\n" + "".join(f"0.5,{cell}\n" for cell in cells.split()))), raw=True)
