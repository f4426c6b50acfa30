"""Sparse generalized eigenproblems: maximise Tr(B'MB) with B' Sigma B = I and at most s nonzero rows.

Names are imported at first use, so that the command line starts at once and only estimators load scikit-learn.
"""

from lazy_loader import attach_stub

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
