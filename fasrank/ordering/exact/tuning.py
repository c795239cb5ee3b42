"""The tuned numbers of the prover. None of them can make a bound wrong; they decide how soon it is reached."""

from dataclasses import dataclass
from typing import NamedTuple

from fasrank.ordering.exact.rounds import Pace


class Stall(NamedTuple):
    """When to stop tightening. The shares are of what the bound still lacks to close the gap."""

    rounds: int  # to look back over
    gain: float  # a bound that rose by no more than this share in those rounds has stalled,
    error: float  # if the point and the duals are within this share of complementary


@dataclass(frozen=True)
class ProverTuning:
    """Work is roughly in nanoseconds, but is counted, and so the same on every run."""

    rough: Pace = Pace(6, 0.01)  # at first, finding the right rows is what limits progress
    fine: Pace = Pace(24, 0.005, 20)  # with cuts, converging is; and idle rows are kept to make more cuts from
    root_stall: Stall = Stall(4, 0.05, 0.3)  # patient, since every node inherits the root's bound
    cut_stall: Stall = Stall(4, 0.05, 0.5)  # the tree goes on with the cuts, so their tail can be left
    patience: int = 60  # rounds after which even a point that has not settled can count as stalled

    rounding_rounds: int = 3  # between two roundings at the root: successive points give much the same order
    rounding_pause: int = 4  # and this many times a rounding's work, which keeps rounding to a fifth of the whole
    rounding_work_per_entry: int = 30  # what a rounding and its descent cost on a matrix
    rounding_work_per_arc: int = 200  # and on a sparse graph

    dives: int = 20  # the most pushes toward one of several tied orders; each costs a round and a rounding
    idle_dives: int = 5  # that find no better order end the pushes, unless the gap is under a typical arc
    narrowed: float = 0.7  # if they leave less than this share of the gap, tightening and diving start again
    dive_noise: float = 0.6  # parts the columns that stand at exactly 1/2
    at_rest: float = 0.1  # a push that moves no x by this much is the last

    cut_rounds: int = 2  # between two searches for cuts, in which the point moves off the last ones

    first_anneal: float = 20_000_000  # work: a shorter proof is over before a better order could help it
    anneal_share: float = 0.05  # of the work so far, spent each time that has doubled
    most_anneal: float = 300_000_000  # in one run, during which the tree's other threads wait
    fewest_anneal_sweeps: int = 30  # a shorter run seldom beats the rounded orders
    anneal_roundings: int = 3  # a run ends in descents, so it waits for the work of this many roundings

    overrun: float = 0.1  # seconds past its end that `advance` may plan to return, as rounds cannot be cut at once


@dataclass(frozen=True)
class TreeTuning:
    """A pause is a multiple of the work that the job itself took, which bounds the job's share of the whole."""

    ahead: int = 6  # batches planned before the first is taken in: enough to keep threads busy past a slow one
    fewest_running: int = 2  # while few nodes are open: each batch should learn from the last, and fill its lanes
    stages: tuple[int, ...] = (4, 8, 12)  # with fewer steps the nodes' bounds lag, and the tree grows
    violation: float = 0.02  # five times as much makes a third more nodes, and less gains nothing

    level_trials: float = 1.5  # a good choice saves more, the larger the tree below it
    few_nodes: int = 4  # with fewer open, there are lanes to spare for trials
    rise_fade: float = 0.02  # the weight of the latest child in the usual rise
    whole: float = 0.01  # an x this near to 0 or 1 is not worth a branch

    memory: int = 1500  # nodes for which an unused row is still checked, which is far cheaper than finding it again
    missed_share: float = 0.05  # of a node's rows: a search for cycles that finds so many new ones pauses for 2,
    longest_pause: int = 20  # and one that finds fewer for longer, up to this
    pool_work: int = 200_000  # what adding to the pool costs
    rounding_pause: int = 8  # rounded points, not annealing, give the best orders of sparse graphs
    cut_pause: int = 7  # more cuts make the tree smaller, but not by as much as they cost
    most_entries: int = 10_000_000  # in the pool, which never shrinks; after that it takes no more cuts
