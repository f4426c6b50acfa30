"""Reading a data set: which column is what, and which samples are used."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.tables import roles
from sparsegev.tables.formats import open_table
from sparsegev.tables.joining import join, key_columns, open_labels, shared_column
from sparsegev.tables.source import Dataset, Source
from sparsegev.tables.table import Table

_VARIABLE = re.compile("gene|entrez|probe|feature|variable|wave|name", re.IGNORECASE)
_TEXT_ADVICE = "Leave such columns out with --exclude, name ids with --id-column, or code them as numbers."


def read_dataset(source: Source, columns: Sequence[str] | None = None) -> Dataset:
    """Read predictors, and the response, ids and batches where there are any.

    Parameters
    ----------
    source : Source
        The files, and how to read them.
    columns : sequence of str, optional
        Read only these predictors, matched by name, in this order. Other columns may hold anything.

    Raises
    ------
    InputError
        If a file is unreadable or ambiguous, or a cell that is needed is missing or not finite.
    """
    table, exclude = _samples_in_rows(source, columns or ())
    notes = table.notes
    chosen = None if columns is None else _match(table, columns)
    named = [table.position[name] for name in (source.response, source.batch) if name in table.position]
    excluded = _excluded(table, exclude) if chosen is None else set()
    taken = {*named, *excluded, *(chosen or ())}

    if source.transpose:
        id_columns = list(dict.fromkeys(roles.id_columns(table, taken) + [0] * (table.header[0] == "")))
    elif source.id_column is not None:
        given = table.find(source.id_column, "--id-column")
        id_columns = [given, *roles.id_columns(table, {given, *taken})]
    else:
        id_columns = roles.id_columns(table, taken)
    ids = roles.read_ids(table, id_columns[0]) if id_columns else None

    # The response and the batch come from the labels if they are there, and otherwise from the data.
    rows = np.arange(len(table.rows))
    holders, response = [(table, rows)], source.response
    if source.labels is not None:
        labels = open_labels(source, table, ids)
        if not source.id_column and (shared := shared_column(table, labels, ids, taken)) is not None:
            id_columns, ids = [shared, *id_columns], roles.read_ids(table, shared)
        keys = key_columns(labels, ids, source, table.header[id_columns[0]] if id_columns else None)
        notes += labels.notes
        rows, label_rows = join(table, ids, labels, keys[0] if keys else None, notes)
        holders = [(labels, label_rows), (table, rows)]
        if response is None or (not labels.has_header and response not in table.position):
            response = _only_label(labels, keys, source)
    y = batch = None
    if response is not None:
        y = roles.read_response(*_locate(holders, response, "--response"), notes)
    if source.batch is not None:
        batch = roles.read_labels(*_locate(holders, source.batch, "--batch"))

    if chosen is None:
        if source.labels is not None and labels.has_header and response in table.position:
            taken.add(table.position[response])  # A copy of the response would predict it perfectly.
        aside = taken.union(id_columns)
        chosen = [j for j in range(len(table.header)) if j not in aside]
        if not chosen:
            raise InputError(f"{table.path} has no predictors: its columns are {listing(table.names)}.")
        notes += _column_notes(table, chosen, id_columns, excluded)
    X = roles.read_numbers(table, chosen, rows, _TEXT_ADVICE if columns is None else "")
    names = [table.names[j] for j in chosen]
    if "" in names:
        place = table.position[""] + 1
        raise InputError(f"{table.path}: variable {place} has no name. Name it, or use --exclude ''.")
    unnamed = None if table.has_header else len(table.header) - len({*id_columns, *named})
    return Dataset(X, names, y, None if ids is None else ids[rows], batch, notes, response, unnamed)


def _samples_in_rows(source: Source, columns: Sequence[str]) -> tuple[Table, list[str]]:
    """Open the data, transposed and named as asked. Also return what remains to be excluded."""
    known = {source.response, source.batch, source.id_column, *source.exclude, *columns}

    def is_header(first: list[str], second: list[str], _: int) -> bool:
        if source.transpose and first[0] == source.response:
            return False
        return not known.isdisjoint(first[source.transpose :]) or roles.names_variables(first, second)

    table = open_table(source.file, is_header, source.sheet, source.decimal)
    exclude = list(source.exclude)
    if not table.has_header and table.unit == "line":
        table.notes.append(f"{table.path.name} has no header: its first line is read as data.")
    if source.transpose:
        names = _variable_column(table, source)
        keep = [j for j, name in enumerate(table.header) if j != names and name not in exclude]
        if not keep:
            raise InputError(f"{table.path} has no columns of samples.")
        exclude = [name for name in exclude if name not in table.position]
        _refuse_annotation(table, keep)
        if names is not None and table.text(names, [-1])[0] not in exclude:
            roles.refuse_totals(table, names)
        table = table.flipped(names, keep)
    if source.names is not None:
        table = _renamed(table, source)
    return table, exclude


def _variable_column(table: Table, source: Source) -> int | None:
    """Find the column that names the variables of a file with variables in rows."""
    if source.id_column is not None:
        return table.find(source.id_column, "--id-column")
    taken = [j for j, name in enumerate(table.header) if name in source.exclude]
    first = next((j for j in range(len(table.header)) if j not in taken), 0)
    if not all(map(roles.is_number, table.text(first, slice(200)))):
        return first
    # Further right, a name such as sample_id would be a sample's. Row numbers may come before the names.
    if found := roles.id_columns(table, {*taken, *range(first + 2, len(table.header))}):
        return found[0]
    # Whole numbers are names, such as Entrez ids, under a fitting header.
    if not table.has_header or not roles.could_be_ids(table.text(first)):
        return None
    if _VARIABLE.search(table.header[first]):
        return first
    raise InputError(
        f"{table.path}: {table.header[first]!r} could be a sample or the names of the variables. If it holds "
        "names, give it as --id-column. If not, add a first column of names."
    )


def _refuse_annotation(table: Table, columns: list[int]) -> None:
    """Name the columns of text, such as gene symbols, that would otherwise become samples."""
    ends = [*columns[:10], *columns[10:][-10:]]
    text = [j for j in ends if not any(map(roles.is_number, table.text(j, slice(200))))]
    if text and not np.isfinite(table.numbers(text)).any():
        raise InputError(
            f"{table.path}: with --transpose every column is a sample, but there are no numbers in "
            f"{listing(repr(table.names[j]) for j in text)}. "
            "Leave them out with --exclude, give the names of the variables as --id-column, or drop --transpose."
        )


def _renamed(table: Table, source: Source) -> Table:
    assert source.names is not None
    if table.has_header:
        raise InputError(f"{table.path} names its variables already, so leave out --names.")
    ids = table.header[:1] if table.header[0] == "" else []
    p = len(table.header) - len(ids)
    names = open_table(source.names, lambda first, second, n_rows: n_rows == p + 1, mark=".").text(0)
    if len(names) != p:
        hint = " Check whether the data need --transpose." if len(names) == len(table.rows) else ""
        raise InputError(f"{source.names} has {len(names)} names, but {table.path} has {p} variables.{hint}")
    return replace(table, header=ids + names, has_header=True)


def _layout_hint(table: Table, names: Sequence[str]) -> str:
    """Suggest the flag that would bring `names` into the header."""
    if not set(names).isdisjoint(table.text(0)):
        return (
            "Leave out --transpose."
            if table.unit == "column"
            else "If variables are in rows, add --transpose."
        )
    return "" if table.has_header else "The file has no variable names: give them with --names."


def _match(table: Table, columns: Sequence[str]) -> list[int]:
    if missing := [name for name in columns if name not in table.position]:
        raise InputError(
            f"{table.path} lacks {len(missing)} of the {len(columns)} variables needed: "
            f"{listing(map(repr, missing), 20)}. {_layout_hint(table, missing)}".strip()
        )
    for name in set(roles.repeated(table.header)).intersection(columns):
        table.notes.append(f"Several columns are called {name!r}: they are matched in order of appearance.")
    return [table.position[name] for name in columns]


def _excluded(table: Table, names: list[str]) -> set[int]:
    """Find the columns to leave out. A repeated name stands for all its columns."""
    wanted = set(names)
    for name in wanted.difference(table.position):
        table.find(name, "--exclude")
    return {j for j, name in enumerate(table.header) if name in wanted or table.names[j] in wanted}


def _only_label(labels: Table, keys: list[int], source: Source) -> str:
    others = [name for j, name in enumerate(labels.names) if j not in keys and name != source.batch]
    if len(others) != 1:
        raise InputError(f"Choose a column of {labels.path} with --response: {listing(labels.names, 20)}.")
    return others[0]


def _locate(holders: list[tuple[Table, np.ndarray]], name: str, flag: str) -> tuple[Table, int, np.ndarray]:
    """Find a column in the first table that has it."""
    table, rows = next((holder for holder in holders if name in holder[0].position), holders[0])
    hint = ""
    if name not in table.position and len(holders) == 1:
        hint = f"{_layout_hint(table, [name])} If it is in a second file, give that with --labels.".strip()
    return table, table.find(name, flag, hint), rows


def _column_notes(table: Table, chosen: list[int], id_columns: list[int], excluded: set[int]) -> list[str]:
    def called(j: int) -> str:
        return repr(table.names[j]) if table.header[j] else "the row names"

    notes = []
    if id_columns and not (table.unit == "column" and id_columns == [0]):
        notes.append(f"Set aside as sample ids: {listing(map(called, id_columns))}.")
        if table.header[id_columns[0]] and roles.repeated(table.text(id_columns[0], slice(10_000))):
            notes.append(
                f"Ids repeat: --batch {called(id_columns[0])} keeps their samples together in folds."
            )
    if excluded:
        notes.append(f"Excluded: {listing(map(called, sorted(excluded)))}.")
    if twice := roles.repeated(table.header[j] for j in chosen):
        notes.append(f"Repeated names are numbered, as in '{twice[0]} (2)': {listing(twice)}.")
    return notes
