"""Front ends: each turns samples into a `Problem`, and scores solutions on held-out samples."""

from pkgutil import resolve_name

from sparsegev.frontend.data import Data
from sparsegev.frontend.design import Design
from sparsegev.settings import Settings

DESIGNS = {
    "sir": "sparsegev.frontend.sir:SIRDesign",
    "lda": "sparsegev.frontend.lda:LDADesign",
    "pca": "sparsegev.frontend.pca:PCADesign",
    "cca": "sparsegev.frontend.cca:CCADesign",
    "save": "sparsegev.frontend.save:SAVEDesign",
}


def make_design(data: Data, settings: Settings, *, strict: bool = True) -> Design:
    """Pose the problem of `settings.method` on the data."""
    return resolve_name(DESIGNS[settings.method])(data, settings, strict=strict)
