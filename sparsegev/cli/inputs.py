"""The flags that say how to read data files, and the reading of one table or two."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sparsegev.errors import InputError

if TYPE_CHECKING:
    from sparsegev.tables import Dataset, Source

PATH = click.Path(path_type=Path)
FLAGS = (
    click.option(
        "--labels", type=PATH, metavar="FILE", help="A file that holds the response, joined by sample id."
    ),
    click.option("--transpose/--no-transpose", default=None, help="DATA has variables in rows."),
    click.option(
        "--id-column", metavar="COLUMN", help="The column that names the rows, if it is not recognised."
    ),
    click.option(
        "--exclude", multiple=True, metavar="COLUMN", help="A column that is not a predictor. Repeatable."
    ),
    click.option(
        "--predictor",
        "predictors",
        multiple=True,
        metavar="COLUMN",
        help="A column of the labels file to add to the predictors. Repeatable.",
    ),
    click.option(
        "--missing", multiple=True, metavar="CODE", help="A code for a missing value, such as -9. Repeatable."
    ),
    click.option(
        "--event-value", metavar="VALUE", help="The value of --event that means the event, if not 1."
    ),
    click.option(
        "--names", type=PATH, metavar="FILE", help="Variable names, one a line, for data without any."
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of an Excel workbook."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is ambiguous."),
    click.option("--second", type=PATH, metavar="FILE", help="The second table, for CCA."),
    click.option(
        "--second-transpose/--no-second-transpose", default=None, help="As --transpose, for --second."
    ),
    click.option("--second-id-column", metavar="COLUMN", help="As --id-column, for --second."),
    click.option("--second-exclude", multiple=True, metavar="COLUMN", help="As --exclude, for --second."),
)


def reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Add `FLAGS` to a command."""
    for flag in reversed(FLAGS):
        command = flag(command)
    return command


def sources(given: dict[str, Any]) -> tuple["Source", "Source | None"]:
    """How to read DATA and the second table, from the flags or keys that were given."""
    from sparsegev.tables import Source

    first = {key: value for key, value in given.items() if key in Source.__dataclass_fields__}
    wanted = [name for key in ("predictors", "adjust_for", "always_include") for name in given.get(key, ())]
    first["predictors"] = tuple(dict.fromkeys(wanted))
    second = {key.removeprefix("second_"): value for key, value in given.items() if key.startswith("second_")}
    if "second" not in given:
        if second:
            raise InputError(f"--second-{next(iter(second)).replace('_', '-')} needs a table: --second FILE.")
        return Source(given["data"], **first), None
    shared = {key: given[key] for key in ("decimal", "missing") if key in given}
    return Source(given["data"], **first), Source(given["second"], **shared, **second)


def only_given(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that the user typed."""
    return {key: value for key, value in flags.items() if value is not None and value != ()}


def read_second(
    source: "Source", first: "Dataset", columns: Sequence[str] | None = None, **how: Any
) -> "Dataset":
    """The second table, with its rows in the order of the first's samples. `how` is as for `read_dataset`."""
    from sparsegev.tables import read_dataset
    from sparsegev.tables.joining import aligned

    try:
        second = read_dataset(source, columns, **how)
    except InputError as error:
        raise InputError(re.sub("--(?=transpose|id-column|exclude)", "--second-", str(error))) from None
    return aligned(second, first, source.file)
