"""The command line."""

import atexit
import gc
import io
import logging
import os
import sys

import typer

from shieldgraph.cli import commands, study_gnn, study_sybil
from shieldgraph.cli.printing import discard_output, print_failures, progress_bars, warn
from shieldgraph.runtime.allocator import keep_freed_memory
from shieldgraph.runtime.errors import Refusal
from shieldgraph.runtime.progress import compiling_listeners
from shieldgraph.runtime.stopping import stop_when_told

NOT_PRINTED = 4
_COMPILING = "Compiling for this machine, which takes about 15 seconds. Later runs reuse the result."
app = typer.Typer(
    help="Find whose hidden attributes a social graph gives away, the fewest friendship edits that stop it, "
    "and what is left afterwards.\n\nExample: shieldgraph demo",
    rich_markup_mode=None,  # Rich takes longer to import than all the rest, and reads brackets as markup.
    pretty_exceptions_enable=False,  # They would print local variables, which hold private values.
    no_args_is_help=True,
    add_completion=False,
)
for command in (
    commands.demo,
    commands.run,
    commands.import_,
    commands.audit,
    commands.recommend,
    commands.export,
    commands.status,
    commands.explain,
    commands.me,
    commands.check,
    commands.report,
    commands.simulate,
    commands.release,
    commands.diff,
    commands.drop,
    commands.forget,
):
    app.command(command.__name__.rstrip("_"))(command)

study = typer.Typer(
    help="Repeat the two papers' experiments.\n\nExample: shieldgraph study sybil edges.txt", no_args_is_help=True
)
for experiment in (study_sybil.sybil, study_sybil.attribute, study_gnn.gnn):
    study.command()(experiment)
app.add_typer(study, name="study")


def main() -> None:
    logging.disable()  # Libraries log tracebacks for failures that end in one sentence of ours.
    _prepare_streams()
    stop_when_told()
    keep_freed_memory()
    gc.set_threshold(20_000)  # Searching the libraries' objects for garbage, again and at the end, takes 0.4 s.
    atexit.register(gc.freeze)
    compiling_listeners[:] = [lambda: warn(_COMPILING, "Note")]
    try:
        with progress_bars():
            try:
                app()
            finally:
                sys.stdout.flush()
    except SystemExit as stop:
        if print_failures:
            warn(f"The work was done, but its summary cannot be printed: {print_failures.pop()}.", "Error")
            sys.exit(stop.code or NOT_PRINTED)
        raise
    except Refusal as refusal:
        warn(str(refusal), "Error")
        sys.exit(1)
    except OSError as error:
        warn(f"{error.filename or 'The output'} cannot be used: {str(error.strerror or error).lower()}.", "Error")
        discard_output()
        sys.exit(1)
    except MemoryError:
        warn("This machine ran out of memory; the database is as it was.", "Error")
        sys.exit(1)


def _prepare_streams() -> None:
    """A closed stream's descriptor is filled, or the next file to be opened would get what is printed."""
    for name, flags in (("stdin", os.O_RDONLY), ("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:  # Writing to standard output then fails, as it should.
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), "r" if name == "stdin" else "w"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Windows redirects in cp1252.
