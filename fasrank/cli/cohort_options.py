"""What the commands that read cohort files share: their options and their summary."""

import shutil
import sys
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TypedDict

from typer import Option

Sheet = Annotated[str | None, Option(metavar="NAME", help="The Excel sheet, where several hold a table.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark, where the file does not show it.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The seed of every random choice.")]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, metavar="N", help="Cores to use. By default, all.")]


class Reading(TypedDict, total=False):
    """How a training table is read: the keywords of `read_study` beside those of the outcome."""

    covariates: Annotated[
        list[str], Option(metavar="COL,...", help="Use only these columns, even if one looks like an id or a leak.")
    ]
    exclude: Annotated[list[str], Option(metavar="COL,...", help="Leave these columns out.")]
    categorical: Annotated[list[str], Option(metavar="COL,...", help="Columns whose numbers are codes.")]
    sheet: Sheet
    decimal: Decimal


@contextmanager
def notes_in_summary() -> Iterator[None]:
    """Silence the warnings about a table, since the summary has them as notes."""
    from fasrank.survival.errors import TableWarning

    with warnings.catch_warnings(action="ignore", category=TableWarning):
        yield


def check_outputs(output: Path | None, report: Path | None, inputs: list[Path]) -> None:
    """Refuse a table or a report that could not be written, before any work is done."""
    from fasrank.io.tables import check_table_output
    from fasrank.system.atomic import check_output

    if output:
        check_table_output(output, inputs)
    if report:
        check_output(report, inputs)
    if output and report and output.resolve() == report.resolve():
        raise ValueError(f"The table and the report would both be written to {report}. Choose two names.")


def print_summary(facts: dict[str, str], notes: Iterable[str] = ()) -> None:
    """Print labelled lines on standard error."""
    sys.stdout.flush()  # results first, where both streams go to one place
    width = max(map(len, facts)) + 2
    for label, text in [*facts.items(), *(("Note", note) for note in notes)]:
        lines = text.split("\n")
        if sys.stderr.isatty():
            room = max(shutil.get_terminal_size().columns - width, 40)
            lines = [part for line in lines for part in textwrap.wrap(line, room, break_on_hyphens=False)]
        print(f"{label + ':':<{width}}" + f"\n{'':<{width}}".join(lines), file=sys.stderr)
