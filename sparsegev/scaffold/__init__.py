"""Write a new plugin package from the templates beside this file."""

import builtins
import keyword
import re
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Literal

from sparsegev.core.registry import registry
from sparsegev.errors import InputError

NAME = re.compile(r"[A-Za-z0-9]+([-_.]+[A-Za-z0-9]+)*")  # the names that a distribution may have
MAX_LENGTH = 60
# Each template, and where it is written.
FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "init.py": "$package/__init__.py",
    "$kind.py": "$package/$kind.py",
    "test.py": "tests/test_$kind.py",
}
# The template's class must not hide these.
IMPORTED = ("Problem", "Solution", "Solver", "InputError", "Array", "BasisMethod", "MatrixMethod")


def write_plugin(name: str, folder: Path, kind: Literal["solver", "method"] = "solver") -> Path:
    """Write a package with a solver or a method of this name into a new or empty folder, and return its file."""
    words = _words(name, kind)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(
            f"{folder} already exists, and nothing was written. Choose another folder with --out."
        )
    for file, target in FILES.items():
        path = folder / Template(target).substitute(words)
        template = (
            Path(__file__).parent / "templates" / f"{Template(file).substitute(words)}.txt"
        ).read_text(encoding="utf-8")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as stream:
            stream.write(Template(template).substitute(words))
    return folder / words["package"] / f"{kind}.py"


def _words(name: str, kind: Literal["solver", "method"]) -> dict[str, str]:
    """The names of the solver or method, its distribution, its package and its class."""
    if len(name) > MAX_LENGTH or not NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a {kind}. Use up to {MAX_LENGTH} ASCII letters and digits, joined by - or _ or ."
        )
    if taken := registry().entries(kind).get(name):
        raise InputError(
            f"The {kind} {name!r} is already provided by {taken[0].provider}. Choose another name."
        )
    parts = re.split(r"[-_.]+", name)
    package = "_".join(["sparsegev", *parts]).lower()
    distribution = package.replace("_", "-")
    if find_spec(package) or any(distributions(name=distribution)):
        raise InputError(f"The name {name!r} needs the package {package}, which exists. Choose another name.")
    title = "".join(part[0].upper() + part[1:] for part in parts)
    if not title.isidentifier() or keyword.iskeyword(title) or title in IMPORTED or hasattr(builtins, title):
        title = f"My{title}"
    return {"name": name, "kind": kind, "distribution": distribution, "package": package, "Class": title}
