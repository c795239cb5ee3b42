"""CPU seconds and peak memory of the solver's readers, writers and answers, at a usual size and at ten times that.

python benchmarks/graph_features.py [FEATURE ...]

Each figure comes from a process of its own. A call from Python is timed after one at the usual size, so without
imports; the command's time is the whole process. The peers are pandas, NetworkX, igraph, evalica and preflibtools.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import fasrank
from fasrank.io.writing import write_instance

FASRANK = str(Path(sys.executable).with_name("fasrank"))
MATCH_COLUMNS = {"items": ("home", "away"), "scores": ("hg", "ag")}


def matches(n: int, teams: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    strength, (home, away) = rng.normal(0, 0.5, teams), rng.integers(0, teams, (2, n))
    home, away = home[home != away], away[home != away]
    lead, names = strength[home] - strength[away], np.array([f"team {k}" for k in range(teams)])
    goals = {"hg": rng.poisson(np.exp(lead)), "ag": rng.poisson(np.exp(-lead))}
    return pd.DataFrame({"home": names[home], "away": names[away], **goals})


def dependencies(m: int, backward: float = 0.002) -> fasrank.Tournament:
    """Return m imports among m / 8 modules. Most go to a lower module, and often to one of the lowest."""
    rng, n = np.random.default_rng(0), m // 8
    tail = rng.integers(1, n, m)
    head = (tail * rng.random(m) ** 2).astype(int)
    turned = rng.random(m) < backward
    arcs = np.where(turned, head, tail), np.where(turned, tail, head)
    return fasrank.Tournament.from_arcs(n, *arcs, rng.integers(1, 5, m), [f"pkg.mod{k}" for k in range(n)])


def make_log(n: int, path: Path) -> None:
    matches(n, 200).to_csv(path, index=False)


def make_season(teams: int, path: Path) -> None:
    matches(4 * teams, teams).to_csv(path, index=False)


def make_scores(n: int, path: Path) -> None:
    rng = np.random.default_rng(0)
    scores = (rng.normal(size=(n, 1)) + rng.normal(size=(n, 40))).round(3)
    scores[rng.random(scores.shape) < 0.2] = np.nan
    pd.DataFrame(scores).add_prefix("task ").add_prefix("model ", axis=0).to_csv(path, index_label="model")


def make_ballots(n: int, path: Path, candidates: int = 12) -> None:
    rng = np.random.default_rng(0)
    orders = (np.arange(candidates) + rng.normal(0, 6, (n, candidates))).argsort() + 1
    lines = ["# DATA TYPE: soc", f"# NUMBER ALTERNATIVES: {candidates}", f"# NUMBER VOTERS: {n}"]
    lines += [f"# ALTERNATIVE NAME {k}: candidate {k}" for k in range(1, candidates + 1)]
    path.write_text("\n".join([*lines, *("1: " + ",".join(map(str, order)) for order in orders.tolist()), ""]))


def make_crossings(m: int, path: Path) -> None:
    rng, n = np.random.default_rng(0), m // 3
    item = rng.integers(0, n, m)
    edges = pd.DataFrame({"top": (item + rng.integers(0, 8, m)).clip(max=n - 1) + 1, "item": n + 1 + item})
    path.write_text(f"p ocr {n} {n} {m}\n" + edges.to_csv(sep=" ", header=False, index=False))


def make_graph(m: int, path: Path) -> None:
    """Write the graph, a fiftieth of its arcs to protect, and its ranking from before a fiftieth of the items came."""
    graph = dependencies(m)
    write_instance(graph, path)
    arcs = [(graph.labels[u], graph.labels[v]) for u, v, _ in zip(*graph.arcs(), strict=True) if u > v]
    pd.DataFrame(arcs[::50], columns=["before", "after"]).to_csv(path.with_name("before.csv"), index=False)
    ranking = fasrank.solve(graph, "local_search").to_frame()
    ranking[ranking["rank"] % 50 > 0].to_csv(path.with_name("initial.csv"), index=False)


def make_matrix(n: int, path: Path) -> None:
    np.save(path, np.random.default_rng(0).integers(0, 100, (n, n)))


def read_matches(path: Path) -> fasrank.Tournament:
    return fasrank.read_instance(path, **MATCH_COLUMNS)


def evalica_matches(path: Path) -> Any:
    import evalica

    games = pd.read_csv(path)
    sides = np.array([evalica.Winner.Y, evalica.Winner.Draw, evalica.Winner.X], dtype=object)
    return evalica.bradley_terry(games["home"], games["away"], sides[np.sign(games["hg"] - games["ag"]) + 1].tolist())


def numpy_scores(path: Path) -> Any:
    return sum(column[:, None] > column for column in pd.read_csv(path, index_col=0).to_numpy().T)


def preflib_ballots(path: Path) -> Any:
    from preflibtools.instances import OrdinalInstance
    from preflibtools.properties import pairwise_scores

    return pairwise_scores(OrdinalInstance(str(path)))


def graphviz_dot(path: Path) -> Any:
    import networkx

    return networkx.nx_agraph.read_dot(path)


def igraph_graphml(path: Path) -> Any:
    import igraph

    return igraph.Graph.Read_GraphML(str(path))


def igraph_cuts(path: Path, method: str = "ip") -> Any:
    import igraph

    graph = igraph.Graph.DataFrame(pd.read_csv(path), use_vids=False)
    return graph.feedback_arc_set("weight", method)


def solve_file(path: Path, backend: str = "auto", **guides: Any) -> fasrank.Solution:
    return fasrank.solve(fasrank.read_instance(path), backend, n_jobs=1, **guides)


def solve_before(path: Path) -> Any:
    return solve_file(path, before=pd.read_csv(path.with_name("before.csv")).to_numpy().tolist())


def solve_initial(path: Path) -> Any:
    return solve_file(path, initial_order=pd.read_csv(path.with_name("initial.csv"))["item"].tolist())


class Feature(NamedTuple):
    """`make` writes a file of `size` `units`, which `ours` and `peer` are given, and which is FILE in the `command`."""

    file: str
    make: Callable[[int, Path], None]
    size: int
    units: str
    ours: Callable[[Path], Any]
    command: str = ""
    peer: Callable[[Path], Any] | None = None


_MATCHES = "FILE --items home,away --scores hg,ag"
_READ = fasrank.read_instance
FEATURES = {
    "matches": Feature("a.csv", make_log, 100_000, "rows", read_matches, f"convert {_MATCHES} b.npy", evalica_matches),
    "scores": Feature(
        "a.csv",
        make_scores,
        300,
        "items",
        lambda path: _READ(path, "scores"),
        "convert FILE b.npy --format scores",
        numpy_scores,
    ),
    "ballots": Feature("a.soc", make_ballots, 20_000, "ballots", _READ, "convert FILE b.npy", preflib_ballots),
    "dot": Feature("a.dot", make_graph, 5000, "arcs", _READ, "convert FILE b.npz", graphviz_dot),
    "graphml": Feature("a.graphml", make_graph, 5000, "arcs", _READ, "convert FILE b.npz", igraph_graphml),
    "crossings": Feature(
        "a.gr",
        make_crossings,
        100_000,
        "edges",
        _READ,
        "solve FILE",
        lambda path: pd.read_csv(path, sep=" ", skiprows=1, header=None),
    ),
    "lp": Feature(
        "a.npy",
        lambda rows, path: make_matrix(round((3 * rows) ** (1 / 3)) + 1, path),
        30_000,
        "rows",
        lambda path: write_instance(_READ(path), path.with_name("b.lp")),
        "convert FILE b.mps",
    ),
    "solve": Feature("a.csv", make_graph, 5000, "arcs", solve_file, "solve FILE", igraph_cuts),
    "before": Feature("a.csv", make_graph, 5000, "arcs", solve_before, "solve FILE --before before.csv"),
    "initial": Feature("a.csv", make_graph, 5000, "arcs", solve_initial, "solve FILE --initial initial.csv"),
    "cuts": Feature(
        "a.csv",
        make_graph,
        50_000,
        "arcs",
        lambda path: solve_file(path, "greedy", options={"minimal": True}).feedback_arcs,
        "solve FILE --backend greedy --cuts cuts.csv --acyclic kept.csv",
        lambda path: igraph_cuts(path, "eades"),
    ),
    "orders": Feature(
        "a.csv", make_season, 30, "teams", lambda path: list(islice(fasrank.optimal_orders(read_matches(path)), 1000))
    ),
    "ranges": Feature(
        "a.csv",
        make_season,
        30,
        "teams",
        lambda path: fasrank.rank_ranges(read_matches(path)),
        f"solve {_MATCHES} --ranges",
    ),
    "region_growing": Feature(
        "a.csv",
        make_graph,
        5000,
        "arcs",
        lambda path: solve_file(path, "region_growing"),
        "solve FILE --backend region_growing",
    ),
}


def make(name: str, size: int, path: Path) -> None:
    path.parent.mkdir()
    FEATURES[name].make(size, path)


def time_call(name: str, side: str, usual: Path, path: Path) -> str:
    call = getattr(FEATURES[name], side)
    warnings.simplefilter("ignore")
    call(usual)
    began = time.process_time()
    call(path)
    return figures(time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)


def time_command(command: str, path: Path) -> str:
    words = [FASRANK, *command.replace("FILE", path.name).split()]
    process = subprocess.Popen(words, cwd=path.parent, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    return figures(usage.ru_utime + usage.ru_stime, usage.ru_maxrss) if status == 0 else "failed"


def figures(seconds: float, kilobytes: int) -> str:
    return f"{seconds:.3f} s {kilobytes / 1e6:.2f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=", ".join(FEATURES))
    print(f"{'':34}{'Python':>20}{'command':>20}{'peer':>20}")
    fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    for name in parser.parse_args().features or FEATURES:
        feature = FEATURES[name]
        with tempfile.TemporaryDirectory() as folder:
            sizes = [feature.size, 10 * feature.size]
            paths = [Path(folder, str(size), feature.file) for size in sizes]
            for size, path in zip(sizes, paths, strict=True):
                fresh.submit(make, name, size, path).result()
            for size, path in zip(sizes, paths, strict=True):
                ours = fresh.submit(time_call, name, "ours", paths[0], path).result()
                command = time_command(feature.command, path) if feature.command else ""
                peer = fresh.submit(time_call, name, "peer", paths[0], path).result() if feature.peer else ""
                print(f"{name:15}{size:>10,} {feature.units:8}{ours:>20}{command:>20}{peer:>20}", flush=True)


if __name__ == "__main__":
    main()
