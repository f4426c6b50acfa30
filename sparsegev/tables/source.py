"""How to read a data set, and what comes of it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self
from unicodedata import normalize

import numpy as np

from sparsegev.errors import InputError, unknown

Mark = Literal[".", ","]


def _as_tuple(names: Any) -> tuple[str, ...]:
    if names is None:
        return ()
    several = [names] if isinstance(names, str | int | float) else names
    return tuple(normalize("NFC", str(name)) for name in several)  # As the cells of a file are.


def tenx_files(path: Path) -> list[Path]:
    """Find the matrix, features and barcodes of a 10x data set, given its folder or its matrix. Else none."""
    matrices = [*path.glob("*matrix.mtx"), *path.glob("*matrix.mtx.gz")] if path.is_dir() else [path]
    if len({matrix.name.removesuffix(".gz") for matrix in matrices}) != 1:
        return []
    prefix, is_matrix, _ = matrices[0].name.partition("matrix.mtx")

    def beside(*kinds: str) -> list[Path]:
        paths = (matrices[0].parent / f"{prefix}{kind}.tsv{gz}" for kind in kinds for gz in ("", ".gz"))
        return [path for path in paths if path.is_file()][:1]

    found = [matrices[0], *beside("features", "genes"), *beside("barcodes")]
    return found if is_matrix and len(found) == 3 else []


@dataclass(frozen=True)
class Source:
    """How to read a data set.

    Parameters
    ----------
    file : path
        CSV or TSV (gzipped too), Parquet, Excel, ``.h5ad``, ``.npy``, sparse ``.npz``, Matrix Market, or the
        folder of a 10x matrix.
    response : str or sequence of str, optional
        The column to explain, or several columns of numbers, in `labels` or in `file`.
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
        The sheet of an Excel workbook. The default is the first that holds a table.
    decimal : {".", ","}, optional
        The decimal mark, for files in which ``1,234`` could mean either.
    time, event : str, optional
        The columns of a censored response: the time of follow-up, and whether it ended in the event.
    weights : str, optional
        A column of sample weights. It is never a predictor.
    predictors : sequence of str
        Columns that must be among the predictors. Those that only `labels` has are added after the others.
    missing : sequence of str
        Codes, such as ``-9``, that stand for a missing value in any column.
    event_value : str or int, optional
        The value of `event` that means the event, if it is not 1, ``TRUE``, ``yes`` or ``dead``.
    """

    file: Path
    response: str | tuple[str, ...] | None = None
    labels: Path | None = None
    transpose: bool = False
    id_column: str | None = None
    exclude: tuple[str, ...] = ()
    batch: str | None = None
    names: Path | None = None
    sheet: str | None = None
    decimal: Mark | None = None
    time: str | None = None
    event: str | None = None
    weights: str | None = None
    predictors: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    event_value: str | int | None = None

    def __post_init__(self) -> None:
        for name, path in self._paths().items():
            object.__setattr__(self, name, Path(path))
        for name in ("exclude", "predictors", "missing"):
            object.__setattr__(self, name, _as_tuple(getattr(self, name)))
        responses = _as_tuple(self.response)
        object.__setattr__(self, "response", responses[0] if len(responses) == 1 else responses or None)
        if (self.time is None) != (self.event is None):
            raise InputError("A censored response needs both --time and --event.")
        if self.event_value is not None and self.event is None:
            raise InputError("--event-value needs --time and --event.")
        if self.time is not None and responses:
            raise InputError("Give either --response, or --time and --event.")
        for name in self.roles:
            if [*self.roles, *self.predictors].count(name) > 1:
                raise InputError(f"The column {name!r} is given twice, but it can have only one role.")
        if self.decimal not in (None, ".", ","):
            raise InputError(unknown("decimal mark", self.decimal, ["'.'", "','"]))

    @property
    def responses(self) -> tuple[str, ...]:
        """The columns of the response: none, one, several, or the time and the event."""
        return _as_tuple(self.response) + _as_tuple(self.time) + _as_tuple(self.event)

    @property
    def roles(self) -> tuple[str, ...]:
        """The columns that are read, but not as predictors."""
        return self.responses + _as_tuple(self.batch) + _as_tuple(self.weights)

    def _paths(self) -> dict[str, Any]:
        return {name: path for name in ("file", "labels", "names") if (path := getattr(self, name))}

    def files(self) -> list[Path]:
        """List every file that is read, those of a 10x matrix included."""
        data, *others = self._paths().values()
        return [*(tenx_files(data) or [data]), *others]

    def under(self, folder: Path) -> Self:
        """Return the same source with relative paths taken from `folder`, such as that of a YAML file."""
        return replace(self, **{name: folder / path.expanduser() for name, path in self._paths().items()})


@dataclass(frozen=True, eq=False)
class Dataset:
    """Samples as read from files.

    Attributes
    ----------
    X : ndarray or sparse array of shape (n, p)
        The predictors, which are finite unless read with ``raw=True``. A ``.npy`` file of floats is mapped
        read-only, and float32 stays float32.
    names : list of str
        Unique names of the predictors. The second column called ``a`` is ``a (2)``.
    y : ndarray or None
        The response: integers, floats or text of shape (n,); floats of shape (n, q) for several; or a
        structured array with the fields ``event`` and ``time``.
    ids, batch : ndarray of str of shape (n,), or None
        The name and the batch of each sample.
    notes : list of str
        Short sentences on how the files were read.
    response : str or None
        The name of the column that `y` came from, or the names of several joined by commas.
    unnamed : int or None
        How many variables the file has, if it names none.
    responses : list of str
        The columns that `y` came from. For a censored response, the time and then the event.
    weights : ndarray of shape (n,) or None
        The weight of each sample.
    levels : dict of str to list of str
        The sorted levels of each predictor that is text. Its column of `X` holds positions in that list.
    twins : list of str
        Those of `names` that share their name in the file with another column, and so are known only by order.
    appended : list of str
        Those of `names` that came from the labels.
    labelled : ndarray of bool of shape (n,), or None
        If samples with no response were kept, the rows to which `y`, `batch` and `weights` belong.
    """

    X: Any
    names: list[str]
    y: np.ndarray | None = None
    ids: np.ndarray | None = None
    batch: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    response: str | None = None
    unnamed: int | None = None
    responses: list[str] = field(default_factory=list)
    weights: np.ndarray | None = None
    levels: dict[str, list[str]] = field(default_factory=dict)
    twins: list[str] = field(default_factory=list)
    appended: list[str] = field(default_factory=list)
    labelled: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Self:
        """Return these samples alone."""
        parts = {name: getattr(self, name) for name in ("X", "y", "ids", "batch", "weights")}
        return replace(self, **{name: part[rows] for name, part in parts.items() if part is not None})
