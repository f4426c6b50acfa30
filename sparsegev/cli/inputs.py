"""The flags that say how to read data files, and the reading of one table or two."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sparsegev.errors import InputError, listing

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


def read_second(source: "Source", first: "Dataset", columns: Sequence[str] | None = None) -> "Dataset":
    """The second table, with its rows in the order of the first's samples."""
    from sparsegev.tables import read_dataset

    try:
        second = read_dataset(source, columns)
    except InputError as error:
        message = str(error)
        for flag in ("transpose", "id-column", "exclude"):
            message = message.replace(f"--{flag}", f"--second-{flag}")
        raise InputError(message) from None
    if first.ids is None or second.ids is None:
        if first.X.shape[0] != second.X.shape[0]:
            raise InputError(
                f"The tables have {first.X.shape[0]} and {second.X.shape[0]} samples, and no ids to match them by."
            )
        return replace(
            second, notes=[*second.notes, "The tables are matched by position, for want of ids in both."]
        )
    wanted, offered = first.ids.tolist(), second.ids.tolist()
    if wanted == offered:
        return second
    if repeated := [each for ids in (wanted, offered) for each, times in Counter(ids).items() if times > 1]:
        raise InputError(f"Ids must be unique to match the two tables, but {listing(repeated)} repeat.")
    row_of = {each: row for row, each in enumerate(offered)}
    if missing := [each for each in wanted if each not in row_of]:
        raise InputError(
            f"{source.file} lacks {len(missing)} of the first table's samples: {listing(missing)}."
        )
    spare = len(offered) - len(wanted)
    note = "The tables are matched by id" + f", leaving out {spare} of the second's samples" * bool(spare)
    return replace(
        second,
        X=second.X[[row_of[each] for each in wanted]],
        ids=first.ids,
        notes=[*second.notes, f"{note}."],
    )
