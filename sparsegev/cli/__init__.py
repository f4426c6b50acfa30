"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from sparsegev import __version__
from sparsegev.cli.options import refuse_repeats
from sparsegev.errors import SparsegevError

COMMANDS = ("fit", "apply", "solve", "bench", "methods", "solvers", "check", "new-plugin")
"""Each is the object `command` in the module of its name."""


class Commands(click.Group):
    """Loads commands by name, and turns the errors that users can act on into plain messages."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"sparsegev.cli.{cmd_name.replace('-', '_')}").command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[Any, Any, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            refuse_repeats(command, click.Context(command, parent=ctx, info_name=name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(
                errors="backslashreplace"
            )  # A name may be outside the terminal's encoding.
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (SparsegevError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException(f"There is not enough memory for this job. {error}".strip()) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Find the few variables that matter, and the directions they act through."""
