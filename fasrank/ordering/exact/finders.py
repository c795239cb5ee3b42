"""Which finder of violated rows serves a component."""

import numpy as np

from fasrank.ordering.exact.cycles import Cycles
from fasrank.ordering.exact.relaxation import Relaxation
from fasrank.ordering.exact.triangles import Triangles
from fasrank.ordering.problem.component import Component, Dense

RowFinder = Triangles | Cycles


def row_finder(component: Component, order: np.ndarray, relaxation: Relaxation) -> RowFinder:
    """Return triangles for a matrix and cycles for a sparse graph, with items numbered by ``order``."""
    if isinstance(component, Dense):
        return Triangles(component, order, relaxation)
    return Cycles(component, order, relaxation)
