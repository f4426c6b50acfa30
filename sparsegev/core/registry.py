"""Find plugins, and load what they provide by name."""

import sys
from dataclasses import dataclass, field
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import pluggy

from sparsegev.core import hooks
from sparsegev.errors import InputError, PluginError, unknown

Kind = Literal["solver", "metric", "criterion", "scenario"]
HOOKS: dict[Kind, str] = {
    "solver": "sparsegev_solvers",
    "metric": "sparsegev_metrics",
    "criterion": "sparsegev_criteria",
    "scenario": "sparsegev_scenarios",
}
BASES: dict[Kind, str] = {"solver": "Solver", "criterion": "Criterion", "scenario": "Scenario"}
FAILURES = (Exception, SystemExit)  # a plugin that calls sys.exit() is broken too


@dataclass(frozen=True)
class Entry:
    """One thing that a plugin provides: an object, or a "module:attribute" that is imported when chosen."""

    provider: str
    target: Any


@dataclass
class Registry:
    """The plugins, what went wrong with the broken ones, and the folder that holds unpackaged modules."""

    manager: pluggy.PluginManager = field(default_factory=lambda: pluggy.PluginManager("sparsegev"))
    broken: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None

    def __post_init__(self) -> None:
        self.manager.add_hookspecs(hooks)

    def register(self, plugin: object, provider: str) -> None:
        """Add a module or an object that has `hookimpl` functions."""
        try:
            self.manager.register(plugin, provider)
            self.manager.check_pending()
        except pluggy.PluginValidationError as error:
            self.manager.unregister(name=provider)
            raise PluginError(f"The plugin {provider} does not fit the hooks: {error}") from error
        if not self.manager.get_hookcallers(plugin):
            self.manager.unregister(name=provider)
            raise PluginError(f"The plugin {provider} has no function marked with @sparsegev.hookimpl.")

    def look_in(self, folder: str | Path) -> None:
        """Look for the modules of "module:attribute" names in this folder, before the current one.

        Call it with the folder of a YAML file, and again in each worker process.
        """
        self.folder = Path(folder).resolve()

    def entries(self, kind: Kind) -> dict[str, list[Entry]]:
        """Every name of one kind, with its providers."""
        found: dict[str, list[Entry]] = {}
        for hook in getattr(self.manager.hook, HOOKS[kind]).get_hookimpls():
            try:
                provided = dict(hook.function())
                if not all(isinstance(name, str) and ":" not in name for name in provided):
                    raise ValueError(f"the names from {HOOKS[kind]} must be text with no colon")
            except FAILURES as error:
                self.broken[hook.plugin_name] = describe(error)
                continue
            for name, target in provided.items():
                found.setdefault(name, []).append(Entry(hook.plugin_name, target))
        return found

    def load(self, kind: Kind, name: str) -> Any:
        """The object with this name. A name of the form "module:attribute" needs no plugin."""
        if ":" in name:
            self._reach(name)
            return self.resolve(kind, name, Entry(name.partition(":")[0], name))
        entries = self.entries(kind)
        if name not in entries:
            broken = "".join(f" The plugin {who} is broken ({why})." for who, why in self.broken.items())
            raise InputError(unknown(kind, name, entries) + broken)
        if len(entries[name]) > 1:
            providers = " and ".join(entry.provider for entry in entries[name])
            raise PluginError(f"The {kind} {name!r} is provided by {providers}. Uninstall or rename one.")
        return self.resolve(kind, name, entries[name][0])

    def resolve(self, kind: Kind, name: str, entry: Entry) -> Any:
        """Import an entry. Its type is checked, so that a YAML file cannot have any function called."""
        try:
            found = resolve_name(entry.target) if isinstance(entry.target, str) else entry.target
        except FAILURES as error:
            raise PluginError(
                f"The {kind} {name!r} from {entry.provider} failed to load: {describe(error)}"
            ) from error
        if kind in BASES and not (isinstance(found, type) and issubclass(found, _base(kind))):
            raise PluginError(f"The {kind} {name!r} is not a subclass of sparsegev.{BASES[kind]}.")
        if not callable(found):
            raise PluginError(f"The {kind} {name!r} is not a function.")
        return found

    def _reach(self, name: str) -> None:
        """Make the module of a "module:attribute" name importable, if it is not installed but is in a folder.

        Only a folder that holds the named module joins `sys.path`, and at its end, where it can hide nothing.
        """
        module, _, attribute = name.partition(":")
        if not all(part.isidentifier() for part in f"{module}.{attribute}".split(".")) or module.endswith(
            ".py"
        ):
            raise InputError(f"{name!r} is not of the form module:Class. For my.py, write my:Class.")
        top = module.partition(".")[0]
        invalidate_caches()
        folders = list(dict.fromkeys(str(folder) for folder in (self.folder, Path.cwd()) if folder))
        local = PathFinder.find_spec(top, folders)
        if top not in sys.modules and not find_spec(top):
            if local is None:
                raise PluginError(
                    f"{name!r} failed to load: the module {top} is not installed, nor in {' or '.join(folders)}."
                )
            sys.path.append(next(folder for folder in folders if PathFinder.find_spec(top, [folder])))
        elif local and local.origin and not local.submodule_search_locations:
            used = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
            if used and Path(used.origin or "").resolve() != Path(local.origin).resolve():
                raise PluginError(
                    f"{local.origin} is hidden by another module {top} ({used.origin}). Rename it."
                )


@cache
def registry() -> Registry:
    """The installed plugins, found at first use. Each loads on its own, so a broken one stops no other."""
    found = Registry()
    for point in entry_points(group="sparsegev"):
        provider = f"{point.dist.name if point.dist else 'unknown'} ({point.value})"
        try:
            found.register(point.load(), provider)
        except FAILURES as error:
            found.broken[provider] = describe(error)
    return found


def describe(error: BaseException) -> str:
    """An error from a plugin's code, with its type."""
    return f"{type(error).__name__}: {error}"


@cache
def _base(kind: Kind) -> type:
    """The class that things of this kind extend. It is found by name, since it may belong to a later stage."""
    return resolve_name(f"sparsegev:{BASES[kind]}")
