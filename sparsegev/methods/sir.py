"""Sliced inverse regression."""

from sparsegev.methods.basis import BasisMethod


class SIR(BasisMethod):
    """Sliced inverse regression: M is the covariance of E[X | y], and Sigma that of X.

    References
    ----------
    Li (1991). Sliced inverse regression for dimension reduction. JASA.

    Chiaromonte, Cook and Li (2002). Sufficient dimension reduction in regressions with categorical predictors.
    Annals of Statistics.
    """

    responses = ("classes", "numbers", "several", "censored")
    polished_by_default = True
