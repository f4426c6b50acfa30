"""From a table as it comes to numbers that a method can use.

Text is encoded once, when the table is read. Transforms and imputation are learnt from each set of training
samples, so that held-out samples never influence them.
"""

from sparsegev.preparation.frames import encode_like, table_data, with_obs, with_response
from sparsegev.preparation.learning import Preparation, learn, prepared_columns
from sparsegev.preparation.notes import describe
from sparsegev.preparation.text import encode, table_names, whole_columns

__all__ = [
    "Preparation",
    "describe",
    "encode",
    "encode_like",
    "learn",
    "prepared_columns",
    "table_data",
    "table_names",
    "whole_columns",
    "with_obs",
    "with_response",
]
