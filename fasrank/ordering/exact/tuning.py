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
    fine: Pace = Pace(16, 0.001)  # with cuts and in the tree, converging is
    root_stall: Stall = Stall(4, 0.05, 0.3)  # patient, since every node inherits the root's bound
    node_stall: Stall = Stall(1, 0.3, 0.5)  # a slow node is cheaper to split than to finish
    patience: int = 60  # rounds after which even a point that has not settled can count as stalled

    rounding_rounds: int = 3  # between two roundings at the root: successive points give much the same order
    rounding_pause: int = 4  # and this many times a rounding's work, which keeps rounding to a fifth of the whole
    rounding_work_per_entry: int = 30  # what a rounding and its descent cost on a matrix
    rounding_work_per_arc: int = 200  # and on a sparse graph

    dives: int = 20  # the most pushes toward one of several tied orders; each costs a round and a rounding
    dive_noise: float = 0.6  # parts the columns that stand at exactly 1/2
    at_rest: float = 0.1  # a push that moves no x by this much is the last

    cut_rounds: int = 20  # at most: cuts are long rows, which slow every later sweep
    cut_gain: float = 0.02  # of what the bound lacks: once cuts gain less, branching does better
    trial_columns: int = 20  # the best candidates, which are tried out if they have no pseudo-cost yet
    trial_rounds: int = 5  # enough to rank the columns, though not to converge

    first_anneal: float = 20_000_000  # work: a shorter proof is over before a better order could help it
    anneal_share: float = 0.1  # of the work so far, spent each time that has doubled
    fewest_anneal_sweeps: int = 30  # a shorter run seldom beats the rounded orders
    anneal_roundings: int = 3  # a run ends in descents, so it waits for the work of this many roundings

    overrun: float = 0.1  # seconds past its end that `advance` may plan to return, as rounds cannot be cut at once
