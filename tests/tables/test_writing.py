import csv

import pandas as pd
import pytest

from sparsegev.errors import InputError
from sparsegev.tables import staged, write_table, write_text


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame(
        {
            "=h": ["=SUM(A1)", "a\r=b"],
            "x": [-1.5, 2],
            "mixed": [-3, "-2"],
            "kind": pd.Categorical(["@a", "+b"]),
        },
        index=pd.Index(["-i", "j"], name="+id"),
    )
    write_table(frame, tmp_path / "t.csv")
    with open(tmp_path / "t.csv", newline="") as stream:
        assert list(csv.reader(stream)) == [
            ["'+id", "'=h", "x", "mixed", "kind"],
            ["'-i", "'=SUM(A1)", "-1.5", "-3", "'@a"],
            ["j", "a\r=b", "2.0", "-2", "'+b"],
        ]
    assert frame.iloc[0, 0] == "=SUM(A1)"


def test_row_numbers_are_not_written(tmp_path):
    write_table(pd.DataFrame({"a": [1, 2]}).iloc[::-1], tmp_path / "new" / "t.csv")
    assert (tmp_path / "new" / "t.csv").read_text() == "a\n2\n1\n"


def test_a_failed_run_leaves_earlier_output_whole(tmp_path):
    write_text(tmp_path / "a", "old")
    for folder in (tmp_path, tmp_path / "new"):
        with pytest.raises(RuntimeError), staged(folder) as stage:
            write_text(stage / "a", "new")
            raise RuntimeError
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_success_replaces_only_what_was_written(tmp_path):
    write_text(tmp_path / "a", "old")
    write_text(tmp_path / "mine", "kept")
    with staged(tmp_path) as stage:
        write_text(stage / "a", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "new", "mine": "kept"}


def test_a_file_in_place_of_the_folder(save):
    with pytest.raises(InputError, match="it is a file"), staged(save("x")):
        pass
