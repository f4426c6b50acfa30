"""Fingerprint a plugin's code, so that a study notices any edit to it.

The code of a class or function is its module, and whatever that imports which is not an installed library. Files
are read from disk each time, as they are what a new worker will import.
"""

import ast
import re
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from importlib.machinery import all_suffixes
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from sparsegev.report.folder import file_checksum
from sparsegev.study.tasks import digest

SCRIPT = re.compile(r"[\w./-]+\.(py|R|r|jl|m|sh|so|dll|dylib)")
"""A file of code, which counts if a module beside it spells out its name."""


def code_version(plugin: Any, name: str = "") -> str:
    """The plugin's `version`, with a hash of its code. sparsegev's own code changes with the package's version.

    If its `name` is "module:attribute", that module counts too, even if it only imports the plugin.
    """
    code = _Code()
    code.add(plugin)
    if ":" in name:
        code.add(sys.modules.get(name.partition(":")[0]))
    version = str(getattr(plugin, "version", ""))
    if not code.files and not code.values:
        return version
    own_name = getattr(plugin, "__qualname__", "")
    return f"{version}+{digest(own_name, sorted(code.files.values()), code.values)[:12]}"


@dataclass
class _Code:
    """What an object's behaviour depends on: the hashes of files, and values that are in no file."""

    files: dict[Path, str] = field(default_factory=dict)
    values: list[Any] = field(default_factory=list)
    seen: dict[int, Any] = field(default_factory=dict)

    def add(self, thing: Any) -> None:
        if thing is None or isinstance(thing, str | bytes | int | float | complex | Path):
            self.values.append(repr(thing))
        elif id(thing) not in self.seen:
            self.seen[id(thing)] = thing  # kept alive, so that no other object takes its id
            if isinstance(thing, type | FunctionType):
                self._add_module(sys.modules.get(thing.__module__))
            elif isinstance(thing, ModuleType) and not _is_installed(getattr(thing, "__file__", None)):
                self._add_module(thing)
            for part in _parts(thing):
                self.add(part)

    def _add_module(self, module: ModuleType | None) -> None:
        file = getattr(module, "__file__", None)
        if module is None or file is None or not Path(file).is_file():
            return
        path, top = Path(file).resolve(), module.__name__.partition(".")[0]
        if top == "sparsegev" or top in sys.stdlib_module_names:
            return
        package = module.__package__ or ""
        root = path.parents[len(package.split(".")) if package else 0]
        if _is_installed(file):
            # To follow the imports of a large library takes seconds, and to hash all of it milliseconds.
            files = (root / top).rglob("*") if package else [path]
            self.files |= {
                each: _checksum(each) for each in files if each.name.endswith(tuple(all_suffixes()))
            }
        else:
            self._add_file(path, package, root)
            self._add_import(package, root)

    def _add_import(self, name: str, root: Path) -> None:
        """Add the files that importing this name runs, looking first under `root`."""
        parts = name.split(".")
        if not name or parts[0] == "sparsegev" or (folder := _folder_of(parts[0], root)) is None:
            return
        for k in range(len(parts)):
            stem = folder.joinpath(*parts[: k + 1])
            self._add_file(stem / "__init__.py", ".".join(parts[: k + 1]), folder)
            for suffix in all_suffixes():
                self._add_file(stem.with_name(stem.name + suffix), ".".join(parts[:k]), folder)

    def _add_file(self, path: Path, package: str, root: Path) -> None:
        if path in self.files or not path.is_file():
            return
        try:
            source = _parse(path.read_bytes()) if path.suffix == ".py" else None
        except SyntaxError:
            source = None
        if source is None:
            self.files[path] = _checksum(path)
            return
        self.files[path] = digest(path.name, source.code)
        for name in source.imports:
            with suppress(ImportError):  # a relative import that leaves the package fails when it is run
                self._add_import(resolve_name(name, package), root)
        for name in source.scripts:
            self._add_file(path.parent / name, package, root)


def _parts(thing: Any) -> list[Any]:
    """The objects that this one is made of, apart from those that its module's file defines."""
    if isinstance(thing, type):
        return [*thing.__bases__, _public(vars(thing))] if _is_unnamed(thing) else list(thing.__bases__)
    if isinstance(thing, FunctionType):
        closure = [cell.cell_contents for cell in thing.__closure__ or ()]
        if not _is_unnamed(thing):
            return [value for value in closure if callable(value)]  # what a decorator wraps
        used = {name: thing.__globals__[name] for name in _names(thing.__code__) if name in thing.__globals__}
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, closure, used]
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_consts, thing.co_names]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, MethodType):
        return [thing.__func__, thing.__self__]
    if isinstance(thing, property):
        return [thing.fget]
    if isinstance(thing, Mapping):
        return list(thing.items())
    if isinstance(thing, list | tuple):
        return list(thing)
    if isinstance(thing, set | frozenset):
        return sorted(thing, key=repr)
    if isinstance(thing, ModuleType):
        return []
    if hasattr(thing, "tolist"):
        return [digest(thing)]
    return [type(thing), getattr(thing, "__wrapped__", None), _public(getattr(thing, "__dict__", {}))]


def _is_unnamed(thing: type | FunctionType) -> bool:
    """Whether a worker could not import it by name, as when it was made in a notebook or inside a function."""
    module = sys.modules.get(thing.__module__)
    if str(thing.__module__).partition(".")[0] in sys.stdlib_module_names:
        return False
    return thing.__module__ == "__main__" or "<" in thing.__qualname__ or not hasattr(module, "__file__")


def _public(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Without the bookkeeping that Python and dataclasses attach."""
    return {name: value for name, value in attributes.items() if name[:2] != "__" or callable(value)}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@dataclass(frozen=True)
class _Source:
    """A Python file without its comments and layout, the modules that it imports, and the scripts that it names."""

    code: str
    imports: list[str]
    scripts: list[str]


@lru_cache(maxsize=256)
def _parse(text: bytes) -> _Source:
    tree, imports, scripts = ast.parse(text), [], []
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                imports += [alias.name for alias in node.names]
            case ast.ImportFrom():
                prefix = "." * node.level + (f"{node.module}." if node.module else "")
                imports += [prefix + alias.name for alias in node.names]
            case ast.Call(args=[ast.Constant(value=str(name)), *_]) if "import" in ast.unparse(node.func):
                imports += [name] if name.lstrip(".").replace(".", "_").isidentifier() else []
            case ast.Constant(value=str(name)) if len(name) < 200 and SCRIPT.fullmatch(name):
                scripts.append(name)
    return _Source(ast.unparse(tree), imports, scripts)


def _folder_of(top: str, root: Path) -> Path | None:
    """The folder from which a top-level module is imported; None for an installed or missing one."""
    if top in sys.stdlib_module_names:
        return None
    if any((root / f"{top}{suffix}").exists() for suffix in ("", *all_suffixes())):
        return root
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return None
    if spec is None or not spec.has_location or spec.origin is None or _is_installed(spec.origin):
        return None
    return Path(spec.origin).resolve().parents[1 if spec.submodule_search_locations else 0]


def _is_installed(file: str | None) -> bool:
    return file is None or any(Path(file).resolve().is_relative_to(folder) for folder in _libraries())


@cache
def _libraries() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder).resolve() for folder in folders]


def _checksum(path: Path) -> str:
    status = path.stat()
    return _checksum_at(path, status.st_ctime_ns, status.st_size)


@cache
def _checksum_at(path: Path, changed: int, size: int) -> str:
    return file_checksum(path)
