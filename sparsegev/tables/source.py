"""How to read a data set, and what comes of it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from sparsegev.errors import InputError, unknown

Mark = Literal[".", ","]


@dataclass(frozen=True)
class Source:
    """How to read a data set.

    Parameters
    ----------
    file : path
        CSV or TSV (gzipped too), Parquet, Excel, ``.npy``, sparse ``.npz`` or Matrix Market.
    response : str, optional
        The column to explain, in `labels` or in `file`.
    labels : path, optional
        A second file that holds the response, joined by sample id.
    transpose : bool
        Whether `file` has variables in rows and samples in columns.
    id_column : str, optional
        The column that names the rows of `file`, if it is not recognised.
    exclude : sequence of str
        Columns that are not predictors.
    batch : str, optional
        A column of batches or patients to keep together in folds. It is never a predictor.
    names : path, optional
        The variable names, one a line, for a file that has none.
    sheet : str, optional
        The sheet of an Excel workbook. The default is the first.
    decimal : {".", ","}, optional
        The decimal mark, for files in which ``1,234`` could mean either.
    """

    file: Path
    response: str | None = None
    labels: Path | None = None
    transpose: bool = False
    id_column: str | None = None
    exclude: tuple[str, ...] = ()
    batch: str | None = None
    names: Path | None = None
    sheet: str | None = None
    decimal: Mark | None = None

    def __post_init__(self) -> None:
        for name, path in self._paths().items():
            object.__setattr__(self, name, Path(path))
        exclude: Any = self.exclude or ()
        object.__setattr__(self, "exclude", (exclude,) if isinstance(exclude, str) else tuple(exclude))
        if self.decimal not in (None, ".", ","):
            raise InputError(unknown("decimal mark", self.decimal, ["'.'", "','"]))

    def _paths(self) -> dict[str, Any]:
        return {name: path for name in ("file", "labels", "names") if (path := getattr(self, name))}

    def under(self, folder: Path) -> Self:
        """Return the same source with relative paths taken from `folder`, such as that of a YAML file."""
        return replace(self, **{name: folder / path.expanduser() for name, path in self._paths().items()})


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples as read from files.

    Attributes
    ----------
    X : ndarray or sparse array of shape (n, p)
        Finite predictors. A ``.npy`` file of floats is mapped read-only, and float32 stays float32.
    names : list of str
        Unique names of the predictors. The second column called ``a`` is ``a (2)``.
    y : ndarray of shape (n,) or None
        The response: integers, floats or text.
    ids, batch : ndarray of str of shape (n,), or None
        The name and the batch of each sample.
    notes : list of str
        Short sentences on how the files were read.
    response : str or None
        The name of the column that `y` came from.
    unnamed : int or None
        How many variables the file has, if it names none.
    """

    X: Any
    names: list[str]
    y: np.ndarray | None = None
    ids: np.ndarray | None = None
    batch: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    response: str | None = None
    unnamed: int | None = None
