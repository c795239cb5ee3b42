"""What the commands that read cohort files share: their options, their progress bar and the wording of messages."""

import logging
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Option

Time = Annotated[str, Option("--time", metavar="COL", help="The time to the event or to censoring.")]
Event = Annotated[str, Option("--event", metavar="COL", help="Whether the event was seen: 1/0, yes/no or true/false.")]
EventValue = Annotated[str | None, Option(metavar="CODE", help="The code of an event. Other codes count as censored.")]
Covariates = Annotated[
    list[str] | None, Option(metavar="COL,...", help="Use only these columns, even if one looks like an id or a leak.")
]
Exclude = Annotated[list[str] | None, Option(metavar="COL,...", help="Leave these columns out.")]
Categorical = Annotated[list[str] | None, Option(metavar="COL,...", help="Columns whose numbers are codes.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The Excel sheet, where several hold a table.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark, where the file does not show it.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The seed of every random choice.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, metavar="N", help="Cores to use. By default, all.")]

_PARAMETERS = (
    "backend categorical cohort_sheet convention covariates decimal event event_value exclude folds id model "
    "repeats risk sheet tau time time_limit"
)
_PARAMETER = re.compile(rf"(?<![\w'/\\-])({_PARAMETERS.replace(' ', '|')})=(?=([^\s.,)])?)")
_WIDTH = 120


def as_options(message: str) -> str:
    """Rewrite each ``parameter=`` in a message from the library as the ``--option`` that stands for it."""
    return _PARAMETER.sub(lambda found: f"--{found[1].replace('_', '-')}{' ' if found[2] else ''}", message)


@contextmanager
def naming_options() -> Iterator[None]:
    """Let errors name options and not parameters."""
    try:
        yield
    except ValueError as error:
        raise ValueError(as_options(str(error))) from error


def print_summary(facts: dict[str, str], notes: Iterable[str] = ()) -> None:
    """Print labelled lines on standard error."""
    width = max(map(len, facts)) + 2
    for label, text in [*facts.items(), *(("Note", as_options(note)) for note in notes)]:
        line = f"{label + ':':<{width}}{text}"
        if sys.stderr.isatty():
            line = textwrap.fill(line, _WIDTH, subsequent_indent=" " * width, break_on_hyphens=False)
        logging.getLogger("fasrank").info(line)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield ``show(stage, done, total)``, which draws a bar while standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.description}", BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
