"""Tables as standard tools write them: annotation, counters, codes, further headers and encodings."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from sparsegev.errors import InputError
from sparsegev.tables import Source, delimited, read_dataset

IDS = [f"S{i}" for i in range(12)]
GENES = [f"G{letter}" for letter in "ABCDEFGH"]
X = np.random.default_rng(0).normal(8, 1, (12, 8)).round(2)
Y = ["normal", "tumor"] * 6
CODES = np.array([24705, 8870, 13516, 54290, 72581, 62313, 22675, 92184])


@pytest.fixture
def genes():
    return pd.DataFrame(X.T.copy(), index=pd.Index(GENES, name="gene"), columns=IDS)


@pytest.fixture
def labels(save):
    return save(pd.DataFrame({"sample": IDS, "y": Y}).iloc[::-1].to_csv(index=False), "labels.csv")


def assert_whole(data, names=GENES):
    assert (data.names, data.ids.tolist()) == (names, IDS)
    np.testing.assert_array_equal(data.X.toarray() if sparse.issparse(data.X) else data.X, X)
    assert data.y is None or data.y.tolist() == Y


@pytest.mark.parametrize(
    "annotation",
    [
        {"Entrez_Gene_Id": CODES},
        {"Chr": "chr1", "Start": CODES, "End": CODES + 900, "Strand": "+", "Length": 901},
        {"row m/z": CODES / 100, "row retention time": 1.5},
        {"anchor": CODES},
    ],
)
def test_annotation_is_no_sample(save, genes, annotation):
    table = pd.concat([pd.DataFrame(annotation, index=genes.index), genes], axis=1)
    data = read_dataset(Source(save(table.to_csv(sep="\t")), transpose=True))
    assert_whole(data)
    assert repr(next(iter(annotation))) in data.notes[0]


@pytest.mark.parametrize("counter", ["__no_feature", "N_unmapped", "alignment_not_unique"])
def test_counters_are_no_variables(save, genes, labels, counter):
    genes.loc[counter] = 9000
    assert_whole(read_dataset(Source(save(genes.to_csv()), labels=labels, transpose=True)))
    assert_whole(read_dataset(Source(save(genes.T.to_csv()))))


@pytest.mark.parametrize(
    ("phenotypes", "kept"), [("1 2 -9 0 2", [1, 2, 2]), ("170.5 -9 0 180 -9", [170.5, 0, 180])]
)
def test_plink(save, phenotypes, kept):
    rows = [f"{70 + i} {50 + i} 0 0 1 {y} {i % 3} 1" for i, y in enumerate(phenotypes.split())]
    data = read_dataset(
        Source(save("\n".join(["FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_A", *rows])), "PHENOTYPE")
    )
    assert (data.names, data.y.tolist(), data.ids[0]) == (["rs1_A", "rs2_A"], kept, "50")


@pytest.mark.parametrize("column", ["GA", "GB"])
def test_a_likely_code_for_missing_must_be_declared(save, genes, column):
    genes.loc[column, "S3"] = -999
    path = save(genes.T.to_csv())
    with pytest.raises(InputError, match=f"'{column}' has -999.*--missing=-999"):
        read_dataset(Source(path, "GA"), raw=True)
    data = read_dataset(Source(path, "GA", missing=["-999"]), raw=True)
    assert (len(data.y), np.isnan(data.X).sum()) == ((11, 0) if column == "GA" else (12, 1))
    assert len(read_dataset(Source(path, "GA", missing=["NA"])).y) == 12


@pytest.mark.parametrize("column", ["-9 0 4 11 18 25 30", "-9 -3 0 1 2 5 6", "999 3 20 45 80 150 310"])
def test_real_values_that_look_like_codes(save, column):
    path = save("y,a\n" + "".join(f"{cell},{cell}\n" for cell in column.split()))
    data = read_dataset(Source(path, "y"))
    assert data.y.tolist() == data.X[:, 0].tolist() == list(map(int, column.split()))


def test_columns_named_as_tools_name_theirs_are_kept(save):
    data = read_dataset(Source(save("IID,y,SEX,Length,ambiguous\nm,0,1,5,1\nn,1,2,6,0\no,2,1,7,1\n"), "y"))
    assert (data.names, data.y.tolist()) == (["SEX", "Length", "ambiguous"], [0, 1, 2])


def test_samples_called_start_and_end(save):
    path = save("gene,Start,Mid,End\na,1.5,2,3.5\nb,4,5,6\n")
    assert read_dataset(Source(path, transpose=True)).ids.tolist() == ["Start", "Mid", "End"]
    path, labels = (
        save("gene,Length,Start,End\na,900,1,3\nb,700,4,6\n"),
        save("id,y\nEnd,v\nStart,u\n", "y.csv"),
    )
    assert read_dataset(Source(path, labels=labels, transpose=True)).y.tolist() == ["u", "v"]


AXIS = ["1100.5", "1102.6", "1104.8", "1107.1", "1109.5", "1112.0", "1114.6", "1119.3"]


@pytest.mark.parametrize(
    ("names", "further"),
    [
        (AXIS, ""),
        (AXIS[4:] + AXIS[:4], ""),
        (AXIS, "Wavenumber," + ",".join(f"{1e7 / float(x):.1f}" for x in AXIS) + "\n"),
        (GENES, "," + ",".join(["mg/l"] * 8) + "\n"),
    ],
)
def test_headers_of_numbers_and_second_headers(save, genes, names, further):
    text = ",".join(["Spectrum", *names]) + "\n" + further + genes.T.to_csv(header=False)
    assert_whole(read_dataset(Source(save(text))), names)


def test_annotation_of_any_name_beside_counts(save, genes):
    genes = genes.round()
    genes.insert(0, "anchor", CODES)
    assert read_dataset(Source(save(genes.to_csv()), transpose=True)).ids.tolist() == IDS


@pytest.mark.parametrize("ids", [list("abcdefghijkl"), range(1, 13)])
def test_masses_above_any_ids(save, ids):
    frame = pd.DataFrame(X * 100, pd.Index(ids, name="Spectrum"), [50.1, 77, 78.9, 101, 155, 160, 201, 333])
    assert read_dataset(Source(save(frame.to_csv()))).X.shape == (12, 8)


def test_a_second_axis_of_few_bands(save, genes):
    text = "Spectrum,1100,1102,1107\nWavenumber,9086,9069,9032\n" + genes.T.iloc[:, :3].to_csv(header=False)
    assert read_dataset(Source(save(text))).ids.tolist() == IDS


def test_names_below_a_row_of_groups(save, genes):
    assert_whole(read_dataset(Source(save("Info" + ",Blood" * 4 + ",Liver" * 4 + "\n" + genes.T.to_csv()))))


def test_plink_with_variants_in_rows(save):
    path = save(
        "CHR\tSNP\t(C)M\tPOS\tCOUNTED\tALT\tm\tn\n1\trs1\t0\t77\tA\tG\t0\t2\n1\trs2\t0\t90\tC\tT\t1\t1\n"
    )
    data = read_dataset(Source(path, transpose=True))
    assert (data.names, data.ids.tolist()) == (["rs1", "rs2"], ["m", "n"])


def test_a_sample_named_like_annotation_is_kept(save):
    assert read_dataset(Source(save("gene,POS,NEG\na,1,2\nb,3,4\n"), transpose=True)).ids.tolist() == [
        "POS",
        "NEG",
    ]


def test_an_axis_under_an_unknown_name_is_no_sample(save, genes):
    with pytest.raises(InputError, match="'energy' could be a sample or the names"):
        read_dataset(Source(save(genes.set_axis(pd.Index(AXIS, name="energy")).to_csv()), transpose=True))


def test_rising_curves_are_all_samples(save):
    curves = pd.DataFrame(np.sort(X), index=["control", *IDS[1:]], columns=GENES)
    assert len(read_dataset(Source(save(curves.to_csv()))).X) == 12


def test_a_column_of_wavelengths_names_the_variables(save, genes):
    path = save(genes.set_axis(pd.Index(AXIS, name="Wavelength (nm)")).to_csv())
    assert_whole(read_dataset(Source(path, transpose=True)), AXIS)


@pytest.mark.parametrize(
    ("above", "corner", "below"),
    [
        (
            '!Series_title\t"A, b"\n\n!Sample_title' + '\t"t"' * 12 + "\n!table_begin\n",
            "ID_REF",
            "!table_end\n",
        ),
        ("# Constructed from biom file\n", "#OTU ID", ""),
        ("#STRING" + "\tNUMBER" * 12 + "\n#1" + "\t1" * 12 + "\n", "gene", ""),
        ("##source=x\n" * 300, "gene", "# the end\n"),
    ],
)
def test_lines_of_metadata(save, genes, labels, above, corner, below):
    path = save(above + genes.rename_axis(corner).to_csv(sep="\t") + below)
    assert_whole(read_dataset(Source(path, labels=labels, transpose=True)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Glucose \xb5M", "\xbd", "\xb1", "\xc5", "\u20ac", "caf\xe9"])
def test_encodings(save, encoding, name):
    data = read_dataset(Source(save(f"{name}\tb\r\n1.5\t2\r\n".encode(encoding))))
    assert (data.names, data.X.tolist()) == ([name, "b"], [[1.5, 2]])


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_one_label_in_two_unicode_forms(tmp_path, suffix):
    frame = pd.DataFrame({"y": ["caf\u00e9", "cafe\u0301", "tea"], "a": [1.5, 2, 3]})
    (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(path := tmp_path / f"data.{suffix}")
    assert read_dataset(Source(path, "y")).y.tolist() == ["caf\u00e9", "caf\u00e9", "tea"]


def test_blank_and_repeated_names_are_completed_by_ids(save, genes):
    genes.insert(0, "Entrez_Gene_Id", CODES)
    genes.index = ["", "GB", "GB", *GENES[3:]]
    data = read_dataset(Source(save(genes.to_csv()), transpose=True))
    assert_whole(data, ["24705", "GB (8870)", "GB (13516)", *GENES[3:]])
    assert data.twins == []
    data = read_dataset(Source(save(genes[IDS].to_csv()), transpose=True))
    assert (data.names[:3], data.twins) == (["unnamed", "GB", "GB (2)"], ["GB", "GB (2)"])


def test_names_that_became_dates_are_pointed_out(tmp_path, genes):
    genes.set_axis([datetime(2021, 3, 1), "2-Sep", *GENES[2:]]).to_excel(path := tmp_path / "genes.xlsx")
    assert "dates: 2021-03-01, 2-Sep. Excel" in read_dataset(Source(path, transpose=True)).notes[0]


def test_a_cover_sheet_is_passed_over(tmp_path, genes):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": ["A study"]}).to_excel(book, sheet_name="About", index=False)
        genes.T.to_excel(book, sheet_name="Data")
    assert_whole(read_dataset(Source(path)))
    with pytest.raises(InputError, match="sheet 'Data', of About, Data"):
        read_dataset(Source(path, "y"))


def test_an_unsupported_format_is_called_so(save, genes):
    with pytest.raises(InputError, match=r"\.cls files are not supported"):
        read_dataset(Source(save(genes.T.to_csv()), labels=save("12 2 1\n", "classes.cls")))


@pytest.mark.parametrize("start", [0, 1001])
def test_a_range_index_is_joined_by_id(tmp_path, save, start):
    frame = pd.DataFrame(X, columns=GENES, index=pd.RangeIndex(start, start + 12))
    frame.to_parquet(path := tmp_path / "data.parquet")
    labels = save(pd.Series(Y, frame.index, name="y").iloc[::-1].to_csv(), "labels.csv")
    assert read_dataset(Source(path, labels=labels)).y.tolist() == Y


def test_data_with_no_ids_keep_their_order(save):
    labels = save("id,y\n2,u\n0,v\n1,w\n", "labels.csv")
    assert read_dataset(Source(save("a\n1.5\n2\n3\n"), labels=labels)).y.tolist() == ["u", "v", "w"]


def test_row_numbers_from_0_and_from_1_are_not_joined(save):
    with pytest.raises(InputError, match="from 0 and one from 1"):
        read_dataset(Source(save(",a\n0,1.5\n1,2\n2,3\n"), labels=save(",y\n1,u\n2,v\n3,u\n", "labels.csv")))


@pytest.mark.parametrize(("prefix", "given"), [("", ""), ("GSM1_", ""), ("", "matrix.mtx")])
def test_10x(tmp_path, save, labels, prefix, given):
    io.mmwrite(tmp_path / f"{prefix}matrix.mtx", sparse.coo_array(X.T))
    save(
        "".join(f"ENSG{j}\t{name}\tGene Expression\n" for j, name in enumerate(GENES)),
        f"{prefix}features.tsv",
    )
    save("\n".join(IDS), f"{prefix}barcodes.tsv")
    source = Source(tmp_path / given, labels=labels, transpose=bool(given))
    assert_whole(data := read_dataset(source))
    assert sparse.issparse(data.X) and len(source.files()) == 4


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_h5ad(tmp_path, form):
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame(
        {"y": pd.Categorical(Y), "age": range(12), "part": pd.Categorical([None, *Y[1:]])}, index=IDS
    )
    anndata.AnnData(form(X), obs, pd.DataFrame(index=GENES)).write_h5ad(path := tmp_path / "cells.h5ad")
    assert_whole(read_dataset(Source(path, "y")))
    data = read_dataset(Source(path, "part", predictors=["age"]))
    assert (data.ids.tolist(), data.appended, data.X[0, 8]) == (IDS[1:], ["age"], 1)
    assert sparse.issparse(data.X) == (form is not np.asarray)


def test_an_accent_far_into_a_file(save):
    path = save(("y,a\n" + "tumor,1.5\n" * 60_000 + "contr\xf4le,2\n").encode("cp1252"))
    assert read_dataset(Source(path, "y")).y[-1] == "contr\xf4le"


@pytest.mark.parametrize("narrow", [0, 200])
def test_blocks_of_any_size_give_what_pandas_reads(save, monkeypatch, narrow):
    monkeypatch.setattr(delimited, "NARROW", narrow)
    monkeypatch.setattr(delimited, "BLOCK", 200)
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(np.where(rng.random((90, 8)) < 0.1, np.nan, rng.normal(size=(90, 8))), columns=GENES)
    frame["y"] = rng.choice(["two\nlines", 'a "b", c'], 90)
    data = read_dataset(Source(save(frame.to_csv()), "y"), raw=True)
    np.testing.assert_array_equal(data.X, frame[GENES])
    assert data.y.tolist() == frame["y"].tolist()


def test_long_decimals_of_a_wide_file(save, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 5000)
    frame = pd.DataFrame(np.random.default_rng(2).normal(size=(12, 250))).add_prefix("g")
    frame.iloc[5, 7], frame.iloc[6, 8] = np.nan, 3
    ids = [f"{10**17 + i:020}" for i in range(12)]
    path = save(frame.assign(id=ids, y=Y).to_csv(index=False, na_rep="NA"))
    data = read_dataset(Source(path, "y"), raw=True)
    np.testing.assert_array_equal(data.X, frame)
    assert (data.ids.tolist(), data.y.tolist()) == (ids, Y)
    assert read_dataset(Source(path, "g3"), raw=True).y.tolist() == frame["g3"].tolist()
