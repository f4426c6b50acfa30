"""A study's folder: a manifest of what was asked, and a journal that only grows."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sparsegev.errors import InputError
from sparsegev.study.tasks import Emit, Record
from sparsegev.tables import write_text

FORMAT = 1
MANIFEST, JOURNAL = "manifest.json", "results.jsonl"
OUTPUTS = ("results.csv", "report.html", "summary.csv", "summary.tex", "paired.csv")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder against other runs. The system frees the lock however the process ends."""
    read_manifest(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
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


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest, or None in a new folder. A folder whose files a study would spoil is refused."""
    path = folder / MANIFEST
    if not path.exists():
        foreign = [name for name in OUTPUTS if (folder / name).exists()]
        if foreign and not (folder / JOURNAL).exists():
            raise InputError(f"{folder} has a {foreign[0]} that no study wrote. Use another folder.")
        return None
    manifest = _parse(path.read_bytes())
    if manifest is None or "cells" not in manifest:
        raise InputError(f"{path} is not the manifest of a study. Remove it, or use another folder.")
    return manifest


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    write_text(folder / MANIFEST, json.dumps({"format": FORMAT, **manifest}, indent=1, default=str) + "\n")


def read_records(folder: Path) -> dict[str, Record]:
    """The last record of each task. A torn or damaged line is skipped, so its task runs again."""
    if not (folder / JOURNAL).exists():
        return {}
    with (folder / JOURNAL).open("rb") as lines:
        records = filter(None, map(_parse, lines))
        return {record["key"]: record for record in records if "key" in record and "status" in record}


@contextmanager
def journal(folder: Path, records: dict[str, Record]) -> Iterator[Emit]:
    """A function that adds a record to these and to the file, at once. Any thread may call it."""
    lock = threading.Lock()
    with (folder / JOURNAL).open("a+b") as file:
        if file.tell():
            file.seek(-1, 2)
            if file.read(1) != b"\n":
                file.write(b"\n")  # close a torn line, or it would swallow the next one

        def save(record: Record) -> None:
            line = json.dumps({"format": FORMAT, **record}, separators=(",", ":")).encode() + b"\n"
            with lock:
                file.write(line)
                file.flush()
                records[record["key"]] = record

        yield save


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
