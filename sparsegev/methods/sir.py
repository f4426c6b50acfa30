"""Sliced inverse regression."""

from sparsegev.methods.basis import BasisMethod


class SIR(BasisMethod):
    """Sliced inverse regression: M is the covariance of E[X | y], and Sigma that of X.

    References
    ----------
    Li (1991). Sliced inverse regression for dimension reduction. JASA 86, 316-327.

    Chiaromonte, Cook and Li (2002). Sufficient dimension reduction in regressions with categorical predictors.
    Annals of Statistics 30, 475-497.
    """

    responses = ("classes", "numbers", "several", "censored")
    polished_by_default = True
