"""The `modelgen` command: its exit statuses, and one line for each error."""

from __future__ import annotations

import errno
import gc
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress

import click

from modelgen.cli import amend, learn, manage, use
from modelgen.cli.interrupts import interruptible
from modelgen.cli.output import Command, printable
from modelgen.errors import ModelgenError

_FAULT, _INTERRUPTED, _BROKEN_PIPE = 70, 130, 141
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _Group(click.Group, Command):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_Group,
    commands=[learn.learn, *use.COMMANDS, *amend.COMMANDS, *manage.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""
    modelgen learn rosters/ -o out --emit minizinc
    modelgen check out/model.json draft.csv
    modelgen solve out/model.json --given half-filled.csv -o filled.csv
    """,
)
@click.version_option(package_name="modelgen", message="modelgen %(version)s")
def cli() -> None:
    """Learn a constraint model from example solutions, and put it to work.

    The exit status is 0 for success, 1 for an invalid example, no solution or a disagreement,
    and 2 for bad input or usage. `modelgen COMMAND --help` explains a command.
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    try:
        try:
            with cli.make_context("modelgen", list(arguments)) as context:
                cli.invoke(context)
        except click.exceptions.Exit as stop:
            sys.stdout.flush()
            return stop.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        _tell(error.format_message())
        return 2
    except click.ClickException as error:
        command = where.command_path if (where := getattr(error, "ctx", None)) else "modelgen"
        return _fail(f"{error.format_message()} See `{command} --help`.")
    except ModelgenError as error:
        return _fail(str(error))
    except BrokenPipeError:
        return _BROKEN_PIPE
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        advice = "free some space" if error.errno in _FULL else "mend that"
        return _fail(f"{place}{error.strerror or error}; {advice} and run again")
    except MemoryError:
        return _fail("out of memory; use fewer or smaller examples")
    return 0


def _fail(message: str) -> int:
    line = printable(" ".join(map(str.strip, message.splitlines())))
    _tell(f"modelgen: {line}")
    return 2


def _tell(text: str) -> None:
    with suppress(OSError):  # standard error may be on the full disk too
        click.echo(text, err=True)


def main() -> None:
    """The console script."""
    # Imports and solver models make many objects and few cycles.
    gc.set_threshold(100_000, 50, 100)
    # The matrix products are small and many, so threads slow them. `--jobs` uses the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        status = interruptible(lambda: run(sys.argv[1:]))
    except Exception:
        # Python's own status for a crash is 1, which here would be a verdict.
        _tell(traceback.format_exc().rstrip())
        status = _FAULT
    if status is None:
        _tell("modelgen: interrupted")
        status = _INTERRUPTED
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python would try the closed pipe or the full disk again at exit, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # Or Python would search every object for cycles on its way out.
    sys.exit(status)
