"""The output folder: only what we wrote is replaced or removed."""

import hashlib
import json
import os
import time

import pytest

from sparsegev.errors import InputError
from sparsegev.report.folder import RECORD, OutputFolder, fit_folder
from sparsegev.tables import write_text


def write(folder, keep=(), **files):
    with fit_folder(folder).writing(keep) as stage:
        for name, text in files.items():
            write_text(stage / name, text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != RECORD}


def test_our_files_are_replaced_or_removed_and_others_stay(tmp_path):
    write_text(tmp_path / "mine", "kept")
    write(tmp_path, a="1", b="1", c="1", edited="1")
    write_text(tmp_path / "edited", "by the user")
    write(tmp_path, keep=["c"], a="2")
    assert contents(tmp_path) == {"a": "2", "c": "1", "edited": "by the user", "mine": "kept"}
    write(tmp_path, a="3")
    assert "c" not in contents(tmp_path)


@pytest.mark.parametrize("kind", ["own", "edited", "link", "broken link", "folder", "pipe"])
def test_anything_else_in_the_way_is_refused(tmp_path, kind):
    write(out := tmp_path / "out", **({"a": "1"} if kind == "own" else {"a": "1", "b": "1"}))
    path = out / "b"
    if kind in ("own", "edited"):
        path.write_text("2")
    else:
        path.rename(tmp_path / "moved")
        make = {"folder": os.mkdir, "pipe": os.mkfifo}.get(kind)
        make(path) if make else path.symlink_to(tmp_path / ("moved" if kind == "link" else "nowhere"))
    before = path.lstat()
    with pytest.raises(InputError, match="would replace b,"):
        OutputFolder(out).require_room(["a", "b"])
    with pytest.raises(InputError, match="would replace b,"):
        write(out, a="3", b="3")
    assert (out / "a").read_text() == "1"
    assert (path.lstat().st_ino, path.lstat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_an_earlier_output_that_is_now_an_input_is_safe(tmp_path):
    write(tmp_path, a="1")
    with pytest.raises(InputError, match="the input"):
        OutputFolder(tmp_path).require_room(["b"], [tmp_path / "a"])


def test_a_record_cannot_claim_files_outside_its_folder(tmp_path):
    write_text(tmp_path / "mine", "kept")
    write_text(tmp_path / "out" / RECORD, f"{hashlib.sha256(b'kept').hexdigest()}  ../mine\n")
    write(tmp_path / "out", a="1")
    assert (tmp_path / "mine").read_text() == "kept"


def test_a_file_in_place_of_the_record_is_safe(tmp_path):
    write_text(tmp_path / RECORD, "my notes")
    with pytest.raises(InputError, match="not a record"):
        write(tmp_path, a="1")


@pytest.mark.parametrize("changed", [None, "predictions.csv", "report.html", "summary.json"])
def test_a_folder_of_release_0_1(tmp_path, changed):
    names = ["predictions.csv", "model.json", "summary.json", "report.html"]  # In the order of writing.
    for k, name in enumerate(names):
        (tmp_path / name).write_text(json.dumps({"files": names}))
        os.utime(tmp_path / name, (0, time.time() + (60 if name == changed else k - 60)))
    if changed:
        with pytest.raises(InputError, match=changed):
            fit_folder(tmp_path).require_room(names)
    else:
        write(tmp_path, **{"report.html": "new"})
        assert contents(tmp_path) == {"report.html": "new"}


def test_a_copy_without_times_may_hold_the_users_changes(tmp_path):
    names = ["predictions.csv", "summary.json", "report.html"]
    for name in names:
        (tmp_path / name).write_text(json.dumps({"files": names}))
        os.utime(tmp_path / name, (0, 1000))
    with pytest.raises(InputError, match=r"predictions\.csv"):
        fit_folder(tmp_path).require_room(names)
