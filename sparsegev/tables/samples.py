"""The samples of a data set: their ids, their rows in each file, and their response."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.tables import roles, values
from sparsegev.tables.formats import open_table
from sparsegev.tables.grids import TextGrid
from sparsegev.tables.headers import continues_header, names_variables
from sparsegev.tables.joining import label_rows, open_labels, shared_column
from sparsegev.tables.layout import first_rows
from sparsegev.tables.source import Source
from sparsegev.tables.table import Table, as_text
from sparsegev.tables.transposing import transposed


def open_data(source: Source, columns: Sequence[str]) -> tuple[Table, Source]:
    """Open the data with the samples in rows. Also return the source, less what transposing has settled."""
    known = {*source.roles, *source.predictors, *source.exclude, *columns, source.id_column}

    def is_header(first: list[str], below: list[list[str]], _: int) -> bool:
        if source.transpose and first[0] in source.roles:
            return False
        return not known.isdisjoint(first[source.transpose :]) or names_variables(first, below)

    table = open_table(source, is_header)
    if not table.has_header and table.grid.unit == "line":
        table.notes.append(f"{table.path.name} has no header: its first line is read as data.")
    table = _below_header(table, known, source.transpose)
    if source.transpose and not table.is_oriented:
        rows_to_exclude = tuple(name for name in source.exclude if name not in table.position)
        table, source = transposed(table, source), replace(source, exclude=rows_to_exclude, id_column=None)
    return (table if source.names is None else _renamed(table, source.names)), source


def _below_header(table: Table, known: set[str | None], transpose: bool) -> Table:
    """Drop the further rows of a header. The row with the most distinct cells gives the names."""
    while isinstance(table.grid, TextGrid) and table.has_header:
        row, *below = first_rows(table.grid, table.rows, table.columns)
        if not continues_header(row, below, has_axes=not transpose):
            break
        second = as_text(table.grid.text(table.rows[:1], table.columns))
        header = max(table.header, second, key=lambda names: len(set(names) - {""}))
        if row[0] in known and (transpose or header is not second):  # A row of labels that a flag names.
            break
        table.notes.append(f"{table.path.name}: {table.where([0])} is read as part of the header.")
        table = replace(table, header=header, rows=table.rows[1:])
    return table


def _renamed(table: Table, path: Path) -> Table:
    if table.has_header and not table.is_oriented:
        raise InputError(f"{table.path} names its variables already, so leave out --names.")
    p = len(table.header)
    names = open_table(Source(path, decimal="."), lambda first, below, n_rows: n_rows == p + 1).text(0)
    if len(names) != p:
        hint = " Check whether the data need --transpose." if len(names) == len(table.rows) else ""
        raise InputError(f"{path} has {len(names)} names, but {table.path} has {p} variables.{hint}")
    return replace(table, header=names, has_header=True)


@dataclass(frozen=True)
class Samples:
    """The data and each table of labels, all with the same rows. They share one list of notes."""

    source: Source
    data: Table
    labels: list[Table]
    ids: np.ndarray | None
    id_columns: list[int]
    id_name: str | None  # The header of the column that gave the ids.
    taken: set[int]  # The columns of the data that the user gave a role or excluded.

    @classmethod
    def of(cls, data: Table, source: Source, taken: set[int]) -> Self:
        """Find the ids of the data."""
        columns = [] if data.is_oriented else roles.id_columns(data, taken)
        if source.id_column is not None:
            columns.insert(0, data.find(source.id_column, "--id-column"))
        ids, name = data.index, None
        # An index of numbers may be only what is left of row numbers, so a column of ids comes before it.
        if columns and (ids is None or source.id_column is not None or ids[0].isdigit()):
            ids, name = data.array(columns[0]), data.header[columns[0]]
        if ids is not None:
            roles.refuse_totals(data, ids[-1])
        labels = [] if data.obs is None else [replace(data.obs, notes=data.notes)]
        return cls(source, data, labels, ids, columns, name, taken)

    def joined(self, finds_response: bool) -> Self:
        """Add the file of labels, and leave out the samples that it does not list.

        If `finds_response`, a response that is not named is the labels' one free column.
        """
        source, data, samples = self.source, self.data, self
        if source.labels is None:
            return self
        labels = open_labels(source, data, self.ids)
        data.notes.extend(labels.notes)
        lacks_ids = source.id_column is None and (self.ids is None or roles.counts_rows(self.ids))
        if lacks_ids and (j := shared_column(data, labels, self.taken)) is not None:
            samples = replace(
                self, ids=data.array(j), id_name=data.header[j], id_columns=[j, *self.id_columns]
            )
        rows, keys = label_rows(data, samples.ids, samples.id_name, labels, source)

        has_no_such_name = source.responses and not labels.has_header and not data.places(source.responses)
        if has_no_such_name or (finds_response and not source.responses):
            taken = {*keys, *labels.places((source.batch, source.weights, *source.predictors))}
            free = tuple(name for j, name in enumerate(labels.names) if j not in taken)
            if len(free) > 1 or source.time is not None:
                raise InputError(
                    f"Choose a column of {labels.path} with --response: {listing(labels.names, 20)}."
                )
            source = replace(source, response=free)
        samples = samples._only(rows >= 0, "label")
        labels = replace(labels.take(rows[rows >= 0]), notes=data.notes)
        return replace(samples, source=source, labels=[labels, *samples.labels])

    def with_response(self) -> tuple[Self, np.ndarray | None]:
        """Return the samples that have a response, and that response."""
        source = self.source
        if source.time is not None and source.event is not None:
            time = values.read_quantity(*self.locate(source.time, "--time"))
            event = values.read_events(*self.locate(source.event, "--event"), source.event_value)
            y, is_given = np.empty(len(time), [("event", bool), ("time", float)]), ~np.isnan(time + event)
            y["event"], y["time"] = event == 1, time
        elif len(source.responses) > 1:
            y = np.column_stack(
                [values.read_quantity(*self.locate(name, "--response")) for name in source.responses]
            )
            is_given = ~np.isnan(y).any(axis=1)
        elif source.responses:
            y, is_given = values.read_response(*self.locate(source.responses[0], "--response"))
        else:
            return self, None
        return self._only(is_given, "response"), y[is_given]

    def batch(self) -> np.ndarray | None:
        """Read each sample's batch, if one is asked for."""
        if self.source.batch is None:
            return None
        table, j = self.locate(self.source.batch, "--batch")
        batch, _ = values.read_labels(table, j)
        values.refuse(table, j, batch == "", "is missing")
        return batch

    def weights(self) -> np.ndarray | None:
        """Read each sample's weight, if one is asked for."""
        if self.source.weights is None:
            return None
        table, j = self.locate(self.source.weights, "--weights")
        weights = values.read_quantity(table, j)
        values.refuse(table, j, ~(weights >= 0), "is missing or negative")
        return weights

    def locate(self, name: str, flag: str) -> tuple[Table, int]:
        """Find a column in the labels if it is there, and otherwise in the data."""
        tables = [*self.labels, self.data]
        table = next((table for table in tables if name in table.position), tables[0])
        hint = ""
        if name not in table.position and not self.labels:
            hint = f"{table.layout_hint([name])} If it is in a second file, give that with --labels.".strip()
        return table, table.find(name, flag, hint)

    def _only(self, is_kept: np.ndarray, lacked: str) -> Self:
        if is_kept.all():
            return self
        if not is_kept.any():
            raise InputError(f"No sample of {self.data.path} has a {lacked}.")
        which = self.data.where(~is_kept) if self.ids is None else listing(self.ids[~is_kept], 20)
        self.data.notes.append(
            f"{np.sum(~is_kept)} of {len(is_kept)} samples have no {lacked} and are left out: {which}."
        )
        data, *labels = (table.take(np.flatnonzero(is_kept)) for table in (self.data, *self.labels))
        return replace(self, data=data, labels=labels, ids=None if self.ids is None else self.ids[is_kept])
