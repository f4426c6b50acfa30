"""Find plugins, and load what they provide by name."""

from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points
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


@dataclass(frozen=True)
class Entry:
    """One thing that a plugin provides: an object, or a "module:attribute" that is imported when chosen."""

    provider: str
    target: Any


@dataclass
class Registry:
    """The plugins, and what went wrong with the broken ones."""

    manager: pluggy.PluginManager = field(default_factory=lambda: pluggy.PluginManager("sparsegev"))
    broken: dict[str, str] = field(default_factory=dict)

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

    def entries(self, kind: Kind) -> dict[str, list[Entry]]:
        """Every name of one kind, with its providers."""
        found: dict[str, list[Entry]] = {}
        for hook in getattr(self.manager.hook, HOOKS[kind]).get_hookimpls():
            try:
                provided = dict(hook.function())
            except Exception as error:
                self.broken[hook.plugin_name] = f"{type(error).__name__}: {error}"
                continue
            for name, target in provided.items():
                found.setdefault(name, []).append(Entry(hook.plugin_name, target))
        return found

    def load(self, kind: Kind, name: str) -> Any:
        """The object with this name. A name of the form "module:attribute" needs no plugin."""
        entries = {name: [Entry(name, name)]} if ":" in name else self.entries(kind)
        if name not in entries:
            broken = "".join(f" The plugin {who} is broken ({why})." for who, why in self.broken.items())
            raise InputError(unknown(kind, name, entries) + broken)
        entry, *rivals = entries[name]
        if rivals:
            providers = " and ".join(entry.provider for entry in entries[name])
            raise PluginError(f"The {kind} {name!r} is provided by {providers}. Uninstall or rename one.")
        try:
            return resolve_name(entry.target) if isinstance(entry.target, str) else entry.target
        except Exception as error:
            raise PluginError(
                f"The {kind} {name!r} from {entry.provider} failed to load: {type(error).__name__}: {error}"
            ) from error


@cache
def registry() -> Registry:
    """The installed plugins, found at first use. Each loads on its own, so a broken one stops no other."""
    found = Registry()
    for point in entry_points(group="sparsegev"):
        provider = f"{point.dist.name if point.dist else 'unknown'} ({point.value})"
        try:
            found.register(point.load(), provider)
        except Exception as error:
            found.broken[provider] = f"{type(error).__name__}: {error}"
    return found
