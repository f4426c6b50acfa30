"""What the estimators share."""

import warnings
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from sparsegev.core.data import Data, as_matrix
from sparsegev.core.settings import Settings
from sparsegev.errors import NoSignalWarning
from sparsegev.linalg.arrays import Array, Matrix, is_sparse
from sparsegev.linalg.standardized import require_finite
from sparsegev.model.fitting import fit_model

SETTINGS = {field.name for field in fields(Settings)}


@dataclass(eq=False, repr=False)
class SparseEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An estimator whose parameters are fields of `Settings`."""

    method: ClassVar[str]

    n_components: int | str = "auto"
    sparsity: int | str = "auto"
    _: KW_ONLY
    solver: Any = "splicing"
    solver_options: dict[str, Any] | None = None
    tuning: str = "auto"
    cv: int = 5
    screen: int | None = None
    groups: Any = None
    always_include: Any = None
    random_state: int | None = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the variables and directions.

        Parameters
        ----------
        X : array, memory map, sparse matrix or data frame of shape (n, p)
        y : array of shape (n,)
        """
        return self._fit(Data.of(self._read(X, reset=True), y, names=self._names()))

    def transform(self, X: Any) -> Array:
        """The coordinates of the centred samples along the directions, of shape (n, d)."""
        check_is_fitted(self)
        return self.fit_.transform(self._read(X, reset=False))

    def get_support(self, indices: bool = False) -> Array:
        """A mask of the chosen columns, or their sorted indices."""
        check_is_fitted(self)
        return self.fit_.support if indices else np.isin(np.arange(self.fit_.p), self.fit_.support)

    def _fit(self, data: Data) -> Self:
        parameters = {name: value for name, value in vars(self).items() if name in SETTINGS}
        if isinstance(seed := parameters.get("random_state"), np.random.RandomState):
            parameters["random_state"] = seed.randint(2**31)
        self.fit_ = fit = fit_model(data, Settings(method=self.method, **parameters))
        self.components_ = fit.components
        self.n_components_ = self._n_features_out = fit.solution.d
        self.eigenvalues_, self.objective_ = fit.solution.eigenvalues, fit.solution.objective
        self.shrinkage_, self.signal_ = fit.tuning.shrinkage, fit.signal
        if fit.signal is False:
            message = "No signal was found: the chosen variables are no better than chance would give."
            warnings.warn(message, NoSignalWarning, stacklevel=3)
        return self

    def _names(self) -> list[str] | None:
        return list(self.feature_names_in_) if hasattr(self, "feature_names_in_") else None

    def _read(self, X: Any, reset: bool) -> Matrix:
        """X as a matrix, with scikit-learn's checks of its shape and names, and no pass over it in `fit`."""
        is_table = is_sparse(X) or hasattr(X, "select_dtypes")
        if not is_table and not (isinstance(X, np.ndarray) and X.ndim == 2 and X.size):
            values = check_array(X, ensure_all_finite=False, estimator=self)
            X = X if hasattr(X, "columns") else values
        validate_data(self, X, reset=reset, skip_check_array=True)
        X = as_matrix(X)
        if not reset:
            with np.errstate(invalid="ignore", over="ignore"):
                require_finite(X, np.flatnonzero(~np.isfinite(X.sum(axis=0))), self._names())
        return X

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = self.method != "pca"
        return tags
