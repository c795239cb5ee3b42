# The public names. Editors and type checkers read this file, and so does `__init__.py`, to load each on first use.

from . import comparison as comparison
from . import losses as losses
from . import metrics as metrics
from . import pairs as pairs
from . import plot as plot
from . import simulate as simulate
from .batch import solve_many as solve_many
from .io.instances import read_instance as read_instance
from .metrics import concordance as concordance
from .ordering.certificate import check_certificate as check_certificate
from .ordering.certificate import make_certificate as make_certificate
from .ordering.optima.orders import optimal_orders as optimal_orders
from .ordering.optima.ranges import rank_ranges as rank_ranges
from .ordering.problem.constraints import Infeasible as Infeasible
from .ordering.problem.tournament import Tournament as Tournament
from .ordering.rivals.answers import Answer as Answer
from .ordering.rivals.executable import Executable as Executable
from .ordering.solution import Interrupted as Interrupted
from .ordering.solution import Solution as Solution
from .ordering.solve import solve as solve
from .ranker.estimator import PairwiseRanker as PairwiseRanker
from .ranker.ranking import Ranking as Ranking
from .saving import load as load
from .survival.outcome import outcome as outcome

__version__: str
