"""Run each solver on each case, and go on after a kill from where the last run stopped."""

import logging
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress

from fasrank.benchmark.cases import Case, load
from fasrank.benchmark.results import VERSION, is_claim, key_of
from fasrank.benchmark.solvers import Entrant, Peer, solver_named
from fasrank.benchmark.timing import TimedSolver
from fasrank.io.row_files import Row
from fasrank.ordering.solution import contradicts
from fasrank.system.progress import Show

logger = logging.getLogger("fasrank")

_SHORTEST_RACE = 0.25  # seconds; stopping a rival sooner saves less than restarting it costs


class Benchmark:
    """Solvers, cases and the rows so far.

    With no ``names``, the solvers are those of the ``earlier`` rows; with no ``cases``, all of these are reported.
    Solvers named in ``rerun`` are run again though they have rows.

    Attributes
    ----------
    known : dict
        Every row, whether or not it was asked for. Any of their orders may be the best, or refute a claim.
    exact : set of str
        The rivals that set out to prove their orders, or have claimed to.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        names: Sequence[str],
        peers: Mapping[str, Peer],
        earlier: Sequence[Row] = (),
        rerun: Sequence[str] = (),
    ) -> None:
        self.cases, self._rerun = cases, rerun
        self.known = {key_of(row): row for row in earlier}
        recorded = [name for _, name in self.known]
        self.names = list(dict.fromkeys([*(names or recorded), *rerun]))
        self._solvers: list[Entrant] = []
        # A name in a file is never loaded or run unless the user gives it too.
        for name in dict.fromkeys([*names, *rerun]) if cases else ():
            try:
                self._solvers.append(solver_named(name, peers))
            except ValueError as error:
                if name in rerun or name not in recorded:
                    raise
                logger.warning("Only the earlier rows of %s are shown. %s", name, error)
        self.exact = {name for name, peer in peers.items() if peer.exact}
        self.exact |= {solver.name for solver in self._solvers if solver.peer and solver.peer.exact}
        for row in self.known.values():
            self._note_proof(row)

    def run(self, race: bool = False, show: Show | None = None) -> Generator[Row, None, None]:
        """Yield each new row, and ``show`` how many runs are done.

        With ``race``, an exact rival is stopped once it is slower than the fastest so far. The last winner goes first.
        """
        winner = None
        with ExitStack() as stack:
            timed = [stack.enter_context(closing(TimedSolver(solver))) for solver in self._solvers]
            for k, case in enumerate(self.cases):
                rows = {solver.name: row for solver in self._solvers if (row := self._finished(case, solver))}
                for turn, each in enumerate(sorted(timed, key=lambda each: each.solver.name != winner)):
                    name, limit = each.solver.name, case.time_limit
                    if race and name in self.exact:
                        limit = min(limit, max(self._fastest_rival(rows, limit)[0], _SHORTEST_RACE))
                    if name not in rows or (rows[name]["status"] == "outraced" and rows[name]["limit"] < limit):
                        if show:
                            show("Comparing", k * len(timed) + turn, len(self.cases) * len(timed))
                        rows[name] = self._measure(each, case, limit)
                        yield rows[name]
                winner = self._fastest_rival(rows, case.time_limit)[1] or winner

    def rows(self) -> list[Row]:
        """Return the rows that were asked for, case by case."""
        if not self.cases:
            return [row for row in self.known.values() if row["solver"] in self.names]
        rows = []
        for case in self.cases:
            found = [self.known[key] for name in self.names if (key := (case.identity(), name)) in self.known]
            total = {}
            if any(row.get("cost") is not None and "total_weight" not in row for row in found):  # as from 0.1.0
                with suppress(ValueError):
                    total = {"total_weight": load(case).total_weight}
            rows += [row | case._asdict() | total for row in found]
        return rows

    def _finished(self, case: Case, solver: Entrant) -> Row | None:
        row = self.known.get((case.identity(), solver.name))
        if row is None or row["status"] == "error" or solver.name in self._rerun:
            return None
        return row if row.get("solver_sha256", solver.sha256) == solver.sha256 else None

    def _measure(self, timed: TimedSolver, case: Case, limit: float) -> Row:
        row: Row = {"comparison": VERSION, **case._asdict(), "solver": timed.solver.name, "limit": limit}
        row |= timed.measure(case, limit)
        if row["status"] == "timeout" and limit < case.time_limit:
            row["status"] = "outraced"
        if timed.solver.sha256:
            row["solver_sha256"] = timed.solver.sha256
        self.known[key_of(row)] = row
        self._note_proof(row)
        return row

    def _note_proof(self, row: Row) -> None:
        if row["status"] == "optimal" and is_claim(row):
            self.exact.add(row["solver"])

    def _fastest_rival(self, rows: Mapping[str, Row], time_limit: float) -> tuple[float, str | None]:
        """Return the seconds and the name of the quickest rival whose proof stands."""
        costs = [row["cost"] for row in rows.values() if row.get("cost") is not None]
        proofs = [
            (row["seconds"], name)
            for name, row in rows.items()
            if name in self.exact and row["status"] == "optimal"
            if not (row.get("refuted") or contradicts(min(costs), row["cost"]))
        ]
        return min(proofs, default=(time_limit, None))
