"""Reading a data set: its samples, and which of its columns are predictors."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.tables import roles, values
from sparsegev.tables.samples import Samples, open_data
from sparsegev.tables.source import Dataset, Source
from sparsegev.tables.table import Table, repeated


def read_dataset(
    source: Source,
    columns: Sequence[str] | None = None,
    *,
    raw: bool = False,
    categorical: Collection[str] = (),
    unlabelled: bool = False,
) -> Dataset:
    """Read predictors, and the response, ids, batches and weights where there are any.

    Samples that have no response are left out, and named in the notes.

    Parameters
    ----------
    source : Source
        The files, and how to read them.
    columns : sequence of str, optional
        Read only these predictors, matched by name, in this order. Other columns may hold anything.
    raw : bool
        Whether to pass on what has yet to be prepared: a missing cell as NaN, and a text column with a few
        levels as positions in `Dataset.levels`. Otherwise both are errors.
    categorical : collection of str
        Those of `columns` to read as text. The others must be numbers.
    unlabelled : bool
        Whether to keep the predictors and ids of samples that have no response. See `Dataset.labelled`.

    Raises
    ------
    InputError
        If a file is unreadable or ambiguous, or a cell that is needed cannot be used.
    """
    data, source = open_data(source, columns or ())
    try:
        dataset = _read(data, source, columns, raw, None if columns is None else categorical, unlabelled)
    except InputError as error:
        raise InputError(f"{error} {data.choice}".strip()) from None
    if columns is not None:
        return _in_order(dataset, columns)
    return _without_empty_samples(dataset) if raw and not unlabelled else dataset


def _read(
    data: Table,
    source: Source,
    columns: Sequence[str] | None,
    raw: bool,
    categorical: Collection[str] | None,
    unlabelled: bool,
) -> Dataset:
    excluded = _excluded(data, source.exclude) if columns is None else set()
    everyone = Samples.of(
        data, source, excluded | data.places((*source.roles, *source.predictors, *(columns or ())))
    )
    # Labels that supply some of `columns` may be given for those alone.
    listed = everyone.joined(finds_response=all(name in data.position for name in columns or ()))
    labelled, y = listed.with_response()

    wanted = source.predictors if columns is None else columns
    appended = [name for name in wanted if name not in data.position and _is_label(listed, name)]
    own = _match(data, [name for name in wanted if name not in appended])
    if columns is None:
        own = _free_columns(listed, excluded)
    kept = (listed if appended else everyone) if unlabelled else labelled
    return replace(
        _predictors(kept, own, appended, raw, categorical),
        y=y,
        batch=labelled.batch(),
        weights=labelled.weights(),
        response=", ".join(listed.source.responses) or None,
        responses=list(listed.source.responses),
        labelled=None if kept.data is labelled.data else np.isin(kept.data.rows, labelled.data.rows),
    )


def _is_label(samples: Samples, name: str) -> bool:
    return any(name in table.position for table in samples.labels)


def _excluded(table: Table, names: Sequence[str]) -> set[int]:
    """Find the columns to leave out. A repeated name stands for all its columns."""
    wanted = set(names)
    for name in wanted.difference(table.position):
        table.find(name, "--exclude")
    return {j for j, name in enumerate(table.header) if name in wanted or table.names[j] in wanted}


def _match(table: Table, columns: Sequence[str]) -> list[int]:
    if missing := [name for name in columns if name not in table.position]:
        nearest = get_close_matches(missing[0], table.names, n=1, cutoff=0.8)
        hint = table.layout_hint(missing) or (f"Did you mean {nearest[0]!r}?" if nearest else "")
        raise InputError(
            f"{table.path} lacks {len(missing)} of the {len(columns)} variables needed: "
            f"{listing(map(repr, missing), 20)}. {hint}".strip()
        )
    return [table.position[name] for name in columns]


def _free_columns(samples: Samples, excluded: set[int]) -> list[int]:
    """Find the columns of the data that have no other role, and say what became of the others."""
    data, source, ids = samples.data, samples.source, list(dict.fromkeys(samples.id_columns))
    # A copy of the response would predict it perfectly, but the x0 of labels with no header is no copy.
    stand_ins = [name for table in samples.labels if not table.has_header for name in table.names]
    taken = {*ids, *excluded, *data.places(set(source.roles).difference(stand_ins))}
    bookkeeping = roles.bookkeeping_columns(data, taken | data.places(source.predictors))
    set_aside = {
        "Set aside as sample ids": ids,
        "Set aside as bookkeeping, not measurements": bookkeeping,
        "Excluded": sorted(excluded),
    }
    for what, places in set_aside.items():
        if places:
            names = (repr(data.names[j]) if data.header[j] else "the row names" for j in places)
            data.notes.append(f"{what}: {listing(names)}.")
    if samples.id_name and repeated(data.text(ids[0], slice(10_000))):
        data.notes.append(f"Ids repeat: --batch {samples.id_name!r} keeps their samples together in folds.")
    taken.update(bookkeeping)
    return [j for j in range(len(data.header)) if j not in taken]


def _predictors(
    samples: Samples, own: list[int], appended: list[str], raw: bool, categorical: Collection[str] | None
) -> Dataset:
    """Read the columns `own` of the data, and then those named in `appended` from the labels."""
    data = samples.data
    parts = [(data, own)] if own else []
    parts += [(table, [j]) for table, j in (samples.locate(name, "--predictor") for name in appended)]
    if not parts:
        raise InputError(f"{data.path} has no predictors: its columns are {listing(data.names)}.")
    read = [values.read_predictors(table, columns, raw, categorical) for table, columns in parts]
    names = [data.names[j] for j in own] + appended
    if "" in names:
        raise InputError(
            f"{data.path}: variable {data.position[''] + 1} has no name. Name it, or use --exclude ''."
        )
    shared = set(repeated(data.header))
    if twice := [name for name in names if name in shared]:
        data.notes.append(f"Repeated names are numbered in order, as in '{twice[0]} (2)': {listing(twice)}.")
    others = {*samples.id_columns, *data.places(samples.source.roles if not samples.labels else ())}
    return Dataset(
        _side_by_side([X for X, _ in read]),
        names,
        ids=samples.ids,
        notes=data.notes,
        unnamed=None if data.has_header else len(data.header) - len(others),
        levels={name: levels for _, found in read for name, levels in found.items()},
        twins=[data.names[j] for j in own if data.header[j] in shared],
        appended=appended,
    )


def _side_by_side(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    parts = [part.astype(parts[0].dtype, copy=False) for part in parts]  # A covariate must not widen float32.
    if isinstance(parts[0], np.ndarray):
        return np.hstack(parts)
    from scipy.sparse import csc_array, hstack

    return hstack(list(map(csc_array, parts)), format="csc")


def _in_order(dataset: Dataset, columns: Sequence[str]) -> Dataset:
    if dataset.names == list(columns):
        return dataset
    place = {name: k for k, name in enumerate(dataset.names)}
    return replace(dataset, X=dataset.X[:, [place[name] for name in columns]], names=list(columns))


def _without_empty_samples(dataset: Dataset) -> Dataset:
    """Leave out rows with no value at all, such as footnotes. Imputing them would invent samples."""
    X = dataset.X
    if not isinstance(X, np.ndarray):
        return dataset
    doubtful = np.flatnonzero(np.isnan(X[:, 0]) & np.isnan(X[:, -1]))
    empty = doubtful[np.isnan(X[doubtful]).all(axis=1)]
    if len(empty) in (0, len(X)):
        return dataset
    which = listing(empty + 1 if dataset.ids is None else dataset.ids[empty], 20)
    dataset.notes.append(f"{len(empty)} of {len(X)} samples have no values and are left out: {which}.")
    return dataset.take(np.delete(np.arange(len(X)), empty))
