"""Delimited text as people save it."""

import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from sparsegev.errors import InputError
from sparsegev.tables import Source, read_dataset

CLEAN = "y,a,b\nu,1.5,-2\nv,0.25,1200\nu,3,4.5\n"
X = [[1.5, -2], [0.25, 1200], [3, 4.5]]
SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'y,a,b\nu,"1,5",-2\nv,"0,25",1200\nu,3,"4,5"\n',
    "thousands": CLEAN.replace("1200", '"1,200"'),
    "thousands with points": "y;a;b\nu;1,5;-2\nv;0,25;1.200\nu;3;4,5\n",
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Study 7\n\n" + CLEAN,
    "padded title": "Study 7,,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "padding": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": "y,a,b\n" + CLEAN[6:].replace("\n", ",\n"),
    "comments": '# made on Monday, by hand, twice\n!Title\t"x"\n'
    + CLEAN.replace("\nv", "\n# a, b, c, d\nv")
    + "!end\n",
    "numpy's header": "# " + CLEAN,
    "a line of spaces": CLEAN.replace("\nv", "\n  \nv"),
    "a spare separator": CLEAN.replace("1200", "1200,,"),
    "padded quotes": CLEAN.replace("a,", ' "a", '),
    "no last line end": CLEAN.strip(),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_of_one_file_agree(save, form):
    data = read_dataset(Source(save(SAME[form]), "y"))
    assert (data.names, data.X.tolist(), data.y.tolist(), data.ids) == (["a", "b"], X, list("uvu"), None)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ('"","y","a"\n"1","u",1.5\n"2","v",2\n', ["1", "2"]),
        ('"y" "a"\n"m" "u" 1.5\n"n" "v" 2\n', ["m", "n"]),
        ("y\ta\n7\tu\t1.5\n3\tv\t2\n", ["7", "3"]),
        (",y,a\n0,u,1.5\n1,v,2\n", ["0", "1"]),
        (",Unnamed: 0,y,a\n0,0,u,1.5\n1,1,v,2\n", ["0", "1"]),
        ('"","X","y","a"\n"1",1,"u",1.5\n"2",2,"v",2\n', ["1", "2"]),
        (",mouse_id,y,a\n0,71,u,1.5\n1,35,v,2\n", ["71", "35"]),
        ("mouse,y,a\nm,u,1.5\nn,v,2\n", ["m", "n"]),
        ("y,a,SampleID\nu,1.5,71\nv,2,35\n", ["71", "35"]),
        ("tube,y,a\n007,u,1.5\n010,v,2\n", ["007", "010"]),
        ("patient,y,a\n4,u,1.5\n4,v,2\n", ["4", "4"]),
    ],
)
def test_ids_are_never_predictors(save, text, ids):
    data = read_dataset(Source(save(text), "y"))
    assert (data.names, data.X.tolist(), data.ids.tolist()) == (["a"], [[1.5], [2]], ids)
    assert any("sample ids" in note for note in data.notes)


def test_genes_named_like_ids_are_predictors(save):
    assert read_dataset(Source(save("BID,ID1,index\n1,2,0.5\n2,3,1.5\n"))).names == ["BID", "ID1", "index"]


def test_roles_by_flag(save):
    path = save("y,tube,a,site,note\n1,5,0.5,01,ok\n2,9,1.5,02,\n")
    data = read_dataset(Source(path, "y", id_column="tube", batch="site", exclude=["note"]))
    assert (data.names, data.ids.tolist(), data.batch.tolist()) == (["a"], ["5", "9"], ["01", "02"])


@pytest.mark.parametrize(
    ("cells", "y"),
    [
        ("1 2 1", [1, 2, 1]),
        ("1.5 2 1e-3", [1.5, 2.0, 0.001]),
        ("NA EU None", ["NA", "EU", "None"]),
        ("TRUE FALSE TRUE", ["TRUE", "FALSE", "TRUE"]),
        ("01 1 02", ["01", "1", "02"]),
        ("1 2 3a", ["1", "2", "3a"]),
        ("AA Aa aa", ["AA", "Aa", "aa"]),
        ("caf\u00e9 cafe\u0301 tea", ["caf\u00e9", "caf\u00e9", "tea"]),
    ],
)
def test_response_keeps_its_type(save, cells, y):
    data = read_dataset(Source(save("y,a\n" + "".join(f"{cell},0.5\n" for cell in cells.split())), "y"))
    assert data.y.tolist() == y
    assert data.y.dtype.kind == np.array(y).dtype.kind


def test_a_class_called_na_is_noted(save):
    notes = " ".join(read_dataset(Source(save("y,a\nNA,1\nEU,2\nEU,3\n"), "y")).notes)
    assert "'NA' is read as a class" in notes


@pytest.mark.parametrize("pair", [("Tumor", "tumor"), ("B cell", "B_cell"), ("M", "m"), ("no", "no.")])
def test_two_spellings_of_a_class_are_refused(save, pair):
    with pytest.raises(InputError, match=f"{pair[0]!r}, {pair[1]!r} of 'y' look like spellings of one class"):
        read_dataset(Source(save("y,a\n{},1\n{},2\nother,3\n".format(*pair)), "y"))


