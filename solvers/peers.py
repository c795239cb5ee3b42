"""Other people's solvers, each on one thread.

A peer takes an instance and returns a function of ``(time_limit, seed)``. Only that function is timed.
"""

import math
import pkgutil
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from fasrank import Answer, Tournament
from fasrank.benchmark.solvers import Peer

_MAX_TRIANGLE_ITEMS = 400  # 10 million rows
_FLOAT_GAP = 1e-6  # as for our own proofs


Run = Callable[[float, int], Answer]


def igraph_peer(method: str, tournament: Tournament, path: str | None) -> Run:
    import igraph

    tail, head, weight = tournament.arcs()
    if not tournament.is_sparse:  # without the weight that every order pays, igraph has no 2-cycles to break
        weight = weight - tournament.to_dense()[head, tail]
        tail, head, weight = tail[weight > 0], head[weight > 0], weight[weight > 0]
    graph = igraph.Graph(tournament.n, np.column_stack([tail, head]).tolist(), directed=True)
    weights = None if (weight == 1).all() else weight.tolist()

    def run(time_limit: float, seed: int) -> Answer:
        removed = graph.feedback_arc_set(weights, method=method)
        rest = graph.copy()
        rest.delete_edges(removed)
        return Answer(rest.topological_sorting(), optimal=method == "ip")

    return run


class _TriangleModel:
    """For i < j, x is 1 when j precedes i. Each triple i < j < k has the row 0 <= x_ij + x_jk - x_ik <= 1."""

    def __init__(self, tournament: Tournament) -> None:
        self.n = n = tournament.n
        if n > _MAX_TRIANGLE_ITEMS:
            raise MemoryError(f"the triangle model of {n} items has {math.comb(n, 3):,} rows")
        weights, self.pairs = tournament.to_dense(), np.triu_indices(n, 1)
        self.cost, self.offset = (weights - weights.T)[self.pairs], weights.T[self.pairs].sum().item()
        column = np.zeros((n, n), np.int32)
        column[self.pairs] = np.arange(len(self.cost))
        below = ~np.tri(n, dtype=bool)
        i, j, k = np.nonzero(below[:, :, None] & below)
        self.rows = np.column_stack([column[i, j], column[j, k], column[i, k]])

    def order(self, x: Sequence[float]) -> np.ndarray:
        (i, j), swapped = self.pairs, np.asarray(x) > 0.5
        return np.bincount(np.where(swapped, i, j), minlength=self.n).argsort()


def highs_peer(tournament: Tournament, path: str | None) -> Run:
    import highspy

    def run(time_limit: float, seed: int) -> Answer:
        model, highs = _TriangleModel(tournament), highspy.Highs()
        n, m, gap = len(model.cost), len(model.rows), 0.0 if tournament.is_integer else _FLOAT_GAP
        options = {"output_flag": False, "threads": 1, "random_seed": seed, "mip_rel_gap": gap, "mip_abs_gap": 0.0}
        for name, value in {**options, "time_limit": time_limit}.items():
            highs.setOptionValue(name, value)
        highs.addVars(n, np.zeros(n), np.ones(n))
        highs.changeColsCost(n, np.arange(n), model.cost.astype(float))
        highs.changeColsIntegrality(n, np.arange(n), np.ones(n, np.uint8))
        highs.changeObjectiveOffset(model.offset)
        highs.addRows(m, np.zeros(m), np.ones(m), 3 * m, 3 * np.arange(m), model.rows.ravel(), np.tile([1.0, 1, -1], m))
        highs.run()
        solution = highs.getSolution()
        return Answer(
            model.order(solution.col_value) if solution.value_valid else None,
            max(highs.getInfo().mip_dual_bound, 0),
            highs.getModelStatus() == highspy.HighsModelStatus.kOptimal,
        )

    return run


def ortools_peer(tournament: Tournament, path: str | None) -> Run:
    from ortools.sat.python import cp_model

    def run(time_limit: float, seed: int) -> Answer:
        triangles, model, solver = _TriangleModel(tournament), cp_model.CpModel(), cp_model.CpSolver()
        x = [model.new_bool_var("") for _ in triangles.cost]
        for ij, jk, ik in triangles.rows.tolist():
            model.add_linear_constraint(x[ij] + x[jk] - x[ik], 0, 1)
        model.minimize(cp_model.LinearExpr.weighted_sum(x, triangles.cost.tolist()) + triangles.offset)
        solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
        solver.parameters.linearization_level = 2  # one worker would otherwise leave the rows out of its LP
        solver.parameters.max_time_in_seconds, solver.parameters.absolute_gap_limit = time_limit, 0
        solver.parameters.relative_gap_limit = 0 if tournament.is_integer else _FLOAT_GAP
        status = solver.solve(model)
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return Answer(None)
        order = triangles.order([solver.value(variable) for variable in x])
        return Answer(order, max(solver.best_objective_bound, 0), status == cp_model.OPTIMAL)

    return run


def corankco_peer(algorithm: str, tournament: Tournament, path: str | None) -> Run:
    """corankco works on the ballots themselves, so it takes only PrefLib files, as they are."""
    import corankco

    if path is None or Path(path).suffix not in (".soc", ".soi", ".toc", ".toi"):
        raise ValueError("corankco needs the ballots of a PrefLib file")
    ballots = []
    for count, places in re.findall(r"^(\d+):(.*)", Path(path).read_text(encoding="utf-8"), re.MULTILINE):
        ties = [re.findall(r"\d+", tie) for tie in re.findall(r"\{.*?\}|\d+", places)]
        ballots += [[{int(item) - 1 for item in tie} for tie in ties]] * int(count)
    dataset = corankco.Dataset.from_raw_list(ballots)
    solver = pkgutil.resolve_name(f"corankco.algorithms.{algorithm}")()
    # Only a reversed pair costs anything; a tie in the consensus is never cheaper than either way of breaking it.
    scheme = corankco.ScoringScheme([[0.0, 1.0, 0.0, 0.0, 0.0, 0.0], [1.0, 1.0, 0.0, 0.0, 0.0, 0.0]])

    def run(time_limit: float, seed: int) -> Answer:
        consensus = solver.compute_consensus_rankings(dataset, scheme, True)
        order = [item.value for tie in consensus.consensus_rankings[0] for item in tie]
        return Answer(order + sorted(set(range(tournament.n)) - set(order)), optimal=consensus.necessarily_optimal)

    return run


PEERS = {
    "igraph": Peer(partial(igraph_peer, "ip"), exact=True),
    "highs": Peer(highs_peer, exact=True, keeps_its_limit=True),
    "ortools": Peer(ortools_peer, exact=True, keeps_its_limit=True),
    # Its default exact method needs CPLEX.
    "corankco": Peer(partial(corankco_peer, "exact.exactalgorithmpulp:ExactAlgorithmPulp"), exact=True),
    "eades": Peer(partial(igraph_peer, "eades")),
    "bioconsert": Peer(partial(corankco_peer, "bioconsert:BioConsert")),
}
