"""Binary formats, genes in rows, and labels in a second file."""

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from sparsegev.errors import InputError
from sparsegev.tables import Source, read_dataset

GENES = ["a", "b", "c"]
WRITERS = {"csv": pd.DataFrame.to_csv, "xlsx": pd.DataFrame.to_excel, "parquet": pd.DataFrame.to_parquet}


def assert_holds(data, frame):
    assert (data.names, data.y.tolist()) == (GENES, frame["y"].tolist())
    X = data.X.toarray() if sparse.issparse(data.X) else data.X
    np.testing.assert_allclose(X, frame[GENES], rtol=1e-14)
    assert data.ids is None or data.ids.tolist() == frame.index.tolist()


@pytest.mark.parametrize("index_name", [None, "mouse"])
@pytest.mark.parametrize("suffix", WRITERS)
def test_tables(tmp_path, frame, suffix, index_name):
    WRITERS[suffix](frame.rename_axis(index_name), path := tmp_path / f"data.{suffix}")
    data = read_dataset(Source(path, "y"))
    assert_holds(data, frame)
    assert data.ids is not None


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("suffix", WRITERS)
def test_genes_in_rows_with_shuffled_labels(tmp_path, save, frame, suffix, header):
    WRITERS[suffix](frame[GENES].T, path := tmp_path / f"data.{suffix}")
    labels = save(frame["y"].iloc[[3, 0, 1, 5, 4, 2]].to_csv(header=header), "labels.csv")
    assert_holds(read_dataset(Source(path, labels=labels, transpose=True)), frame)


@pytest.mark.parametrize("header", [True, False])
def test_genes_in_rows_with_a_row_of_classes(save, frame, header):
    path = save(frame[["y", *GENES]].T.to_csv(header=header))
    assert_holds(read_dataset(Source(path, "y", transpose=True)), frame)


def test_a_row_of_ids_is_no_predictor(save, frame):
    path = save(frame.reset_index(drop=True).assign(id=range(10, 16)).T.to_csv())
    data = read_dataset(Source(path, "y", transpose=True))
    assert (data.names, data.ids[0]) == (GENES, "10")


def test_annotation_columns(save):
    path = save("#1.2\n2\t3\nName\tDescription\tm\tn\to\n7157\tTP53\t1\t2\t3\n672\tBRCA1\t4\t5\t6\n", "a.gct")
    with pytest.raises(InputError, match=r"'Description'.*--exclude"):
        read_dataset(Source(path, transpose=True, id_column="Name"))
    data = read_dataset(Source(path, transpose=True, id_column="Name", exclude=["Description"]))
    assert (data.names, data.X.tolist()) == (["7157", "672"], [[1, 4], [2, 5], [3, 6]])


def test_a_row_of_totals_is_no_variable(save):
    path = save("gene,m,n\na,1,2\nb,3,4\nTotal,4,6\n")
    with pytest.raises(InputError, match="line 4 is 'Total'"):
        read_dataset(Source(path, transpose=True))
    assert read_dataset(Source(path, transpose=True, exclude=["Total"])).names == ["a", "b"]


def test_entrez_ids_name_the_rows(save):
    data = read_dataset(Source(save("entrez,m,n\n7157,1.5,2\n672,4,5\n"), transpose=True))
    assert (data.names, data.ids.tolist()) == (["7157", "672"], ["m", "n"])


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("suffix", ["npy", "npz", "mtx"])
def test_bare_matrices(tmp_path, save, frame, suffix, transpose):
    X, path = frame[GENES].to_numpy(), tmp_path / f"X.{suffix}"
    write = {"npy": np.save, "npz": sparse.save_npz, "mtx": io.mmwrite}[suffix]
    write(path, (np.asarray if suffix == "npy" else sparse.csr_array)(X.T if transpose else X))
    labels, names = save("u\nv\n" * 3, "y.txt"), save("a\nb\nc\n", "names.txt")
    data = read_dataset(Source(path, labels=labels, names=names, transpose=transpose))
    assert_holds(data, frame)
    assert sparse.issparse(data.X) == (suffix != "npy")
    assert (data.unnamed, read_dataset(Source(path, transpose=transpose), ["x1"]).unnamed) == (None, 3)
    with pytest.raises(InputError, match="--transpose"):
        read_dataset(Source(path, labels=labels, transpose=not transpose))
    with pytest.raises(InputError, match="--names"):
        read_dataset(Source(path), GENES)


