"""Flags that several commands share."""

import json
from collections.abc import Iterable
from typing import Any

from sparsegev.errors import InputError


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
