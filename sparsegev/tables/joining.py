"""Matching the rows of a file of labels to the samples."""

import re

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.tables.formats import open_table
from sparsegev.tables.roles import could_be_ids, counts_rows, id_columns, is_number, repeated
from sparsegev.tables.source import Source
from sparsegev.tables.table import Table


def open_labels(source: Source, data: Table, ids: np.ndarray | None) -> Table:
    """Open the file of labels, whose header is optional."""
    assert source.labels is not None
    samples = {*data.header, *([] if ids is None else ids.tolist())} - {"", data.header[0]}

    def is_header(first: list[str], second: list[str], n_rows: int) -> bool:
        if source.response in first or source.batch in first or not first[0]:
            return True
        if len(first) > 1 and ids is not None:
            return first[0] not in samples
        return n_rows != len(data.rows) and not (is_number(first[0]) and first != ["0"])

    table = open_table(source.labels, is_header, mark=source.decimal)
    if len(table.header) == 1 and len(table.rows) == len(data.rows):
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


def shared_column(data: Table, labels: Table, ids: np.ndarray | None, taken: set[int]) -> int | None:
    """Find ids that only the labels give away: numbers in a column that both files have."""
    if len(labels.header) == 1 or not data.has_header or not (ids is None or counts_rows(ids.tolist())):
        return None
    pairs = [(data.position[name], k) for k, name in enumerate(labels.names) if name in data.position]
    for j, k in [*pairs, (0, 0)]:
        if j not in taken and data.header[j] and could_be_ids(cells := data.text(j)):
            keys = labels.text(k)
            if could_be_ids(keys) and 2 * len(set(keys).intersection(cells)) > len(cells):
                return j
    return None


def key_columns(labels: Table, ids: np.ndarray | None, source: Source, id_name: str | None) -> list[int]:
    """Find the id columns of the labels. The first is the one to join by."""
    taken = [labels.position[name] for name in (source.response, source.batch) if name in labels.position]
    if len(labels.header) == 1:
        return []
    found = id_columns(labels, taken)
    if id_name and id_name in labels.position:
        key = labels.position[id_name]
    elif ids is None:
        return found
    else:
        # Numbers in a column that does not look like ids could match them by chance.
        wanted = set(ids.tolist())
        others = [0] if is_number(ids[0]) else range(len(labels.header))
        shared = {j: len(wanted.intersection(labels.text(j))) for j in [*found, *others] if j not in taken}
        if not any(shared.values()):
            return found
        key = max(shared, key=shared.__getitem__)
    return [key, *(j for j in found if j != key)]


def join(
    data: Table, ids: np.ndarray | None, labels: Table, key: int | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of `data` that have labels, and the row of `labels` for each."""
    n = len(data.rows)
    keys = [] if key is None else labels.text(key)
    samples = [] if ids is None else ids.tolist()
    if not set(keys) & set(samples) and 2 * len(set(keys) & set(data.header)) > max(len(keys), 2):
        advice = (
            "Leave out --transpose" if data.unit == "column" else "If samples are in columns, add --transpose"
        )
        raise InputError(
            f"The ids in {labels.path} name the variables of {data.path}, not its samples. {advice}."
        )
    if not samples or (not keys and counts_rows(samples)):
        if len(labels.rows) != n:
            flip = len(labels.rows) in (len(data.header), len(data.header) - 1)
            raise InputError(
                f"{data.path} has {n} samples and no ids, but {labels.path} has {len(labels.rows)} labels. "
                + (
                    "If samples are in columns, add --transpose."
                    if flip
                    else "Name the ids with --id-column."
                )
            )
        notes.append(f"Labels are matched by position, because {data.path.name} has no sample ids.")
        return np.arange(n), np.arange(n)
    if not keys:
        raise InputError(
            f"{data.path} has sample ids ({listing(samples, 3)}), but no column of {labels.path} holds them. "
            "Add the ids to the labels, or check whether the data need --transpose."
        )
    wanted = set(samples)
    for table, column in ((data, samples), (labels, [each for each in keys if each in wanted])):
        if twice := repeated(column):
            raise InputError(f"{table.path}: ids must be unique to join labels, but {listing(twice)} repeat.")

    row_of = {each: i for i, each in enumerate(keys)}
    unlabelled = [each for each in samples if each not in row_of]
    spare = {_loosely(each): each for each in keys if each not in wanted}
    for each in unlabelled:
        if _loosely(each) in spare:
            raise InputError(
                f"Ids are spelt differently: {each!r} in {data.path}, but {spare[_loosely(each)]!r} in "
                f"{labels.path}. Make them agree."
            )
    if len(unlabelled) == n:
        raise InputError(
            f"No ids are shared by {data.path} ({listing(samples, 3)}) and {labels.path} ({listing(keys, 3)}). "
            "Check --id-column and --transpose."
        )
    notes.append(f"Labels from {labels.path.name} are joined by sample id.")
    if unlabelled:
        notes.append(
            f"{len(unlabelled)} of {n} samples have no label and are left out: {listing(unlabelled)}."
        )
    if spare:
        notes.append(f"{len(spare)} of {len(keys)} labels have no sample: {listing(spare.values())}.")
    rows = [i for i, each in enumerate(samples) if each in row_of]
    return np.array(rows), np.array([row_of[samples[i]] for i in rows])


def _loosely(sample: str) -> str:
    """Undo what R and spreadsheets do to ids: an X in front, dots for dashes, lost zeros, a trailing .0."""
    return re.sub(r"[\W_]", ".", re.sub(r"^x?0*(?=\d)|\.0$", "", sample.lower()))
