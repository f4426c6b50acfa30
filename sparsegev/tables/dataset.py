"""Reading a data set: its samples, and which of its columns are predictors."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.tables import roles, values
from sparsegev.tables.samples import Samples, open_data
from sparsegev.tables.source import Dataset, Source
from sparsegev.tables.table import repeated

Place = tuple[int, int]  # One of `Samples.tables`, and a column of it.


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
        samples = Samples(data, source, columns, "are not measured" if unlabelled else "are left out")
        everyone = copy(samples)
        samples.join_labels(finds_response=all(name in data.position for name in columns or ()))
        places = _free_columns(samples) if columns is None else _match(samples, columns)
        if any(k for k, _ in places):
            everyone = copy(samples)  # Only those that the labels list have these predictors.
        y = samples.response()
        kept = everyone if unlabelled else samples
        dataset = replace(
            _predictors(kept, places, raw, None if columns is None else categorical),
            y=y,
            batch=samples.batch(),
            weights=samples.weights(),
            response=", ".join(samples.source.responses) or None,
            responses=list(samples.source.responses),
            labelled=None if kept.data is samples.data else np.isin(kept.data.rows, samples.data.rows),
        )
    except InputError as error:
        raise InputError(f"{error} {data.choice}".strip()) from None
    return _without_empty_samples(dataset) if raw and columns is None and not unlabelled else dataset


def _match(samples: Samples, columns: Sequence[str]) -> list[Place]:
    """Find these columns, in the data if they are there and otherwise in the labels."""
    data, tables = samples.data, list(enumerate(samples.tables))
    found = {
        name: (k, table.position[name])
        for k, table in tables[::-1]
        for name in columns
        if name in table.position
    }
    if missing := [name for name in columns if name not in found]:
        nearest = get_close_matches(missing[0], data.names, n=1, cutoff=0.8)
        hint = data.layout_hint(missing) or (f"Did you mean {nearest[0]!r}?" if nearest else "")
        raise InputError(
            f"{data.path} lacks {len(missing)} of the {len(columns)} variables needed: "
            f"{listing(map(repr, missing), 20)}. {hint}".strip()
        )
    return [found[name] for name in columns]


def _free_columns(samples: Samples) -> list[Place]:
    """Find the data's columns that have no other role, then those asked for from the labels. Name the others."""
    data, source, excluded = samples.data, samples.source, samples.excluded
    ids = list(dict.fromkeys(samples.id_columns))
    # A copy of the response would predict it perfectly, but the x0 of labels with no header is no copy.
    stand_ins = [name for table in samples.tables[1:] if not table.has_header for name in table.names]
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
    own = [(0, j) for j in range(len(data.header)) if j not in taken]
    return own + [(k, j) for k, j in _match(samples, source.predictors) if k]


def _predictors(
    samples: Samples, places: list[Place], raw: bool, categorical: Collection[str] | None
) -> Dataset:
    data, tables = samples.data, samples.tables
    if not places:
        raise InputError(f"{data.path} has no predictors: its columns are {listing(data.names)}.")
    runs = groupby(places, key=itemgetter(0))
    read = [values.read_predictors(tables[k], [j for _, j in run], raw, categorical) for k, run in runs]
    names = [tables[k].names[j] for k, j in places]
    if "" in names:
        raise InputError(
            f"{data.path}: variable {data.position[''] + 1} has no name. Name it, or use --exclude ''."
        )
    shared = set(repeated(data.header))
    if twice := [name for name in names if name in shared]:
        data.notes.append(f"Repeated names are numbered in order, as in '{twice[0]} (2)': {listing(twice)}.")
    others = {*samples.id_columns, *data.places(samples.source.roles if len(tables) == 1 else ())}
    return Dataset(
        _side_by_side([X for X, _ in read]),
        names,
        ids=samples.ids,
        notes=data.notes,
        unnamed=None if data.has_header else len(data.header) - len(others),
        levels={name: levels for _, found in read for name, levels in found.items()},
        twins=[data.names[j] for k, j in places if k == 0 and data.header[j] in shared],
        appended=[tables[k].names[j] for k, j in places if k],
    )


def _side_by_side(parts: list[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    dtype = max(parts, key=lambda part: part.shape[1]).dtype  # A covariate must not widen float32.
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.hstack(parts, dtype=dtype)
    from scipy.sparse import csc_array, hstack

    return hstack(list(map(csc_array, parts)), format="csc", dtype=dtype)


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
