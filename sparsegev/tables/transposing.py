"""Files with variables in rows: which column names the variables, and which columns are samples."""

import re
from dataclasses import replace

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.tables import roles
from sparsegev.tables.formats import open_table
from sparsegev.tables.headers import is_monotone
from sparsegev.tables.numerals import FRACTION, is_number, is_word
from sparsegev.tables.source import Source
from sparsegev.tables.table import HEAD, Table, completed

_VARIABLE = re.compile("gene|entrez|probe|feature|variable|wave|name", re.IGNORECASE)
# What standard tables say about each variable, in lower case and without punctuation.
_ID = re.compile(
    r"(entrez|ensembl|ncbi|refseq|uniprot|hgnc|hugo|gene|transcript|protein|probe(set)?|feature|peak|otu|locus)"
    r"(gene)?(ids?|symbols?|names?)?|tax(on|onomy)?(id)?|symbol|snp|rsid|(row)?id"
)
_FACT = re.compile(
    r"chr(om(osome)?)?(name)?|seqnames?|strand|(chrom|tx|gene)(start|end)(bp)?|(start|end|stop)(pos(ition)?|bp)"
    r"|bp(start|end)|tss|coord(inates?)?|mapinfo|\D+length(k?bp?|nm)?|lengthk?bp?"
    r"|gc(content|percent)|(gene|bio|genebio)type|basemean|mass|ppm"
    r"|(row)?(mz|retentiontime)(med|min|max)?|wavenumbers?(cm1)?|ramanshift(cm1)?"
)
# Samples have such names too. They are annotation beside a _FACT, and an _EXTENT also if it is whole numbers.
_EXTENT = re.compile("start|end|stop|length|width|position")
_SHORT_FACT = re.compile("pos|bp|cm|gc|ref|alt|counted|rt(med|min|max)?")
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}|\d\d?-(Mar|Sep|Oct|Dec)(-\d+)?|(Mar|Sep|Dec)-\d\d"
)
_ENDS = 20  # Annotation is looked for in this many columns at each end.


def transposed(table: Table, source: Source) -> Table:
    """Turn the columns that are samples into rows."""
    places = [j for j, name in enumerate(table.header) if name not in source.exclude] or [0]
    ends = {j: _plain(table.header[j]) for j in places[:_ENDS] + places[-_ENDS:]}
    ids, facts, extents, short = (
        [j for j in ends if kind.fullmatch(ends[j])] for kind in (_ID, _FACT, _EXTENT, _SHORT_FACT)
    )
    facts += extents + short if facts else [j for j in extents if not _has_fractions(table, j)]
    key = _name_column(table, source, places[0])
    if key in facts and ids and source.id_column is None:
        key = ids[0]
    annotation = {*ids, *facts} - {key}
    samples = [j for j in places if j != key and j not in annotation]
    annotation.update(j for j in samples[: min(len(samples) // 2, 3)] if _holds_codes(table, j, samples))
    if annotation and source.labels is not None:  # A column that has a label is a sample, whatever its name.
        labels = open_table(replace(source, file=source.labels, sheet=None), lambda *_: True)
        annotation -= table.places(labels.row_names() or labels.text(0))
    samples = [j for j in places if j != key and j not in annotation]
    if not samples:
        raise InputError(f"{table.path} has no columns of samples.")
    _refuse_text(table, [j for j in samples if j in ends])
    if annotation:
        which = listing(repr(table.names[j]) for j in sorted(annotation))
        table.notes.append(f"Set aside as annotation, not samples: {which}.")

    names = table.row_names() if key is None else table.text(key)
    if names is None:
        return table.flipped(None, samples)
    if names[-1] not in source.exclude:
        roles.refuse_totals(table, names[-1])
    if other_ids := [j for j in ids if j in annotation]:
        names = completed(names, table.text(other_ids[0]))
    if dates := list(filter(_DATE.fullmatch, names)):
        table.notes.append(
            f"Some names are dates: {listing(dates)}. Excel does that to symbols such as MARCH1 and SEPT2, "
            "so restore them from the original file."
        )
    if blank := [i for i, name in enumerate(names) if not name]:
        table.notes.append(
            f"The variables in {table.where(blank)} have blank names, and are called 'unnamed'."
        )
    return table.flipped([name or "unnamed" for name in names], samples)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower().removesuffix(".1"))  # As R and pandas rename a repeat.


def _has_fractions(table: Table, j: int) -> bool:
    return any(map(FRACTION.fullmatch, table.text(j, HEAD)))


def _name_column(table: Table, source: Source, first: int) -> int | None:
    """Find the column that names the variables, or None if the index does or nothing does."""
    if source.id_column is not None:
        return table.find(source.id_column, "--id-column")
    if table.index is not None and not roles.counts_rows(table.index):
        return None
    if any(map(is_word, table.text(first, HEAD))):
        return first
    # Further right, a name such as sample_id would be a sample's. Row numbers may come before the names.
    if found := roles.id_columns(
        table, {*table.places(source.exclude), *range(first + 2, len(table.header))}
    ):
        return found[0]
    if not table.has_header:
        return None
    # Numbers are names, such as Entrez ids or wavelengths, under a fitting header.
    name = table.header[first]
    if _VARIABLE.search(name) or _FACT.fullmatch(_plain(name)) or not name:
        return first
    if is_monotone(table.numbers([first]).ravel()) or roles.could_be_ids(table.text(first)):
        raise InputError(
            f"{table.path}: {name!r} could be a sample or the names of the variables. If it holds names, give it "
            "as --id-column. If not, add a first column of names."
        )
    return None


def _holds_codes(table: Table, j: int, samples: list[int]) -> bool:
    """Tell annotation of any name: whole numbers far above the samples', and no digit in its name as in theirs."""
    others = samples[len(samples) // 2 :][:_ENDS]
    if re.search(r"\d", table.header[j]) or not all(re.search(r"\d", table.header[k]) for k in others):
        return False
    values = np.nan_to_num(table.take(np.arange(len(table.rows))[HEAD]).numbers([j, *others]), posinf=0)
    typical = np.median(np.abs(values), axis=0)
    return len(values) >= 8 and not _has_fractions(table, j) and typical[0] > 10 * max(*typical[1:], 1)


def _refuse_text(table: Table, columns: list[int]) -> None:
    """Name the columns of text, such as descriptions, that would otherwise become samples."""
    text = [j for j in columns if any(head := table.text(j, HEAD)) and not any(map(is_number, head))]
    if text and not np.isfinite(table.numbers(text)).any():
        raise InputError(
            f"{table.path}: with --transpose every column is a sample, but there are no numbers in "
            f"{listing(repr(table.names[j]) for j in text)}. "
            "Leave them out with --exclude, give the names of the variables as --id-column, or drop --transpose."
        )
