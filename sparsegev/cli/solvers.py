"""`sparsegev solvers`: what is installed, and what each solver can do."""

import json
from dataclasses import MISSING, Field, fields
from typing import Any, Literal, get_args, get_origin

import click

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
    from sparsegev.cli.listing import print_listing

    print_listing("solver", _describe, _lines, as_json)


def _describe(kind: Any) -> dict[str, Any]:
    from sparsegev.core.solver import PenalizedSolver

    return {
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


def _lines(solver: dict[str, Any]) -> dict[str, list[str]]:
    options = [
        f"{name}={_word(option.get('default', '(required)'))}"
        + (f" ({' | '.join(map(_word, option['choices']))})" if "choices" in option else "")
        for name, option in solver["options"].items()
    ]
    abilities = ["tunes a penalty" if solver["penalized"] else "tunes s"]
    return {
        "options": options,
        "abilities": abilities + [words for attribute, words in ABILITIES.items() if solver[attribute]],
        "limits": [f"{size} <= {limit}" for size in "dp" if (limit := solver[f"max_{size}"])],
    }


def _word(value: Any) -> str:
    """A value as YAML or --option takes it."""
    return value if isinstance(value, str) else json.dumps(value)
