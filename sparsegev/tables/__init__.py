"""Reading users' files, and writing results safely."""

from sparsegev.tables.dataset import read_dataset
from sparsegev.tables.source import Dataset, Source
from sparsegev.tables.structure import read_groups, read_matrix
from sparsegev.tables.writing import require_writable, staged, table_text, write_table, write_text

__all__ = [
    "Dataset",
    "Source",
    "read_dataset",
    "read_groups",
    "read_matrix",
    "require_writable",
    "staged",
    "table_text",
    "write_table",
    "write_text",
]
