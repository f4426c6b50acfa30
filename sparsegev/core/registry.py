"""Find plugins, and load what they provide by name."""

import os
import pickle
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

Kind = Literal["method", "solver", "metric", "criterion", "scenario"]
HOOKS: dict[Kind, str] = {
    "method": "sparsegev_methods",
    "solver": "sparsegev_solvers",
    "metric": "sparsegev_metrics",
    "criterion": "sparsegev_criteria",
    "scenario": "sparsegev_scenarios",
}
BASES: dict[Kind, str] = {
    "method": "Method",
    "solver": "Solver",
    "criterion": "Criterion",
    "scenario": "Scenario",
}
FAILURES = (Exception, SystemExit)  # a plugin that calls sys.exit() is broken too


@dataclass(frozen=True)
class Entry:
    """One thing that a plugin provides: an object, or a "module:attribute" that is imported when chosen."""

    provider: str
    target: Any


Entries = dict[str, list[Entry]]


@dataclass(frozen=True)
class Snapshot:
    """What a worker process needs in order to find the same plugins as the process that sends it work.

    Attributes
    ----------
    origin : str
        The registry that it was taken from.
    folder : Path or None
    entries : bytes or None
        Every name of every kind, pickled. None if the installed plugins provide them all.
    """

    origin: str
    folder: Path | None
    entries: bytes | None

    def install(self) -> None:
        """Call it in the worker, before any name is looked up. Calling it again costs next to nothing."""
        here = registry()
        if self.origin != here.identity and self != here.installed_from:
            here.inherited = {} if self.entries is None else pickle.loads(self.entries)
            here.folder, here.installed_from = self.folder, self


@dataclass
class Registry:
    """The plugins of this process.

    Attributes
    ----------
    broken : dict
        What went wrong with each broken plugin.
    folder : Path or None
        The folder that holds unpackaged modules.
    packaged : set of str
        The plugins that came from installed packages, which any process can find for itself.
    unnamed : dict
        For each kind, the classes that were given in place of a name.
    inherited : dict
        In a worker, the names of each kind in the process that sends it work.
    """

    manager: pluggy.PluginManager = field(default_factory=lambda: pluggy.PluginManager("sparsegev"))
    broken: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None
    packaged: set[str] = field(default_factory=set)
    unnamed: dict[Kind, Entries] = field(default_factory=dict)
    inherited: dict[Kind, Entries] = field(default_factory=dict)
    installed_from: Snapshot | None = None
    identity: str = field(default_factory=lambda: os.urandom(8).hex())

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

    def snapshot(self) -> Snapshot:
        """The plugins as they stand, those registered in this process included, in a form that pickles."""
        if not self.unnamed and all(name in self.packaged for name, _ in self.manager.list_name_plugin()):
            return Snapshot(self.identity, self.folder, None)
        import cloudpickle  # it carries the classes of a script or a notebook, which a worker cannot import

        entries = {kind: self.entries(kind) | self.unnamed.get(kind, {}) for kind in HOOKS}
        try:
            return Snapshot(self.identity, self.folder, cloudpickle.dumps(entries))
        except (pickle.PicklingError, TypeError) as error:
            raise PluginError(
                f"A plugin registered in this process cannot be sent to other processes ({error}). "
                "Put it in a module, or use one job."
            ) from error

    def entries(self, kind: Kind) -> Entries:
        """Every name of one kind, with its providers, as any wrappers of the hook leave them."""
        if kind in self.inherited:
            return self.inherited[kind]
        implementations = getattr(self.manager.hook, HOOKS[kind]).get_hookimpls()
        wrappers = [hook for hook in implementations if hook.wrapper or hook.hookwrapper]
        found: Entries = {}
        sound = []
        # Each plugin is called on its own, so that its names are known to be its, and its failure stops no other.
        for hook in implementations:
            if hook not in wrappers and (provided := self._call(kind, hook, [])) is not None:
                sound.append(hook)
                for name, target in provided:
                    found.setdefault(name, []).append(Entry(hook.plugin_name, target))
        for hook in wrappers:  # the innermost first
            if (provided := self._call(kind, hook, sound)) is not None:
                sound.append(hook)
                before, found = found, {}
                for name, target in provided:
                    kept = (entry for entry in before.get(name, ()) if entry.target == target)
                    found.setdefault(name, []).append(next(kept, Entry(hook.plugin_name, target)))
        return found

    def _call(
        self, kind: Kind, hook: pluggy.HookImpl, others: list[pluggy.HookImpl]
    ) -> list[tuple[str, Any]] | None:
        """The names and objects that these plugins give together. None if that fails, which `hook` is blamed for."""
        wanted = {each.plugin_name for each in (hook, *others)}
        rest = [plugin for name, plugin in self.manager.list_name_plugin() if name not in wanted]
        try:
            results = self.manager.subset_hook_caller(HOOKS[kind], rest)()
            provided = [pair for mapping in results for pair in dict(mapping).items()]
            if not all(isinstance(name, str) and ":" not in name for name, _ in provided):
                raise ValueError(f"the names from {HOOKS[kind]} must be text with no colon")
        except FAILURES as error:
            self.broken[hook.plugin_name] = describe(error)
            return None
        return provided

    def name_of(self, kind: Kind, thing: Any) -> str:
        """A name by which `load` finds a class that was given in place of one, in workers too."""
        if isinstance(thing, str):
            return thing
        if not isinstance(thing, type):
            raise InputError(f"The {kind} must be a name or a class, not {thing!r}.")
        name = f"{thing.__module__}:{thing.__qualname__}"
        self.unnamed.setdefault(kind, {})[name] = [Entry(thing.__module__, thing)]
        return name

    def load(self, kind: Kind, name: str) -> Any:
        """The object with this name. A name of the form "module:attribute" needs no plugin."""
        if ":" in name:
            if given := self.inherited.get(kind, {}).get(name) or self.unnamed.get(kind, {}).get(name):
                return self.resolve(kind, name, given[0])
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
        if kind in HOOKS and not callable(found):  # a study checks its outside estimators itself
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
            found.packaged.add(provider)
        except FAILURES as error:
            found.broken[provider] = describe(error)
    return found


def register(plugin: object, name: str | None = None) -> None:
    """Add a plugin to this process without installing it, as from a script or a notebook.

    `plugin` is a module or an object with `hookimpl` functions. It replaces an earlier plugin of the same name,
    which by default is that of the module, or of the object's class.
    """
    name = name or getattr(plugin, "__name__", type(plugin).__name__)
    if registry().manager.has_plugin(name):
        registry().manager.unregister(name=name)
    registry().register(plugin, name)


def describe(error: BaseException) -> str:
    """An error from a plugin's code, with its type."""
    return f"{type(error).__name__}: {error}"


@cache
def _base(kind: Kind) -> type:
    """The class that things of this kind extend. It is found by name, since it may belong to a later stage."""
    return resolve_name(f"sparsegev:{BASES[kind]}")
