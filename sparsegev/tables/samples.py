"""The samples of a data set: their ids, their rows in each file, and their response."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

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


class Samples:
    """The data and then each table of labels, all with the same rows. They share one list of notes.

    `columns` are the predictors, if they are known. `fate` says what becomes of samples that have no response.
    """

    def __init__(self, data: Table, source: Source, columns: Sequence[str] | None, fate: str) -> None:
        self.source, self.fate = source, fate
        self.tables = [data] if data.obs is None else [data, replace(data.obs, notes=data.notes)]
        unwanted = set(
            source.exclude if columns is None else ()
        )  # A repeated name stands for all its columns.
        for name in unwanted.difference(data.position):
            data.find(name, "--exclude")
        self.excluded = data.places(unwanted) | {j for j, name in enumerate(data.header) if name in unwanted}
        self.taken = self.excluded | data.places((*source.roles, *source.predictors, *(columns or ())))

        self.ids, self.id_name = data.index, ""
        self.id_columns = [] if data.is_oriented else roles.id_columns(data, self.taken)
        if source.id_column is not None:
            self._take_ids(data.find(source.id_column, "--id-column"))
        elif self.id_columns and (self.ids is None or self.ids[0].isdigit()):
            self._take_ids(self.id_columns[0])  # An index of numbers may be only what is left of row numbers.
        if self.ids is not None:
            roles.refuse_totals(data, self.ids[-1])

    @property
    def data(self) -> Table:
        """The table of the data file."""
        return self.tables[0]

    def _take_ids(self, j: int) -> None:
        self.ids, self.id_name, self.id_columns = (
            self.data.array(j),
            self.data.header[j],
            [j, *self.id_columns],
        )

    def join_labels(self, finds_response: bool) -> None:
        """Add the file of labels, and leave out the samples that it does not list.

        If `finds_response`, a response that is not named is the labels' one free column.
        """
        source, data = self.source, self.data
        if source.labels is None:
            return
        labels = open_labels(source, data, self.ids)
        data.notes.extend(labels.notes)
        lacks_ids = source.id_column is None and (self.ids is None or roles.counts_rows(self.ids))
        if lacks_ids and (j := shared_column(data, labels, self.taken)) is not None:
            self._take_ids(j)
        rows, keys = label_rows(data, self.ids, self.id_name, labels, source)

        has_no_such_name = source.responses and not labels.has_header and not data.places(source.responses)
        if has_no_such_name or (finds_response and not source.responses):
            taken = {*keys, *labels.places((source.batch, source.weights, *source.predictors))}
            free = tuple(name for j, name in enumerate(labels.names) if j not in taken)
            if len(free) > 1 or source.time is not None:
                raise InputError(
                    f"Choose a column of {labels.path} with --response: {listing(labels.names, 20)}."
                )
            self.source = replace(source, response=free)
        self._keep(rows >= 0, "label")
        self.tables = [self.data, replace(labels.take(rows[rows >= 0]), notes=data.notes), *self.tables[1:]]

    def response(self) -> np.ndarray | None:
        """Read the response, and leave out the samples that have none."""
        source = self.source
        if source.time is not None and source.event is not None:
            time = values.read_quantity(*self._locate(source.time, "--time"))
            event = values.read_events(*self._locate(source.event, "--event"), source.event_value)
            y, is_given = np.empty(len(time), [("event", bool), ("time", float)]), ~np.isnan(time + event)
            y["event"], y["time"] = event == 1, time
        elif len(source.responses) > 1:
            y = np.column_stack(
                [values.read_quantity(*self._locate(x, "--response")) for x in source.responses]
            )
            is_given = ~np.isnan(y).any(axis=1)
        elif source.responses:
            y, is_given = values.read_response(*self._locate(source.responses[0], "--response"))
        else:
            return None
        self._keep(is_given, "response")
        return y[is_given]

    def batch(self) -> np.ndarray | None:
        """Read each sample's batch, if one is asked for."""
        if self.source.batch is None:
            return None
        table, j = self._locate(self.source.batch, "--batch")
        batch, _ = values.read_labels(table, j)
        values.refuse(table, j, batch == "", "is missing")
        return batch

    def weights(self) -> np.ndarray | None:
        """Read each sample's weight, if one is asked for."""
        if self.source.weights is None:
            return None
        table, j = self._locate(self.source.weights, "--weights")
        weights = values.read_quantity(table, j)
        values.refuse(table, j, ~(weights >= 0), "is missing or negative")
        return weights

    def _locate(self, name: str, flag: str) -> tuple[Table, int]:
        """Find a column in the labels if it is there, and otherwise in the data."""
        tables = [*self.tables[1:], self.data]
        table, hint = next((table for table in tables if name in table.position), tables[0]), ""
        if name not in table.position and len(tables) == 1:
            hint = f"{table.layout_hint([name])} If it is in a second file, give that with --labels.".strip()
        return table, table.find(name, flag, hint)

    def _keep(self, is_kept: np.ndarray, lacked: str) -> None:
        if is_kept.all():
            return
        if not is_kept.any():
            raise InputError(f"No sample of {self.data.path} has a {lacked}.")
        which = self.data.where(~is_kept) if self.ids is None else listing(self.ids[~is_kept], 20)
        self.data.notes.append(
            f"{np.sum(~is_kept)} of {len(is_kept)} samples have no {lacked} and {self.fate}: {which}."
        )
        self.tables = [table.take(np.flatnonzero(is_kept)) for table in self.tables]
        self.ids = None if self.ids is None else self.ids[is_kept]
