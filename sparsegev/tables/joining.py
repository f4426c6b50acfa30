"""Matching the rows of a second file to the samples."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.tables.formats import open_table
from sparsegev.tables.numerals import is_number
from sparsegev.tables.roles import could_be_ids, counts_rows, id_columns
from sparsegev.tables.source import Dataset, Source
from sparsegev.tables.table import Table, repeated


def match_rows(
    samples: list[str] | None, n: int, keys: list[str] | None, m: int, other: Path, notes: list[str]
) -> np.ndarray:
    """For each of n samples, find its row among the m of the file `other`, or -1.

    `samples` and `keys` are the ids on each side. Rows are matched by position only if a side has none.
    """
    if samples is None or keys is None:
        if n != m:
            raise InputError(
                f"There are {n} samples, but {other} has {m} labels or rows, and the two have no ids to match "
                "them by. Name the ids with --id-column, or check whether the data need --transpose."
            )
        notes.append(f"{other.name} is matched to the samples by position, for want of ids in both files.")
        return np.arange(n)
    notes.append(f"{other.name} is joined by sample id.")
    if samples == keys:
        return np.arange(n)

    wanted, row_of = set(samples), {key: i for i, key in enumerate(keys)}
    if twice := repeated(samples) or repeated(key for key in keys if key in wanted):
        raise InputError(f"Ids must be unique to join {other}, but {listing(twice)} repeat.")
    spare = {_loosely(key): key for key in keys if key not in wanted}
    for each in samples:
        if each not in row_of and _loosely(each) in spare:
            raise InputError(
                f"Ids are spelt differently: {each!r} in the data, but {spare[_loosely(each)]!r} in {other}. "
                "Make them agree."
            )
    if wanted.isdisjoint(keys):
        raise InputError(
            f"No ids are shared by the data ({listing(samples, 3)}) and {other} ({listing(keys, 3)}). "
            "Check --id-column and --transpose."
        )
    if n == m and wanted ^ set(keys) == {"0", str(n)} and all(map(str.isdigit, samples)):
        raise InputError(
            f"The data and {other} number their rows one from 0 and one from 1. Make them agree."
        )
    if spare:
        notes.append(
            f"{len(spare)} of the {m} rows of {other.name} have no sample: {listing(spare.values())}."
        )
    return np.array([row_of.get(each, -1) for each in samples])


def _loosely(sample: str) -> str:
    """Undo what R and spreadsheets do to ids: an X in front, dots for dashes, lost zeros, a trailing .0."""
    return re.sub(r"[\W_]", ".", re.sub(r"^x?0*(?=\d)|\.0$", "", sample.lower()))


def aligned(second: Dataset, first: Dataset, path: Path) -> Dataset:
    """Put the rows of a second table, read from `path`, in the order of the first's samples."""
    samples, keys = (None if table.ids is None else table.ids.tolist() for table in (first, second))
    notes = list(second.notes)
    rows = match_rows(samples, first.X.shape[0], keys, second.X.shape[0], path, notes)
    if samples and (absent := [each for each, row in zip(samples, rows, strict=True) if row < 0]):
        raise InputError(f"{path} lacks {len(absent)} of the first table's samples: {listing(absent)}.")
    is_in_order = np.array_equal(rows, np.arange(second.X.shape[0]))
    return replace(second if is_in_order else second.take(rows), notes=notes)


def open_labels(source: Source, data: Table, ids: np.ndarray | None) -> Table:
    """Open the file of labels, whose header is optional."""
    assert source.labels is not None
    samples = {*data.header, *([] if ids is None else ids.tolist())} - {"", data.header[0]}

    def is_header(first: list[str], below: list[list[str]], n_rows: int) -> bool:
        if not {*source.roles, *source.predictors}.isdisjoint(first) or not first[0]:
            return True
        if len(first) > 1 and ids is not None:
            return first[0] not in samples
        return n_rows != len(data.rows) and not (is_number(first[0]) and first != ["0"])

    table = open_table(replace(source, file=source.labels, sheet=None), is_header)
    if len(table.header) == 1 and len(table.rows) == len(data.rows) and table.index is None:
        # The counts agree, but not if the first line was taken for what it is not.
        cells = table.text(0)
        if table.has_header and table.header[0] in cells and table.header != ["0"]:
            raise InputError(f"{table.path} has {len(cells) + 1} labels for {len(cells)} samples.")
        if not table.has_header and cells[0] not in cells[1:] and not is_number(cells[0]):
            raise InputError(
                f"{table.path} has {len(cells) - 1} labels for {len(cells)} samples, if {cells[0]!r} is a "
                "header. If it is a label, add a header."
            )
    return table


def shared_column(data: Table, labels: Table, taken: set[int]) -> int | None:
    """Find ids that only the labels give away: numbers in a column that both files have."""
    if len(labels.header) == 1 or not data.has_header:
        return None
    pairs = [(data.position[name], k) for k, name in enumerate(labels.names) if name in data.position]
    for j, k in [*pairs, (0, 0)]:
        if j not in taken and data.header[j] and could_be_ids(cells := data.text(j)):
            keys = labels.text(k)
            if could_be_ids(keys) and 2 * len(set(keys).intersection(cells)) > len(cells):
                return j
    return None


def label_rows(
    data: Table, ids: np.ndarray | None, id_name: str | None, labels: Table, source: Source
) -> tuple[np.ndarray, list[int]]:
    """For each sample, find its row of the labels, or -1. Also return the labels' columns of ids."""
    samples, n = None if ids is None else ids.tolist(), len(data.rows)
    columns = _key_columns(labels, samples, id_name, labels.places((*source.roles, *source.predictors)))
    keys = labels.text(columns[0]) if columns else labels.row_names()
    distinct = set(keys or ())
    if samples is None and data.is_numbered and distinct == set(map(str, range(n))):
        samples = list(map(str, range(n)))
    if distinct.isdisjoint(samples or ()) and 2 * len(distinct & set(data.header)) > max(len(distinct), 2):
        advice = "Leave out --transpose" if data.is_flipped else "If samples are in columns, add --transpose"
        raise InputError(
            f"The ids in {labels.path} name the variables of {data.path}, not its samples. {advice}."
        )
    if samples and not keys and not (counts_rows(samples) or data.is_oriented):
        raise InputError(
            f"{data.path} has sample ids ({listing(samples, 3)}), but no column of {labels.path} holds them. "
            "Add the ids to the labels, or check whether the data need --transpose."
        )
    return match_rows(samples, n, keys, len(labels.rows), labels.path, data.notes), columns


def _key_columns(labels: Table, samples: list[str] | None, id_name: str | None, taken: set[int]) -> list[int]:
    """Find the labels' columns of ids, the one to join by first, or none if their index serves."""
    if len(labels.header) == 1:
        return []
    found = id_columns(labels, taken)
    if id_name and id_name in labels.position:
        return [labels.position[id_name], *found]
    if samples is None:
        return found
    # Numbers in a column that does not look like ids could match them by chance.
    others, wanted = [0] if is_number(samples[0]) else range(len(labels.header)), set(samples)
    shared = {j: len(wanted.intersection(labels.text(j))) for j in [*found, *others] if j not in taken}
    if max(shared.values(), default=0) > len(wanted.intersection(labels.row_names() or ())):
        return [max(shared, key=shared.__getitem__), *found]
    return found if labels.index is None else []
