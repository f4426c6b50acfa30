"""`sparsegev solvers`: what is installed, and what each solver can do."""

import json
from dataclasses import MISSING, Field, fields
from typing import Any, Literal, get_args, get_origin

import click

from sparsegev.errors import PluginError

ABILITIES = {
    "needs_samples": "needs samples",
    "needs_factor": "needs a low-rank M",
    "supports_groups": "groups",
    "supports_always_include": "always_include",
    "chooses_d": "chooses d",
}


@click.command("solvers")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(as_json: bool) -> None:
    """List the solvers, with their providers, options, abilities and limits."""
    from sparsegev.core.registry import HOOKS, registry

    plugins, solvers, problems = registry(), [], []
    for kind in HOOKS:
        for name, entries in sorted(plugins.entries(kind).items()):
            try:
                if kind == "solver" or len(entries) > 1:
                    solvers.append(_describe(name, entries[0].provider, plugins.load(kind, name)))
            except PluginError as error:
                problems.append(str(error))
    problems += [f"The plugin {who} is broken: {why}" for who, why in plugins.broken.items()]
    if as_json:
        click.echo(json.dumps({"solvers": solvers, "problems": problems}, indent=2))
        return
    click.echo("\n\n".join(map(_paragraph, solvers)))
    for problem in problems:
        click.secho(f"\n{problem}", fg="red")


def _describe(name: str, provider: str, kind: Any) -> dict[str, Any]:
    from sparsegev.core.solver import PenalizedSolver

    summary = (kind.__doc__ or "").strip().partition("\n")[0]
    return {
        "name": name,
        "provider": provider,
        "summary": ""
        if summary.startswith(f"{kind.__name__}(")
        else summary,  # dataclass's own is a signature
        "options": {field.name: _option(field) for field in fields(kind) if field.init},
        "penalized": issubclass(kind, PenalizedSolver),
        **{attribute: getattr(kind, attribute) for attribute in (*ABILITIES, "max_d", "max_p", "version")},
    }


def _option(field: Field[Any]) -> dict[str, Any]:
    """An option's default and choices, as plain data. A required option has no default."""
    default = field.default if field.default_factory is MISSING else field.default_factory()
    option = {} if default is MISSING else {"default": default}
    if get_origin(field.type) is Literal:
        option["choices"] = get_args(field.type)
    return json.loads(json.dumps(option, default=repr), parse_constant=str)


def _paragraph(solver: dict[str, Any]) -> str:
    options = [
        f"{name}={_word(option.get('default', '(required)'))}"
        + (f" ({' | '.join(map(_word, option['choices']))})" if "choices" in option else "")
        for name, option in solver["options"].items()
    ]
    abilities = ["tunes a penalty" if solver["penalized"] else "tunes s"]
    lines = {
        "provider": [solver["provider"]],
        "options": options,
        "abilities": abilities + [words for attribute, words in ABILITIES.items() if solver[attribute]],
        "limits": [f"{size} <= {limit}" for size in "dp" if (limit := solver[f"max_{size}"])],
    }
    title = f"{click.style(solver['name'], bold=True)}  {solver['summary']}".rstrip()
    return title + "".join(f"\n  {label:<10} {', '.join(items) or 'none'}" for label, items in lines.items())


def _word(value: Any) -> str:
    """A value as YAML or --option takes it."""
    return value if isinstance(value, str) else json.dumps(value)
