"""Tasks and their records, as plain data."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sparsegev.core.registry import Snapshot

if TYPE_CHECKING:
    from sparsegev.study.cells import Cell

Record = dict[str, Any]
"""What became of a task: one line of results.jsonl."""
Emit = Callable[[Record], None]


def digest(*parts: Any) -> str:
    """A short hash of plain data, which is the same on every machine and for any order of a mapping's keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:20]


def as_json(values: dict[str, Any]) -> dict[str, Any]:
    """As JSON gives it back, so that it is the same whether it was just made or read from its file."""
    return json.loads(json.dumps(values, default=_plain, skipkeys=True))


def _plain(value: Any) -> Any:
    """What stands in JSON for a value that it has no form for."""
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def task_key(cell: str, replicate: int) -> str:
    """The key under which a replicate of a cell is stored."""
    return f"{cell}-{replicate}"


@dataclass(frozen=True)
class Context:
    """What all the tasks of a study share.

    Attributes
    ----------
    metrics : dict
        The version of each metric to measure.
    plugins : Snapshot
        What a worker needs in order to find the same plugins as the study's own process.
    time_limit, grace : float
        The seconds that a fit may take (None for any), and the extra for phases that may import or compile.
    """

    metrics: dict[str, str]
    plugins: Snapshot
    time_limit: float | None
    grace: float


@dataclass(frozen=True)
class Task:
    """One solver on one draw of the data.

    A task that lacks only some metrics has its `earlier` record, with the stored directions in it.
    """

    cell: "Cell"
    replicate: int
    context: Context
    earlier: Record | None = None

    @property
    def key(self) -> str:
        return task_key(self.cell.key, self.replicate)

    def failure(self, status: str, reason: str) -> Record:
        """The record of this task's failure."""
        return {"key": self.key, "status": status, "reason": reason}
