"""A study's folder: a manifest of what was asked, and two journals that only grow."""

import json
import os
import re
import shutil
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from sparsegev import __version__
from sparsegev.errors import InputError
from sparsegev.report.folder import OutputFolder
from sparsegev.study.tasks import Emit, Record
from sparsegev.tables import write_text

FORMAT = 2
"""Format 1 differs only in lacking directions.jsonl and some fields, which readers treat as empty."""
MANIFEST, RESULTS, DIRECTIONS, LOCK = "manifest.json", "results.jsonl", "directions.jsonl", ".lock"
TABLE = "results.csv"
DISCARDED = "discarded"
"""The status of a line which says that a task's earlier result no longer counts."""
_LINE_START = b'{"format":'


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder against other runs. The system frees the lock however the process ends."""
    _require_ours(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another study is running in {folder}. Wait for it, or use another folder."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _require_ours(folder: Path) -> None:
    """Refuse a folder in which one of the store's own names is taken by a file that no study wrote."""
    read_manifest(folder)
    for name in (RESULTS, DIRECTIONS, LOCK):
        path = folder / name
        if not os.path.lexists(path):
            continue
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(len(_LINE_START))
            # A journal may have been cut short anywhere, and a lock is empty.
            if not start or (name != LOCK and _LINE_START.startswith(start.rstrip())):
                continue
        raise InputError(f"{folder} has a {name} that no study wrote. Move it, or use another folder.")


def output_folder(folder: Path) -> OutputFolder:
    """The tables, figures and report, which are made from the stored results."""
    manifest = read_manifest(folder)
    return OutputFolder(folder, _outputs_of_format_1(folder) if manifest and manifest["format"] == 1 else ())


def _outputs_of_format_1(folder: Path) -> list[str]:
    """Format 1 kept no list of the files that it wrote, so they are known by text that each always had."""
    marks = {
        TABLE: "solver,replicate,status,",
        "summary.csv": "solver,tasks,failed,metric,count,",
        "paired.csv": "solver,reference,metric,count,",
        "summary.tex": "% Means (standard errors) over the tasks",
        "report.html": "Made by sparsegev",
    }
    return [name for name, mark in marks.items() if mark in _text(folder / name)] + reported_figures(folder)


def reported_figures(folder: Path) -> list[str]:
    """The figures that the folder's report names."""
    page = _text(folder / "report.html")
    figures = (path.relative_to(folder).as_posix() for path in folder.glob("figures/study-*.pdf"))
    return [name for name in figures if name in page]


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest, or None in a new folder."""
    path = folder / MANIFEST
    if not os.path.lexists(path):
        return None
    manifest = _parse(path.read_bytes()) if path.is_file() else None
    if manifest is None or "cells" not in manifest:
        raise InputError(f"{path} is not the manifest of a study. Move it, or use another folder.")
    return manifest


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    write_text(folder / MANIFEST, json.dumps({"format": FORMAT, **manifest}, indent=1) + "\n")


def keep_earlier_release(folder: Path) -> None:
    """Copy the results of another release into a subfolder, as only the manifest that is about to go explains them."""
    manifest = read_manifest(folder)
    if manifest is None or not (folder / RESULTS).exists():
        return
    release = manifest["cells"][0]["versions"]["sparsegev"]
    if (manifest["format"], release) == (FORMAT, __version__):
        return
    name = "sparsegev-" + re.sub(r"[^\w.]", "_", release)
    names = chain([name], (f"{name}-{k}" for k in count(2)))
    (kept := next(folder / each for each in names if not os.path.lexists(folder / each))).mkdir()
    for stored in (MANIFEST, RESULTS, DIRECTIONS, TABLE):
        if (folder / stored).exists():
            shutil.copyfile(folder / stored, kept / stored)


def read_records(folder: Path) -> dict[str, Record]:
    """The last record of each task. A torn or damaged line is skipped, so its task runs again."""
    last = {line["key"]: line for line in _lines(folder / RESULTS) if "status" in line}
    return {key: record for key, record in last.items() if record["status"] != DISCARDED}


def read_directions(folder: Path, keys: Collection[str]) -> dict[str, dict[str, Any]]:
    """The stored directions of those of these tasks that have any."""
    return {line["key"]: line for line in _lines(folder / DIRECTIONS) if line["key"] in keys} if keys else {}


@contextmanager
def journal(folder: Path, records: dict[str, Record]) -> Iterator[Emit]:
    """A function that adds a record to these and to the files, at once. Any thread may call it."""
    lock = threading.Lock()
    with _appending(folder / RESULTS) as results, _appending(folder / DIRECTIONS) as directions:

        def save(record: Record) -> None:
            brief = {name: value for name, value in record.items() if name != "directions"}
            with lock:
                if "directions" in record:
                    _append(directions, {"key": record["key"], **record["directions"]})
                _append(results, brief)
                if record["status"] == DISCARDED:
                    del records[record["key"]]
                else:
                    records[record["key"]] = brief

        yield save


@contextmanager
def _appending(path: Path) -> Iterator[IO[bytes]]:
    with path.open("a+b") as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.write(b"\n")  # close a torn line, or it would swallow the next one
        yield file


def _append(file: IO[bytes], line: dict[str, Any]) -> None:
    file.write(json.dumps({"format": FORMAT} | line, separators=(",", ":")).encode() + b"\n")
    file.flush()


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    if path.exists():
        with path.open("rb") as file:
            yield from (line for line in map(_parse, file) if line and "key" in line)


def _parse(text: bytes) -> dict[str, Any] | None:
    """A stored object, or None if the text is not one."""
    try:
        stored = json.loads(text)
    except ValueError:
        return None
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        return None
    if stored["format"] > FORMAT:
        raise InputError(
            f"These results have format {stored['format']}, and this sparsegev reads up to {FORMAT}. Upgrade it."
        )
    return stored
