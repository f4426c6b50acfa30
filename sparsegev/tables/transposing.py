"""Files with variables in rows: which column names the variables, and which columns are samples."""

import re

import numpy as np

from sparsegev.errors import InputError, listing
from sparsegev.tables import roles
from sparsegev.tables.headers import is_monotone
from sparsegev.tables.numerals import is_number, is_word
from sparsegev.tables.source import Source
from sparsegev.tables.table import HEAD, Table, completed

_VARIABLE = re.compile("gene|entrez|probe|feature|variable|wave|name", re.IGNORECASE)
# What standard tables say about each variable, in lower case and without punctuation.
_ID = re.compile(
    r"(entrez|ensembl|ncbi|refseq|uniprot|hgnc|hugo|gene|transcript|protein|probe(set)?|feature|peak|otu|locus)"
    r"(gene)?(ids?|symbols?|names?)?|tax(on|onomy)?(id)?|symbol|snp|rsid|(row)?id"
)
_FACT = re.compile(
    r"chr(om(osome)?)?(name)?|seqnames?|strand|(chrom|tx|gene)?(start|end|stop)(pos(ition)?|bp)?|position"
    r"|bp(start|end)|tss|coord(inates?)?|mapinfo|\D*length(k?bp?|nm)?|width"
    r"|gc(content|percent)|(gene|bio|genebio)type|basemean|mass|ppm"
    r"|(row)?(mz|retentiontime)(med|min|max)?|wavenumbers?(cm1)?|ramanshift(cm1)?"
)
_SHORT_FACT = re.compile("pos|bp|cm|gc|ref|alt|counted|rt(med|min|max)?")  # Alone, these could be samples.
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}|\d\d?-(Mar|Sep|Oct|Dec)(-\d+)?|(Mar|Sep|Dec)-\d\d"
)
_ENDS = 20  # Annotation is looked for in this many columns at each end.


def transposed(table: Table, source: Source) -> Table:
    """Turn the columns that are samples into rows."""
    excluded = {j for j, name in enumerate(table.header) if name in source.exclude}
    places = range(len(table.header))
    ends = {j: _plain(table.header[j]) for j in [*places[:_ENDS], *places[-_ENDS:]]}
    ids, facts, short = ([j for j in ends if kind.fullmatch(ends[j])] for kind in (_ID, _FACT, _SHORT_FACT))
    key = _name_column(table, source, excluded)
    if key in facts and ids and source.id_column is None:
        key = ids[0]
    annotation = {*ids, *facts, *(short if facts else ())} - excluded - {key}
    samples = [j for j in places if j != key and j not in annotation and j not in excluded]
    while len(samples) > 2 and table.has_header and _holds_codes(table, samples[0], samples[-2:]):
        annotation.add(samples.pop(0))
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
    if other_ids := [j for j in ids if j != key]:
        names = completed(names, table.text(other_ids[0]))
    return table.flipped(_usable(table, names), samples)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower().removesuffix(".1"))  # As R and pandas rename a repeat.


def _name_column(table: Table, source: Source, excluded: set[int]) -> int | None:
    """Find the column that names the variables, or None if the index does or nothing does."""
    if source.id_column is not None:
        return table.find(source.id_column, "--id-column")
    first = next((j for j in range(len(table.header)) if j not in excluded), 0)
    if table.index is not None and not roles.counts_rows(table.index):
        return None
    if any(map(is_word, table.text(first, HEAD))):
        return first
    # Further right, a name such as sample_id would be a sample's. Row numbers may come before the names.
    if found := roles.id_columns(table, {*excluded, *range(first + 2, len(table.header))}):
        return found[0]
    if not table.has_header:
        return None
    # Numbers are names, such as Entrez ids or wavelengths, under a fitting header.
    name = table.header[first]
    if _VARIABLE.search(name) or _FACT.fullmatch(_plain(name)) or not name:
        return first
    is_axis = is_monotone(table.numbers([first]).ravel())
    if not (is_axis or roles.could_be_ids(table.text(first))):
        return None
    raise InputError(
        f"{table.path}: {name!r} could be a sample or the names of the variables. If it holds names, give it as "
        "--id-column. If not, add a first column of names."
    )


def _holds_codes(table: Table, j: int, samples: list[int]) -> bool:
    """Tell annotation of any name: large whole numbers, beside samples that have fractions or are named alike."""
    values = table.take(np.arange(len(table.rows))[HEAD]).numbers([j, *samples])
    values = np.abs(values[np.isfinite(values).all(axis=1)])
    if len(values) < 8:  # Fewer look like this by chance.
        return False
    is_whole, typical = (values == values.round()).all(axis=0), np.median(values, axis=0)
    own, *others = (re.sub(r"\d+", "0", table.header[k]) for k in (j, *samples))
    stands_out = not is_whole[1:].any() or (len(set(others)) == 1 and own not in others and "0" not in own)
    return is_whole[0] and stands_out and typical[0] > 10 * max(*typical[1:], 1)


def _refuse_text(table: Table, columns: list[int]) -> None:
    """Name the columns of text, such as descriptions, that would otherwise become samples."""
    text = [j for j in columns if any(head := table.text(j, HEAD)) and not any(map(is_number, head))]
    if text and not np.isfinite(table.numbers(text)).any():
        raise InputError(
            f"{table.path}: with --transpose every column is a sample, but there are no numbers in "
            f"{listing(repr(table.names[j]) for j in text)}. "
            "Leave them out with --exclude, give the names of the variables as --id-column, or drop --transpose."
        )


def _usable(table: Table, names: list[str]) -> list[str]:
    """Give blank names a stand-in, and point out those that a spreadsheet has spoilt."""
    if dates := list(filter(_DATE.fullmatch, names)):
        table.notes.append(
            f"Some names are dates: {listing(dates)}. Excel does that to symbols such as MARCH1 and SEPT2, "
            "so restore them from the original file."
        )
    if blank := [i for i, name in enumerate(names) if not name]:
        table.notes.append(
            f"The variables in {table.where(blank)} have blank names, and are called 'unnamed'."
        )
    return [name or "unnamed" for name in names]