def test_repeated_names_are_kept_apart(save):
    path = save("a,a,a (2),a\n1,2,3,4\n")
    assert read_dataset(Source(path)).names == ["a", "a (3)", "a (2)", "a (4)"]
    assert read_dataset(Source(path), ["a (4)", "a"]).X.tolist() == [[4, 1]]
    assert read_dataset(Source(path, exclude=["a"])).names == ["a (2)"]


@pytest.mark.parametrize(
    ("text", "names", "n"),
    [
        ("0.5,1.5\n2.5,3\n", ["x0", "x1"], 2),
        ("0,1\n2.5,3\n", ["0", "1"], 1),
        ("900,902\n2.5,3.5\n", ["900", "902"], 1),
        ("4,0,7\n2,3,0\n", ["x0", "x1", "x2"], 2),
        ("control,0.5,1.5\ns1,1,2\ns2,2.5,1\n", ["x1", "x2"], 3),
        ("s1,0.5,1.5\ns2,2.5,3\n", ["x1", "x2"], 2),
    ],
)
def test_a_first_row_of_numbers(save, text, names, n):
    data = read_dataset(Source(save(text)))
    assert (data.names, len(data.X)) == (names, n)


def test_columns_are_matched_by_name_and_others_ignored(save):
    path = save("note,b,y,a,c\nx,1,,2,NA\nx,3,,4,oops\n")
    assert read_dataset(Source(path), ["a", "b"]).X.tolist() == [[2, 1], [4, 3]]
    with pytest.raises(InputError, match="lacks 2 of the 3 variables needed: 'p', 'q'"):
        read_dataset(Source(path), ["p", "a", "q"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("y,a\n", "no rows"),
        ("y\n1\n2\n", "no predictors"),
        ("y,a,b\n1,2,3\n\n2,,4\n3,4,inf\n", r"'a' in line 4 \(empty\); 'b' in line 5 \('inf'\)"),
        ("y,a\n1,2\ninf,3\n2,4\n", "'y' is not finite in line 3"),
        ("y,a\n,2\n,3\n", "No sample .* has a response"),
        ("y,a\n1.5,2\n<0.1,3\n", "'<0.1' in place of a number in line 3"),
        ("y,a,sex\n1,2,F\n2,3,M\n", "no numbers in 'sex'.*--exclude"),
        ("y,dose,a\n1,5 mg,2\n2,7 mg,3\n", "no numbers in 'dose'"),
        ("y,a,b\n1,2,3\n2,3\n3,4,5\n", "line 3 .* has 2 cell"),
        ("y,a,b\n1,2,3\n2,3,4,5\n3,4,5\n", "line 3 .* has 4 cell"),
        ("y,a\n1,5,2,5\n2,5,3,5\n", "decimal marks"),
        ("y,a\n1.5,2,3\n2.5,3,4\n", "has no name"),
        ('y,a\n"u,2\nv,3\n', "quote"),
        ("y,y,a\n1,2,3\n", "several columns called 'y'"),
        ("Y,a\n1,2\n", "Did you mean 'Y'"),
        ("a,b\n1,2\n", "--labels"),
        ("gene,s1,s2\ny,u,v\na,1,2\n", "add --transpose"),
        ("id,y,a\nm,1,2\nn,2,3\nTotal,3,5\n", "line 4 is 'Total'"),
        ("y;a\n1;1,234\n2;5,678\n", "could be 1.234 or 1234.*--decimal"),
        (CLEAN.encode("utf-16-le"), "not text"),
        ('y,a\n1,"2\n3,4\n5,6\n', "line 2: a quote"),
        ('y,a\nu,1\n"u,2\n"v,3\nv,4\n', "line 3: a quote"),
    ],
)
def test_messages_name_the_cause(save, text, message):
    with pytest.raises(InputError, match=message):
        read_dataset(Source(save(text), "y"))


@pytest.mark.parametrize(("mark", "value"), [(",", 1.234), (".", 1234)])
def test_decimal_settles_an_ambiguous_file(save, mark, value):
    assert read_dataset(Source(save("y;a\n1;1,234\n"), "y", decimal=mark)).X.tolist() == [[value]]


def test_floats_and_awkward_names_round_trip(save):
    rng = np.random.default_rng(0)
    names = ["a,b", 'say "x"', "=SUM(A1)", "<script>", "two\nlines"]
    frame = pd.DataFrame(rng.standard_normal((1500, 5)) * 10.0 ** rng.integers(-30, 30, 5), columns=names)
    flags = rng.random(1500) < 0.5
    text = frame.assign(flag=flags).to_csv(index=False)
    data = read_dataset(Source(save(gzip.compress(text.encode()), "data.csv.gz")))
    assert data.names == [*names, "flag"]
    np.testing.assert_array_equal(data.X, np.column_stack([frame, flags]))


@pytest.mark.parametrize("name", ["lymphoma", "gasoline"])
def test_real_data_agree_with_pandas(real_data, name):
    expected = pd.read_csv(real_data(name))
    data = read_dataset(Source(real_data(name), "y"))
    assert (data.names, data.y.tolist()) == (list(expected)[1:], expected["y"].tolist())
    np.testing.assert_allclose(data.X, expected.iloc[:, 1:], rtol=1e-13)


def test_reading_imports_no_heavy_library(save):
    code = (
        "import sys; from sparsegev.tables import Source, read_dataset; read_dataset(Source(sys.argv[1], 'y'));"
        "assert not {'pydantic', 'sklearn', 'openpyxl'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, save(CLEAN)], check=True)
