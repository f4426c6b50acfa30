"""Tasks and their records, as plain data."""

import hashlib
import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sparsegev.study.draws import Origin

Record = dict[str, Any]
"""What became of a task: one line of results.jsonl."""
Emit = Callable[[Record], None]


def digest(*parts: Any) -> str:
    """A short hash of plain data, which is the same on every machine and for any order of a mapping's keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:20]


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def code_version(plugin: Any) -> str:
    """The version of a solver's or scenario's class, or of a metric.

    The built-in ones change with the package. For others, an edit to the class or function itself counts too.
    """
    version = str(getattr(plugin, "version", ""))
    if getattr(plugin, "__module__", "").partition(".")[0] in ("sparsegev", "sparsegev_solvers"):
        return version
    try:
        return f"{version}+{digest(inspect.getsource(plugin))[:8]}"
    except (OSError, TypeError):
        return version


def task_key(cell: str, replicate: int) -> str:
    """The key under which a replicate of a cell is stored."""
    return f"{cell}-{replicate}"


@dataclass(frozen=True)
class Task:
    """One solver on one draw of the data.

    Attributes
    ----------
    key : str
    origin : Origin
        Where the data come from.
    replicate : int
    settings : dict
        Fields of `Settings`. Those left out follow the draw.
    versions : dict
        Those of the package and the solver, which the worker must have too.
    metrics : dict
        The version of each metric to measure.
    family : str
        Tasks of one family run the same code, and so share a warm-up.
    folder : path
        Where to look for the modules of "module:attribute" names.
    time_limit, grace : float
        The seconds that a fit may take (None for any), and the extra for phases that may import or compile.
    """

    key: str
    origin: "Origin"
    replicate: int
    settings: dict[str, Any]
    versions: dict[str, str]
    metrics: dict[str, str]
    family: str
    folder: Path
    time_limit: float | None
    grace: float

    def failure(self, status: str, reason: str) -> Record:
        """The record of this task's failure."""
        return {"key": self.key, "status": status, "reason": reason}