def test_float32_is_kept_and_npy_is_mapped(tmp_path, frame):
    X = frame[GENES].astype("float32")
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", np.arange(6) / 2)
    X.to_parquet(tmp_path / "X.parquet")
    data = read_dataset(Source(tmp_path / "X.npy", labels=tmp_path / "y.npy"))
    assert isinstance(data.X, np.memmap) and not data.X.flags.writeable
    assert data.y.tolist() == [0, 0.5, 1, 1.5, 2, 2.5]
    assert data.X.dtype == read_dataset(Source(tmp_path / "X.parquet")).X.dtype == np.float32


def test_missing_cells_of_binary_files(tmp_path):
    X = np.array([[1, 0], [0, np.nan], [2, 3]])
    np.save(tmp_path / "X.npy", X)
    sparse.save_npz(tmp_path / "X.npz", sparse.csr_array(X))
    for name in ("X.npy", "X.npz"):
        with pytest.raises(InputError, match="'x1' in row 2"):
            read_dataset(Source(tmp_path / name))


def test_pickles_are_refused(tmp_path):
    np.save(tmp_path / "X.npy", np.array([[{}]], dtype=object))
    with pytest.raises(InputError, match="Python objects"):
        read_dataset(Source(tmp_path / "X.npy"))


@pytest.mark.parametrize("suffix", ["npy", "npz", "mtx", "xlsx", "parquet", "csv.gz", "rds"])
def test_damaged_files(save, suffix):
    with pytest.raises(InputError, match=f"X.{suffix}"):
        read_dataset(Source(save("not what it says", f"X.{suffix}")))


def test_sheets(tmp_path, frame):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"about": ["a study"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "Expression"
    assert_holds(read_dataset(Source(path, "y", sheet="Data")), frame)
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read_dataset(Source(path, "y", sheet="data"))


def test_a_partial_join_says_what_is_left_out(save):
    labels = save("age,tube,y,site\n50,o,v,B\n60,m,u,A\n70,z,u,A\n", "labels.csv")
    data = read_dataset(Source(save("id,a\nm,1\nn,2\no,3\n"), "y", labels, batch="site"))
    assert (data.X.tolist(), data.y.tolist(), data.batch.tolist()) == ([[1], [3]], ["u", "v"], ["A", "B"])
    assert "1 of 3 samples have no label and are left out: n." in data.notes


def test_a_copy_of_the_response_is_no_predictor(save):
    data = read_dataset(Source(save("id,y,a\nm,0,1\nn,1,2\n"), labels=save("id,y\nn,1\nm,0\n", "labels.csv")))
    assert (data.names, data.y.tolist()) == (["a"], [0, 1])


def test_a_shared_column_of_numbers_is_the_id(save):
    labels = save("mouse,y\n9,v\n5,u\n", "labels.csv")
    data = read_dataset(Source(save("mouse,a\n5,0.5\n9,1.5\n"), "y", labels))
    assert (data.names, data.y.tolist()) == (["a"], ["u", "v"])


@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        ("id,a\nm,1\nn,2\n", "y\nu\nv\n", "no column of .* holds them"),
        ("id,a\nm,1\nn,2\n", "id,y\np,u\nq,v\n", "No ids are shared"),
        ("id,a\nm,1\nn,2\n", "id,y\nm,u\nm,v\nn,v\n", "m repeat"),
        ("id,a\n007,1\n100,2\n", "id,y\n7,u\n100,v\n", "'007'.*'7'"),
        ("id,a\nm,1\nn,2\n", "id,y,age\nm,u,1\nn,v,2\n", "--response: id, y, age"),
        ("gene,m,n\na,1,2\nb,3,4\n", "id,y\nm,u\nn,v\n", "add --transpose"),
        ("a\n1\n2\n3\n", "y\nu\nv\n", "2 labels"),
        ("a\n1\n2\n3\n", "u\nu\nv\nv\n", "4 labels"),
        ("a\n1\n2\n3\n", "y\n1,5\n1,7\n2,5\n", "decimal marks"),
    ],
)
def test_labels_are_never_matched_by_guess(save, data, labels, message):
    with pytest.raises(InputError, match=message):
        read_dataset(Source(save(data), labels=save(labels, "labels.csv")))
