"""The values of `sparsegev fit`'s flags that click cannot read by itself."""

from typing import Any

import click

from sparsegev.errors import InputError


class NumberOrAuto(click.ParamType):
    """A flag's type: a number of one kind, or the word auto."""

    name = "number"

    def __init__(self, kind: type[int] | type[float]) -> None:
        self.kind = kind

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float | str:
        try:
            return value if value == "auto" else self.kind(value)
        except ValueError:
            number = "a whole number" if self.kind is int else "a number"
            self.fail(f"{value!r} is neither {number} nor auto.", param, ctx)


def parse_priors(values: tuple[str, ...]) -> str | dict[str, float] | None:
    """Read `--priors equal`, or repeated `--priors CLASS=P` flags."""
    if values == ("equal",):
        return "equal"
    priors = {}
    for value in values:
        label, _, share = value.rpartition("=")
        if not label or label in priors:
            raise InputError(f"--priors takes equal, or CLASS=P once for each class, not {value!r}.")
        try:
            priors[label] = float(share)
        except ValueError:
            raise InputError(f"--priors {value}: {share!r} is not a number.") from None
    return priors or None
