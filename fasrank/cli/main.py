"""The frame of the command line: its subcommands, and how notices and errors reach the user."""

import atexit
import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer

import fasrank
from fasrank.system.errors import describe, wants_traceback
from fasrank.system.options import spelt_for

COMMANDS = ("rank", "fit", "evaluate", "compare", "solve", "benchmark", "verify", "convert", "generate")
INTERRUPTED = 130
_GC_THRESHOLD = 200_000  # sweeps over what the imports create, then and at exit, took a third of a short command

logger = logging.getLogger("fasrank")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"fasrank {fasrank.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Rank a cohort by risk from censored survival data, or solve minimum weight feedback arc set instances."""


def build_app() -> typer.Typer:
    """Return the application, with one subcommand for each module named in `COMMANDS`."""
    # Rich's help formatting would take longer to import than everything else together.
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for name in COMMANDS:
        module = import_module(f"fasrank.cli.{name}")
        app.command(name, cls=getattr(module, "Command", None))(getattr(module, name))
    return app


class _Notices(logging.Handler):
    """Print to whatever standard error is at the time, since a progress bar replaces it while it is drawn."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr, flush=True)


@contextmanager
def _plain_notices() -> Iterator[None]:
    """Show the package's log messages and Python's warnings as plain lines on standard error."""
    handler, level = _Notices(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: logger.warning("Warning: %s", message)
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def main(arguments: Sequence[str] | None = None, **context: Any) -> NoReturn:
    """Run the command line and exit: 0 on success, 1 on an error, 2 on wrong usage and 130 after Ctrl-C.

    Setting the environment variable ``FASRANK_DEBUG`` shows an error's traceback. ``context`` goes to Typer's.
    """
    if arguments is None:  # the process is ours
        gc.set_threshold(_GC_THRESHOLD)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):  # so that any label or file name comes out as it went in
            sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        with _plain_notices(), spelt_for(shell=True, arguments=sys.argv[1:] if arguments is None else arguments):
            try:
                build_app()(args=arguments, prog_name="fasrank", **context)
            finally:
                sys.stdout.flush()
    except BrokenPipeError:
        # The interpreter flushes once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if wants_traceback():
            raise
        print(f"Error: {describe(error)}", file=sys.stderr)
    sys.exit(1)
