from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pytest
from pydantic import BaseModel, Field, field_validator

from sparsegev.core.config import load_config, validate
from sparsegev.errors import InputError
from sparsegev.tables import Source


@dataclass(frozen=True)
class Options:
    rule: Literal["paper", "exact"] = "exact"
    tol: float = 1e-3
    size: int | Literal["auto"] = "auto"

    def __post_init__(self):
        if self.tol < 0:
            raise ValueError("tol must be positive.")


class Entry(BaseModel, extra="forbid"):
    name: str
    options: Options = Options()

    @field_validator("name")
    @classmethod
    def known(cls, name):
        if name == "bad":
            raise InputError("No such solver.")
        return name


class Study(BaseModel, extra="forbid"):
    replicates: int = Field(1, ge=1)
    data: list[Source] = []
    n: int | list[int] = 10
    solvers: list[str | Entry] = []
    extra: dict[str, Any] = {}


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "study.yaml").write_text(text)
        return load_config(tmp_path / "study.yaml", Study)

    return load


def test_scalars(load):
    study = load(
        "extra: {a: 1e-6, b: no, on: y, d: 007, e: 2024-01-02, f: true, g: -3, h: null, i: 1:30, j: ''}"
    )
    assert list(study.extra.values()) == [1e-6, "no", "y", "007", "2024-01-02", True, -3, None, "1:30", ""]
    assert "on" in study.extra


def test_a_source_is_a_field(load):
    (source,) = load("data:\n- {file: a.csv, response: no, transpose: yes, exclude: [on, y]}").data
    assert source == Source("a.csv", "no", transpose=True, exclude=("on", "y"))
    assert source.under(Path("study")).file == Path("study/a.csv")


def test_anchors_and_merges(load):
    study = load("solvers:\n- &a {name: a, options: {tol: 1e-6}}\n- {<<: *a, name: b}")
    assert [(entry.name, entry.options.tol) for entry in study.solvers] == [("a", 1e-6), ("b", 1e-6)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("replicats: 2", r"line 1, replicats: Unknown key 'replicats'. Did you mean 'replicates'\?"),
        ("data:\n- file: a\n  respones: y", r"line 3, data\[0\].respones: .*Did you mean 'response'"),
        ("n: [1, x]", r"line 1, n\[1\]: Expected an? integer, not 'x'"),
        ("n: [1, true]", r"line 1, n\[1\]: Expected a number, not True"),
        ("solvers:\n- {name: b, options: {toll: 1}}", "Did you mean 'tol'.*Valid: rule, size, tol"),
        ("data:\n- {file: a, batch: 5}", r"data\[0\].batch: .*quotes"),
        ("data:\n- {response: y}", r"line 2, data\[0\]: Missing key: 'file'"),
        (
            "solvers:\n- a\n- name: b\n  options:\n    rule: papr",
            r"line 5, solvers\[1\].options.rule: .*mean 'paper'",
        ),
        ("solvers:\n- {name: b, options: {size: atuo}}", "Did you mean 'auto'.*integer"),
        ("solvers:\n- name: b\n  options: {tol: -1}", r"line 3, solvers\[0\].options: tol must be positive"),
        ("solvers:\n- name: bad", r"line 2, solvers\[0\].name: No such solver"),
        ("solvers: a", "line 1, solvers: Expected a list"),
        ("replicates: 0", "line 1, replicates: .*greater than or equal to 1"),
        ("replicates: true", "Expected a number"),
        ("replicates: 1\n\nreplicates: 2", "line 3: the key 'replicates' is repeated: it is also on line 1"),
        ("extra:\n  a: !!python/tuple [1]", "line 2: tags such as !!python/tuple"),
        ("extra: {a: 1\nb: 2", "line 2"),
        ("- a", "Expected a mapping"),
        ("# nothing", "is empty"),
        ("extra: &a {b: *a}", "limit"),
        pytest.param("extra: " + "[" * 5000, "nested", id="deep"),
        pytest.param("#" * 300_000, "too large", id="large"),
        pytest.param(
            "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12)),
            "limit",
            id="aliases",
        ),
    ],
)
def test_one_message_gives_the_place_and_the_cause(load, text, message):
    with pytest.raises(InputError, match=message) as caught:
        load(text)
    assert "study.yaml" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        load_config(tmp_path / "none.yaml", Study)


def test_a_mapping_from_python():
    @dataclass
    class Warm:
        start: np.ndarray

    assert validate({"start": np.ones(2)}, Warm).start.tolist() == [1, 1]
    with pytest.raises(InputError, match=r"^The options, rul: .*Did you mean 'rule'"):
        validate({"rul": "paper"}, Options, source="The options")
