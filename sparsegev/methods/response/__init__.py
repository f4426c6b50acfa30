"""The kinds of response. Each expands y in a few functions, whose values on the samples are the matrix Phi."""

from sparsegev.methods.response.base import Response, ResponseKind
from sparsegev.methods.response.censored import Censored
from sparsegev.methods.response.classes import Classes
from sparsegev.methods.response.numbers import Numbers
from sparsegev.methods.response.reading import is_categorical, response_class
from sparsegev.methods.response.several import Several

__all__ = [
    "Censored",
    "Classes",
    "Numbers",
    "Response",
    "ResponseKind",
    "Several",
    "is_categorical",
    "response_class",
]
