"""Write and read model.json, and bring the files of earlier versions up to date. `records` has its layout."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from sparsegev import __version__
from sparsegev.errors import InputError
from sparsegev.tables import write_text

FORMAT, VERSION = "sparsegev model", 2


def write(path: str | Path, parts: dict[str, Any]) -> None:
    """Store the fields of a `Model`. The predictor goes under the name of its kind."""
    predictor = parts["predictor"]
    kind = None if predictor is None else type(predictor).__name__.lower()
    content = {"format": FORMAT, "version": VERSION, **parts, "predictor": kind}
    if kind is not None:
        content[kind] = predictor
    write_text(path, json.dumps(content, indent=1, allow_nan=False, default=_plain) + "\n")


def read(path: str | Path) -> dict[str, Any]:
    """The fields of the `Model` in a file of any version up to this one."""
    from sparsegev.core.config import validate
    from sparsegev.model.records import ModelRecord

    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a model: it is not valid JSON ({error}).") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path} is not a model. `sparsegev fit --out DIR` writes one, as DIR/model.json.")
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, and sparsegev {__version__} reads up to version {VERSION}. "
            "Upgrade sparsegev."
        )
    if version == 1:
        content = _from_version_1(content)
    record = validate(content, ModelRecord, source=str(path))
    try:
        return record.build()
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _from_version_1(content: dict[str, Any]) -> dict[str, Any]:
    """Version 1 did not name its predictor, and its tables lack only keys that are optional."""
    kind = next((kind for kind in ("classifier", "link") if kind in content), None)
    return content | {"version": 2, "predictor": kind}


def _plain(value: Any) -> Any:
    """A dataclass, an array or a NumPy number as JSON can hold it."""
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"A model cannot store a {type(value).__name__}.")
