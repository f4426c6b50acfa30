import numpy as np
import pytest
from scipy import io, sparse

from sparsegev.errors import InputError
from sparsegev.tables import read_groups, read_matrix

M = [[2, 0.5], [0.5, 1]]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("2,0.5\n0.5,1\n", None),
        ("2.0e+00 5.0e-01\n5.0e-01 1.0e+00\n", None),
        ("2;0,5\n0,5;1\n", None),
        (",0,1\n0,2,0.5\n1,0.5,1\n", None),
        ("0,1\n2,0.5\n0.5,1\n", None),
        ("a,b\n2,0.5\n0.5,1\n", ["a", "b"]),
        ('"","a","b"\n"a",2,0.5\n"b",0.5,1\n', ["a", "b"]),
        ("a\tb\na\t2\t0.5\nb\t0.5\t1\n", ["a", "b"]),
        ("a,2,0.5\nb,0.5,1\n", ["a", "b"]),
        ("name,a,b\nb,0.5,1\na,2,0.5\n", ["a", "b"]),
    ],
)
def test_matrix_forms(save, text, names):
    matrix, found = read_matrix(save(text))
    assert (matrix.tolist(), found) == (M, names)


def test_binary_matrices(tmp_path):
    np.save(tmp_path / "M.npy", M)
    io.mmwrite(tmp_path / "M.mtx", sparse.coo_array(M), symmetry="symmetric")
    assert read_matrix(tmp_path / "M.npy")[0].tolist() == read_matrix(tmp_path / "M.mtx")[0].tolist() == M


def test_pitprops(real_data):
    matrix, names = read_matrix(real_data("pitprops"))
    assert (matrix.shape, names[0], matrix[0, 1]) == ((13, 13), "topdiam", 0.954)


@pytest.mark.parametrize(
    ("text", "message"),
    [("1,2,3\n4,5,6\n", "must be square"), ("a,b,c\n1,,\n2,1,\n3,2,1\n", "Both triangles")],
)
def test_bad_matrices(save, text, message):
    with pytest.raises(InputError, match=message):
        read_matrix(save(text))


@pytest.mark.parametrize("text", ["a,P\nd,P\nb,c\n", "gene\tpathway\na\t2\nd\t2\nb\t0\n"])
def test_unlisted_variables_stand_alone(save, text):
    assert read_groups(save(text), list("abcde")).tolist() == [0, 1, 2, 0, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,P\nz,P\n", "predictors: z"),
        ("z,P\na,P\n", "predictors: z"),
        ("a,P\na,Q\n", "overlap"),
        ("a\nb\n", "two col"),
    ],
)
def test_bad_groups(save, text, message):
    with pytest.raises(InputError, match=message):
        read_groups(save(text), list("ab"))
