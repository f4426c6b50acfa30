"""Front ends: each turns samples into a `Problem`, and scores solutions on held-out samples."""

from pkgutil import resolve_name

from sparsegev.core.data import Data
from sparsegev.core.settings import Settings
from sparsegev.errors import InputError, unknown
from sparsegev.methods.base import Method

METHODS = {
    "sir": "sparsegev.methods.sir:SIR",
    "lda": "sparsegev.methods.lda:LDA",
    "pca": "sparsegev.methods.pca:PCA",
    "cca": "sparsegev.methods.cca:CCA",
    "save": "sparsegev.methods.save:SAVE",
}


def pose(data: Data, settings: Settings, *, strict: bool = True) -> Method:
    """Pose the problem of `settings.method` on the data."""
    if settings.method not in METHODS:
        raise InputError(unknown("method", settings.method, METHODS))
    return resolve_name(METHODS[settings.method])(data, settings, strict=strict)
