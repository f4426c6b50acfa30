"""What `sparsegev solvers` and `sparsegev methods` share."""

import json
from collections.abc import Callable
from typing import Any

import click

from sparsegev.core.registry import HOOKS, Kind, registry
from sparsegev.errors import PluginError

Record = dict[str, Any]


def print_listing(
    kind: Kind,
    describe: Callable[[Any], Record],
    lines: Callable[[Record], dict[str, list[str]]],
    as_json: bool,
) -> None:
    """Print everything of one kind, then what is wrong with any plugin.

    `describe` gives the plain facts about a class, and `lines` words them, under labels.
    """
    plugins, records, problems = registry(), [], []
    for each in HOOKS:
        for name, entries in sorted(plugins.entries(each).items()):
            try:
                if each == kind or len(entries) > 1:  # a name that has two providers fails to load
                    found = plugins.load(each, name)
                    basics = {"name": name, "provider": entries[0].provider, "summary": _summary(found)}
                    records.append(basics | describe(found))
            except PluginError as error:
                problems.append(str(error))
    problems += [f"The plugin {who} is broken: {why}" for who, why in plugins.broken.items()]
    if as_json:
        click.echo(json.dumps({f"{kind}s": records, "problems": problems}, indent=2))
        return
    click.echo("\n\n".join(_paragraph(record, lines(record)) for record in records))
    for problem in problems:
        click.secho(f"\n{problem}", fg="red")


def _summary(found: type) -> str:
    """The first line of a class's docstring, unless that is the signature that `dataclass` writes."""
    summary = (found.__doc__ or "").strip().partition("\n")[0]
    return "" if summary.startswith(f"{found.__name__}(") else summary


def _paragraph(record: Record, lines: dict[str, list[str]]) -> str:
    title = f"{click.style(record['name'], bold=True)}  {record['summary']}".rstrip()
    lines = {"provider": [record["provider"]]} | lines
    return title + "".join(f"\n  {label:<10} {', '.join(items) or 'none'}" for label, items in lines.items())
