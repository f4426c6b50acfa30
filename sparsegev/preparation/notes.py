"""Say in words how a table was prepared."""

import numpy as np

from sparsegev.core.data import Data
from sparsegev.core.schema import Schema
from sparsegev.errors import listing
from sparsegev.linalg.arrays import take_columns
from sparsegev.preparation.learning import Preparation
from sparsegev.preparation.text import table_names

HINT_SAMPLE = 200  # rows and columns, which are enough to recognise counts


def describe(data: Data, preparation: Preparation | None) -> list[str]:
    """Sentences on what was done to these samples, as read, before the fit. There are none if nothing was."""
    schema, sentences = data.schema or Schema(), []
    if schema.factors:
        columns = (f"{factor.name} ({listing(factor.levels, 6)})" for factor in schema.factors)
        sentences.append(
            f"Text columns, each one predictor measured from its first level: {listing(columns)}."
        )
    if preparation is not None and preparation.transform is not None:
        sentences.append(f"Transformed by {preparation.transform}: {_formula(preparation)}.")
    elif _looks_like_counts(data, schema):
        sentences.append(
            "The values look like raw counts or proportions, which usually predict better on a log scale: try "
            "--transform logcpm for reads, clr for a microbiome, or log."
        )
    if preparation is not None:
        sentences += _on_gaps(data, schema, preparation)
    return sentences


def _formula(preparation: Preparation) -> str:
    offsets = " and ".join(f"{offset:.3g}" for offset in preparation.offsets)
    if preparation.transform == "log":
        return "log2(1 + x)" if (preparation.offsets == 1).all() else f"log2(1 + x / c), with c = {offsets}"
    if preparation.transform == "logcpm":
        return "log2(1 + counts per million)"
    if preparation.transform == "clr":
        return f"the log of a value's share of its sample plus {offsets}, less the sample's mean of these"
    return "each variable's rank among the training samples, as a normal score"


def _on_gaps(data: Data, schema: Schema, preparation: Preparation) -> list[str]:
    gaps = np.where(schema.owners(data.p) == np.arange(data.p), preparation.gaps, 0)
    aside = preparation.set_aside[gaps[preparation.set_aside] > 0]
    imputed, sentences = np.setdiff1d(np.flatnonzero(gaps), aside), []
    if len(imputed):
        columns = listing(table_names(data, imputed))
        cells = "1 empty cell" if gaps[imputed].sum() == 1 else f"{gaps[imputed].sum():,} empty cells"
        sentences.append(f"Imputed {cells} by the training mean, in {columns}.")
    if len(aside):
        sentences.append(f"Set aside as mostly empty: {listing(table_names(data, aside), 20)}.")
    return sentences


def _looks_like_counts(data: Data, schema: Schema) -> bool:
    """Whether the values are whole numbers, or shares of a fixed total, with a long tail to the right."""
    columns = np.setdiff1d(np.arange(data.p), schema.unmeasured)
    if not len(columns):
        return False
    rows = slice(None, None, -(-data.n // HINT_SAMPLE))
    values = np.nan_to_num(take_columns(data.X, columns[:: -(-len(columns) // HINT_SAMPLE)], rows))
    # Genotypes and ratings are whole numbers too, but none of them is ten times the typical one.
    if values.min() < 0 or not values.any() or values.max() < 10 * np.median(values[values > 0]):
        return False
    if (values == values.round()).all():
        return True
    totals = np.nansum(take_columns(data.X, columns, slice(5)), axis=1)
    return bool(np.allclose(totals, totals[0], rtol=0.01))
