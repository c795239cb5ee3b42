"""Region growing keeps its guarantee: for each ball, for any cover, and against the bound that it reports."""

import math

import networkx as nx
import numpy as np
import pytest

import fasrank
from fasrank.ordering.heuristics.regions import Region, best_ball, factor, region_order
from fasrank.ordering.problem.component import Sparse


def covered_graph(seed, n):
    """Return a strong graph, and lengths whose shortest cycle is 1. Long arcs are light, so few orders are cheap."""
    rng = np.random.default_rng(seed)
    tail, head = np.append(rng.integers(0, n, (2, 2 * n)), [np.arange(n), np.roll(np.arange(n), -1)], axis=1)
    arcs = {(u, v) for u, v in zip(tail, head, strict=True) if (u - v) % n > 1 and (u < v or v < u - n // 2)}
    tail, head = np.array(sorted({(u, v) for u, v in arcs if u < v or (v, u) not in arcs})).T
    length = np.where(tail < head, 10 ** rng.uniform(-6, 0, len(tail)), rng.uniform(0.1, 1, len(tail)))
    network = nx.DiGraph()
    network.add_weighted_edges_from(zip(tail, head, length, strict=True))
    distance = dict(nx.all_pairs_dijkstra_path_length(network))
    length /= min(distance[v].get(u, np.inf) + x for u, v, x in zip(tail, head, length, strict=True))
    weight = np.ceil(rng.uniform(1, 50, len(tail)) / length).astype(np.int64)
    return Sparse(n, tail.astype(np.int32), head.astype(np.int32), weight), length, network


def ratios(part, network, centre, outward, item_mass):
    """Yield the members and the ratio of the ball at each of many radii, straight from the definition."""
    tail, head = (part.tail, part.head) if outward else (part.head, part.tail)
    nx.set_edge_attributes(network, dict(zip(zip(part.tail, part.head, strict=True), part.length, strict=True)), "x")
    found = nx.single_source_dijkstra_path_length(network if outward else network.reverse(), centre, weight="x")
    distance = np.array([found[item] for item in part.items])
    half = (distance[tail] + part.length)[head == centre].min() / 2
    for radius in np.concatenate([np.linspace(0, half, 200), distance * (1 - 1e-9), distance]):
        if radius < half:
            inside = distance <= radius
            cut = inside[tail] & (~inside[head] | (head == centre))
            covered = np.where(cut, radius - distance[tail], part.length * inside[tail])
            mass = item_mass * inside.sum() + part.weight @ covered
            yield set(np.flatnonzero(inside)), part.weight[cut].sum() / (mass * math.log(part.mass(item_mass) / mass))


@pytest.mark.parametrize("seed", range(8))
def test_the_ball_has_the_least_ratio_and_that_is_within_the_bound(seed):
    graph, length, network = covered_graph(seed, n := 12 + 4 * seed)
    part, item_mass = Region(np.arange(n), graph.tail, graph.head, graph.weight, length), graph.weight @ length / n
    ball = best_ball(part, item_mass)
    balls = {way: list(ratios(part, network, ball.members[0], way, item_mass)) for way in (True, False)}
    least = min(ratio for _, ratio in balls[True] + balls[False])
    own = min(ratio for members, ratio in balls[ball.outward] if members == set(ball.members))
    assert ball.ratio <= least * (1 + 1e-9) and ball.ratio == pytest.approx(own, rel=0.02)
    assert ball.ratio <= 2 * math.log(math.log(2 * n, 1.5))


@pytest.mark.parametrize("seed", range(8))
def test_any_cover_is_rounded_within_the_factor_where_a_random_order_is_not(seed):
    graph, length, _ = covered_graph(seed, n := 20 + 10 * seed)
    shuffled = np.random.default_rng(seed).permutation(n)
    order = region_order(graph, length, shuffled, lambda: False)
    assert sorted(order) == list(range(n))
    assert graph.cost(order) <= factor(n) * (graph.weight @ length) < graph.cost(shuffled)


def test_a_whole_cover_loses_nothing():
    graph = covered_graph(0, 60)[0]
    backward = graph.tail > graph.head
    order = region_order(graph, backward + 1e-9, np.arange(60)[::-1], lambda: False)
    assert graph.cost(order) <= graph.weight[backward].sum()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_the_backend_is_within_the_factor_of_a_true_bound(seed):
    graph = covered_graph(seed, n := 15 + 25 * seed)[0]
    number = np.random.default_rng(seed).permutation(n)
    tournament = fasrank.Tournament.from_arcs(n, number[graph.tail], number[graph.head], graph.weight)
    solution = fasrank.solve(tournament, "region_growing")
    assert solution.lower_bound <= fasrank.solve(tournament, "ilp").cost <= solution.cost
    assert solution.cost <= factor(n) * solution.lower_bound < tournament.cost(range(n))  # a random order


def test_parts_that_are_left_at_the_limit_keep_the_fallback():
    graph, length, _ = covered_graph(0, 20)
    fallback = np.random.default_rng(0).permutation(20)
    assert np.array_equal(region_order(graph, length, fallback, lambda: True), fallback)
