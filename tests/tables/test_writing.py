import csv
import os
import signal
import stat
import subprocess
import sys

import pandas as pd
import pytest

from sparsegev.errors import InputError
from sparsegev.tables import require_writable, staged, write_table, write_text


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


def test_a_replaced_file_keeps_its_mode(save):
    path = save("old")
    path.chmod(0o600)
    write_text(path, "new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o600)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_links_are_written_through(tmp_path, save, link):
    link(target := save("old"), path := tmp_path / "link.csv")
    write_text(path, "new")
    assert target.read_text() == "new"
    with staged(tmp_path) as stage:
        write_text(stage / path.name, "newer")
    assert target.read_text() == "newer" and path.samefile(target)


def test_a_pipe_is_written_through(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    require_writable(pipe)  # This must not open it, which would wait for a reader.
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_text(pipe, "a,b\n")
        assert reader.read() == b"a,b\n"
    assert pipe.is_fifo()


def test_a_folder_in_place_of_the_file(tmp_path):
    with pytest.raises(InputError, match="it is a folder"):
        require_writable(tmp_path)


def test_sigterm_leaves_no_staging_folder(tmp_path):
    code = """
import signal, sys
from sparsegev.tables import staged, write_text
with staged(sys.argv[1]) as stage:
    write_text(stage / "a", "half")
    signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "out"]).returncode == 128 + signal.SIGTERM
    assert not any(tmp_path.iterdir())
