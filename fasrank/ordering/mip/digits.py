"""Let a solver prove a cost that is too long for its arithmetic, a few digits at a time.

Write each weight as ``high * 2**dropped + low``. Once the solver has proved ``high @ x >= least``, every order costs
``least * 2**dropped`` and then ``2**dropped * s + low @ x``, with a new variable ``s >= high @ x - least``. For a good
order that rest is far shorter than the cost, and it is the next objective.
"""

from typing import NamedTuple

import numpy as np

from fasrank.ordering.mip.program import Program

_LEAST_GAIN = 4  # bits by which a stage shortens the rest, however many arcs point backward


class Precision(NamedTuple):
    """The longest costs, in bits, that a solver is trusted with."""

    exact: int  # to prove to the last unit
    close: int  # to prove to the tolerance for fractional weights
    in_row: int  # as the coefficients of a row, where a variable that is nearly whole must not shift the sum


class Stage(NamedTuple):
    """``least`` bounds the objective whose weights are capped at ``cap`` and then lose ``dropped`` bits."""

    cap: int
    dropped: int
    least: int = 0


class Digits:
    """The stages that one component's solver has proved so far.

    If ``approximate``, it first gets all the digits that it can take, which usually suffice for the tolerance.

    Attributes
    ----------
    proved : int
        The part of the cost that those stages account for.
    """

    def __init__(self, precision: Precision, approximate: bool) -> None:
        self._precision, self._approximate = precision, approximate
        self._stages: list[Stage] = []
        self.proved = 0

    def next_program(self, program: Program, x: np.ndarray, cost: int) -> tuple[Program, np.ndarray, Stage]:
        """Restate a program, given the best order's ``x`` and ``cost``. Return it with that solution and its stage."""
        rest = cost
        for stage in self._stages:
            high, low = np.divmod(np.minimum(program.weight, stage.cap), 1 << stage.dropped)
            rest -= stage.least << stage.dropped
            upper = np.append(program.upper, rest >> stage.dropped)  # more would cost more than that order
            program = program._replace(weight=np.append(low, 1 << stage.dropped), upper=upper)
            program = program.with_row(np.append(-high, 1), -stage.least)
            x = np.append(x, int(high @ x) - stage.least)
        stage = Stage(rest + 1, max(rest.bit_length() - self._bits(rest, int(np.count_nonzero(x))), 0))
        return program._replace(weight=np.minimum(program.weight, stage.cap) >> stage.dropped), x, stage

    def go_deeper(self, stage: Stage, cost: int) -> bool:
        """Take in a stage that was solved to the end and has not proved ``cost``. Say whether another can help."""
        if self._approximate:
            self._approximate = False
            return True
        rest = cost - self.proved
        self._stages.append(stage)
        self.proved += stage.least << stage.dropped
        return 2 * (cost - self.proved) <= rest

    def _bits(self, rest: int, n_terms: int) -> int:
        if self._approximate:
            return self._precision.close
        if rest.bit_length() <= self._precision.exact:
            return self._precision.exact
        return max(self._precision.in_row, n_terms.bit_length() + _LEAST_GAIN)
