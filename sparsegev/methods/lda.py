"""Linear discriminant analysis: SIR with the classes as slices."""

from dataclasses import replace

from sparsegev.methods.sir import SIR


class LDA(SIR):
    """M is the between-class covariance, and Sigma the total covariance."""

    def pose(self, strict: bool) -> None:
        self.settings = replace(self.settings, response="categorical")
        super().pose(strict)
