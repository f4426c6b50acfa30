"""Principal Hessian directions."""

from sparsegev.linalg.arrays import Array
from sparsegev.methods.matrix import MatrixMethod


class PHD(MatrixMethod):
    """Principal Hessian directions: M measures the curvature of the mean of y, and is blind to a linear trend.

    M = C S^-1 C, where C is the mean of e x x' over centred x, and e the residual of y from a line.

    References
    ----------
    Li (1992). On principal Hessian directions for data visualization and dimension reduction. JASA.
    """

    title = "pHd"
    responses = ("numbers",)

    def matrix(self, Z: Array, y: Array) -> Array:
        T, n = self.whitener(Z), len(Z)
        white, centred = Z @ T, y - y.mean()
        residuals = centred - white @ (white.T @ centred / n)
        CT = (Z.T * residuals) @ white / n
        return CT @ CT.T
