"""Linear discriminant analysis: SIR with the classes as slices."""

from sparsegev.methods.basis import BasisMethod


class LDA(BasisMethod):
    """Linear discriminant analysis: M is the between-class covariance, and Sigma the total covariance.

    References
    ----------
    Fisher (1936). The use of multiple measurements in taxonomic problems. Annals of Eugenics.
    """

    responses = ("classes",)
