"""The polish: re-estimate a solver's directions under a smooth model of y, and test its variables."""

from sparsegev.polish.result import Polish
from sparsegev.polish.stage import polish

__all__ = ["Polish", "polish"]
