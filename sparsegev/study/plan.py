"""Check a whole study, and list the tasks that are left to run."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparsegev.core.checks import whole_number
from sparsegev.core.config import load_config, validate
from sparsegev.core.registry import registry
from sparsegev.errors import InputError, unknown
from sparsegev.study.cells import Cell, make_cells
from sparsegev.study.config import Study, load_plugin
from sparsegev.study.fingerprint import code_version
from sparsegev.study.records import metrics_due
from sparsegev.study.table import COLUMNS, column_of
from sparsegev.study.tasks import Context, Record, task_key

GRACE = 10.0
"""The seconds added to the time limit of a phase that may import or compile."""
ROUND = 10
"""The replicates of one data setting that run in a row, while its file is in memory."""

Draws = list[tuple[int, list[Cell]]]
"""For each draw, its replicate and the cells that are to run on it."""


@dataclass(frozen=True)
class Plan:
    """A checked study, with a list of cells for each data setting."""

    study: Study
    title: str
    replicates: int
    cells: list[list[Cell]]
    context: Context

    def draws(self, replicates: int | None = None, solvers: Collection[str] = ()) -> Draws:
        """The first replicates of the solvers with these labels; by default, everything.

        Each round of replicates goes through all the data, so a study that is cut short still covers its grid.
        """
        labels = self.labels(solvers)
        # Cells that differ only in their labels run once.
        distinct = {cell.key: cell for cell in itertools.chain(*self.cells) if cell.solver.label in labels}
        draws = []
        for _, group in itertools.groupby(distinct.values(), lambda cell: id(cell.data)):
            cells = list(group)
            count = self._replicates(cells[0])
            draws += [(replicate, cells) for replicate in range(min(count, replicates or count))]
        return sorted(draws, key=lambda draw: draw[0] // ROUND)

    def unfinished(self, draws: Draws, records: Mapping[str, Record]) -> Draws:
        """Without the tasks that are done. A failure is never done, nor is a result that lacks a metric."""

        def is_done(record: Record | None) -> bool:
            return (
                record is not None
                and record["status"] == "ok"
                and not metrics_due(record, self.context.metrics)
            )

        left = ((k, [c for c in cells if not is_done(records.get(task_key(c.key, k)))]) for k, cells in draws)
        return [(replicate, cells) for replicate, cells in left if cells]

    def labels(self, wanted: Collection[str]) -> set[str]:
        """The solvers' labels, or those asked for. That of an entry stands for all the points of its grid."""
        solvers = [cell.solver for cell in self.cells[0]]
        valid = {name for solver in solvers for name in (solver.label, solver.entry)}
        for label in wanted:
            if label not in valid:
                raise InputError(unknown("solver label", label, valid))
        return {each.label for each in solvers if not wanted or each.label in wanted or each.entry in wanted}

    def manifest(self) -> dict[str, Any]:
        """What is needed to read the folder later, with no plugins and no data files."""
        metrics = self.study.metrics or [*self.context.metrics, "objective_gap"]
        senses = {
            name: getattr(load_plugin("metric", name), "higher_is_better", None)
            for name in self.context.metrics
        }
        return {
            "title": self.title,
            "config": self.study.model_dump(exclude_none=True),
            "replicates": self.replicates,
            "metrics": list(dict.fromkeys([*metrics, "time"])),
            "higher_is_better": {
                column_of(name): bool(high) for name, high in senses.items() if high is not None
            }
            | {"objective_gap": False},
            "notes": {cell.data.label: cell.data.notes for cell, *_ in self.cells if cell.data.notes},
            "cells": [
                {
                    "key": cell.key,
                    "data": cell.data.label,
                    "parameters": cell.data.parameters,
                    "origin": cell.data.origin.identity(),
                    "replicates": self._replicates(cell),
                    "solver": cell.solver.label,
                    "entry": cell.solver.entry,
                    "swept": cell.solver.swept,
                    "settings": cell.settings | {"solver_options": cell.solver.options},
                    "versions": cell.versions,
                }
                for cell in itertools.chain(*self.cells)
            ],
        }

    def _replicates(self, cell: Cell) -> int:
        return cell.data.replicates or self.replicates


def keys_of(draws: Draws) -> Iterator[str]:
    """The key of each task."""
    return (task_key(cell.key, replicate) for replicate, cells in draws for cell in cells)


def make_plan(config: str | Path | Mapping[str, Any], replicates: int | None = None) -> Plan:
    """Check a whole study, files included. `replicates` may extend the config's."""
    folder = Path.cwd() if isinstance(config, Mapping) else Path(config).absolute().parent
    registry().look_in(folder)
    if isinstance(config, Mapping):
        title, source, study = "Study", "The study", validate(dict(config), Study, "The study")
    else:
        title, source, study = Path(config).stem, str(config), load_config(config, Study)
    if replicates is not None:
        whole_number("replicates", replicates, 1)
    replicates = max(study.replicates, replicates or 0)
    study.require_within_limits(replicates)
    cells = make_cells(study, source, folder)
    context = Context(_metric_versions(study), registry().snapshot(), study.time_limit, GRACE)
    return Plan(study, study.title or title, replicates, cells, context)


def _metric_versions(study: Study) -> dict[str, str]:
    """The metrics that workers measure. `objective_gap` is not one, as it comes from comparing their records."""
    names = dict.fromkeys([*(study.metrics or registry().entries("metric")), "time"])
    names.pop("objective_gap", None)
    [(column, uses)] = Counter([*COLUMNS, "objective_gap", *map(column_of, names)]).most_common(1)
    if uses > 1:
        raise InputError(f"A metric is called {column!r}, as another column of the results is. Rename it.")
    return {name: code_version(load_plugin("metric", name), name) for name in names}
