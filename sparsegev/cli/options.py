"""Flags that several commands share."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import click

from sparsegev.errors import InputError


def refuse_repeats(command: click.Command, ctx: click.Context, args: list[str]) -> None:
    """Refuse a flag that takes one value and is given several, of which click would keep only the last."""
    _, _, typed = command.make_parser(ctx).parse_args(list(args))
    for flag, times in Counter(typed).items():
        if (
            times > 1
            and isinstance(flag, click.Option)
            and not (flag.multiple or flag.count or flag.is_eager)
        ):
            spellings = " / ".join(flag.opts + flag.secondary_opts)
            raise click.UsageError(f"{spellings} is given {times} times, but it can be given only once.", ctx)


def parse_options(pairs: Iterable[str]) -> dict[str, Any]:
    """Read repeated `--option KEY=VALUE` flags. A value is JSON if it can be, or else text.

    Examples
    --------
    >>> parse_options(["rule=paper", "tol=1e-6", "retry=false"])
    {'rule': 'paper', 'tol': 1e-06, 'retry': False}
    """
    options = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (key and equals):
            raise InputError(f"--option takes KEY=VALUE, such as rule=paper, not {pair!r}.")
        if key in options:
            raise InputError(f"--option {key} is given twice.")
        try:
            options[key] = json.loads(text)
        except ValueError:
            options[key] = text
    return options
