"""The progress line of one solve."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import copy_context

from fasrank.ordering.solution import Solution, Step, relative_gap
from fasrank.system.clock import now


@contextmanager
def progress_line(history: list[Step], began: float, wanted: bool) -> Iterator[None]:
    """Show the last step of ``history`` on standard error, as it grows."""
    if not wanted:
        yield
        return
    from rich.console import Console
    from rich.live import Live

    def line() -> str:
        _, cost, bound = history[-1]
        return f"{now() - began:6.1f} s   cost {cost:,.10g}   bound {bound:,.10g}   gap {relative_gap(cost, bound):.3%}"

    context = copy_context()  # holds the caller's clock, for the thread that draws
    with Live(
        console=Console(stderr=True),
        get_renderable=lambda: context.copy().run(line),
        redirect_stdout=False,
        redirect_stderr=False,
    ):
        yield


def shown(solution: Solution, began: float, wanted: bool) -> Solution:
    """Return a solution that needed no search, after its line of progress if that is wanted."""
    if wanted:
        with progress_line(solution.history, began, wanted):
            pass
    return solution
