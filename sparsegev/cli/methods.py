"""`sparsegev methods`: what is installed, and what each method takes."""

from typing import Any

import click


@click.command("methods")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(as_json: bool) -> None:
    """List the methods, with their providers and the data that they take."""
    from sparsegev.cli.listing import print_listing

    print_listing("method", _describe, _lines, as_json)


def _describe(kind: Any) -> dict[str, Any]:
    abilities = {
        name: getattr(kind, name) for name in ("n_tables", "supports_weights", "supports_covariates")
    }
    return {"responses": list(kind.responses) if kind.needs_response else []} | abilities


def _lines(method: dict[str, Any]) -> dict[str, list[str]]:
    abilities = {
        "two tables": method["n_tables"] == 2,
        "weights": method["supports_weights"],
        "covariates": method["supports_covariates"],
    }
    return {"responses": method["responses"], "abilities": [words for words, has in abilities.items() if has]}
