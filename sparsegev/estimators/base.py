"""What the estimators share."""

import warnings
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from sparsegev.core.data import Data, per_sample
from sparsegev.core.inputs import column_names, is_anndata, is_table, to_pandas
from sparsegev.core.settings import Settings
from sparsegev.errors import NoSignalWarning
from sparsegev.linalg.arrays import Array, Indices, Matrix, in_memory, is_sparse
from sparsegev.linalg.moments import require_all_finite
from sparsegev.methods import method_class
from sparsegev.methods.two_tables import own_schema
from sparsegev.model.fitting import fit_model
from sparsegev.preparation import describe, encode_like, whole_columns, with_response

SETTINGS = {field.name for field in fields(Settings)}


@dataclass(eq=False, repr=False)
class SparseEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """An estimator whose parameters are fields of `Settings`, which holds their defaults and checks them.

    scikit-learn reads parameters from the signature of `__init__`, so each class names those that apply to it.
    """

    method: ClassVar[Any]

    n_components: int | str = Settings.n_components
    sparsity: int | str = Settings.sparsity
    _: KW_ONLY
    solver: Any = Settings.solver
    solver_options: dict[str, Any] | None = Settings.solver_options
    tuning: str = Settings.tuning
    cv: Any = Settings.cv
    screen: int | None = Settings.screen
    groups: Any = Settings.groups
    always_include: Any = Settings.always_include
    preprocess: str | None = Settings.transform  # a parameter called `transform` would hide the method
    random_state: Any = Settings.random_state

    def settings(self) -> Settings:
        """The parameters, as the `Settings` of a fit. A `RandomState` is drawn from."""
        given = {name: value for name, value in vars(self).items() if name in SETTINGS}
        given |= {"method": self.method, "transform": self.preprocess}
        if isinstance(self.random_state, np.random.RandomState):
            given["random_state"] = self.random_state.randint(2**31)
        return Settings(**given)

    def fit(self, X: Any, y: Any = None, **refused: Any) -> Self:
        """Choose the variables and directions. `SparseSIR.fit` describes X and y; `sample_weight` is refused."""
        self._fit(X, y, **refused)
        return self

    def transform(self, X: Any) -> Array:
        """The coordinates of the centred samples along the directions, of shape (n, d)."""
        X = self._new_samples(X)
        return self.fit_.method.transform(self.fit_, X)

    def get_support(self, indices: bool = False) -> Array:
        """A mask of the chosen columns of X, or their sorted indices."""
        check_is_fitted(self)
        chosen = self._chosen_columns()
        mask = np.isin(np.arange(self.n_features_in_), chosen)
        return np.flatnonzero(mask) if indices else mask

    def _fit(self, X: Any, y: Any, sample_weight: Any = None) -> Data:
        """Fit, set the attributes that all estimators have, and return the samples as they were read."""
        settings, X = self.settings(), self._checked(X, reset=True)
        method = method_class(settings.method)
        notes: list[str] = []
        if method.needs_response:
            y, sample_weight = per_sample(X, y, "y"), per_sample(X, sample_weight, "sample_weight")
            (X, y, sample_weight), notes = with_response(X, y, sample_weight)
        elif method.n_tables == 1:
            y = None
        data = method.data_of(X, y, weights=sample_weight)
        self.fit_ = fit = fit_model(data, whole_columns(settings, data))

        self._tables = method.tables(data)
        self.components_ = method.table_loadings(fit.components)[:, : self._tables[0].stop]
        self.n_components_ = self._n_features_out = fit.solution.d
        self.eigenvalues_, self.objective_ = fit.solution.eigenvalues, fit.solution.objective
        self.shrinkage_, self.signal_ = fit.tuning.shrinkage, fit.signal
        self._record_polish()
        notes += fit.response.notes() if fit.response else []
        for note in notes:
            warnings.warn(note, UserWarning, stacklevel=3)
        self.notes_ = notes + (describe(data, fit.preparation) if fit.preparation or is_table(X) else [])
        if fit.signal is False:
            message = "No signal was found: the chosen variables are no better than chance would give."
            warnings.warn(message, NoSignalWarning, stacklevel=3)
        return data

    def _record_polish(self) -> None:
        fit, polish = self.fit_, self.fit_.polish
        self.polished_, self.standard_errors_ = polish is not None, None
        if polish is not None and polish.standard_errors is not None:
            self.standard_errors_ = np.zeros_like(self.components_)
            self.standard_errors_[:, fit.support] = polish.standard_errors.T / fit.scale

    def _chosen_columns(self) -> Indices:
        """The support, with a text column's indicators counted as that column."""
        fit = self.fit_
        return fit.support if fit.schema is None else np.unique(fit.schema.owners(fit.p)[fit.support])

    def _checked(self, X: Any, reset: bool) -> Any:
        """X, after scikit-learn's checks of its shape and names, which do not read its values."""
        X, shape = to_pandas(X), getattr(X, "shape", ())
        if not (is_sparse(X) or is_table(X)) and (len(shape) != 2 or 0 in shape):
            X = check_array(X, ensure_all_finite=False, estimator=self)
        # An AnnData object keeps its columns' names where scikit-learn does not look.
        validate_data(self, X.var[[]].T if is_anndata(X) else X, reset=reset, skip_check_array=True)
        return X

    def _new_samples(self, X: Any) -> Matrix:
        """X as the matrix that the fit reads. Only a data frame may have empty cells."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        return self._encoded(X, self._tables[0], column_names(X))

    def _encoded(self, X: Any, table: range, names: list[str] | None) -> Matrix:
        """New samples of the table that has these columns of the fit."""
        fit = self.fit_
        matrix = encode_like(X, own_schema(fit.schema, table))
        if not in_memory(matrix):
            return matrix  # only the chosen columns of a Dask array are read, and `Fit.values` checks those
        if not is_table(X) or is_sparse(matrix):
            require_all_finite(matrix, names)
            return matrix
        if np.isfinite(matrix).all():
            return matrix
        empty = np.isnan(matrix)
        require_all_finite(np.where(empty, 0, matrix), names if len(table) == X.shape[1] else None)
        if fit.preparation is not None:
            return matrix
        # The training samples had no empty cell, so no imputation was learnt. It would be by these means.
        means = np.zeros(fit.p)
        means[fit.support], means[fit.covariates] = fit.mean, fit.covariate_mean
        return np.where(empty, means[table], matrix)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        method = self.fit_.method if hasattr(self, "fit_") else method_class(self.method)
        tags.input_tags.sparse = True
        tags.target_tags.required = method.needs_response or method.n_tables == 2
        tags.target_tags.multi_output = method.n_tables == 2
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class AdjustedEstimator(SparseEstimator):
    """An estimator that takes sample weights and covariates."""

    shrinkage: float | str = Settings.shrinkage
    adjust_for: Any = Settings.adjust_for

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:  # type: ignore[override]
        """Choose the variables and directions.

        Parameters
        ----------
        X : array, memory map, sparse matrix, AnnData object, or pandas, Polars or Arrow table, of shape (n, p)
            A table may have empty cells, which are imputed, and text columns. An array must be finite.
        y : array, series or table
            Labels or numbers, of shape (n,); several responses, of shape (n, q); or censored times, with the
            fields `event` and `time`. If X and y both have a pandas index, their rows are paired by it.
        sample_weight : array of shape (n,), optional
            How much each sample counts. A whole number gives the same M and Sigma as repeating the row.
        """
        self._fit(X, y, sample_weight)
        return self
