"""What a search keeps so that a certificate can be written, and how its lists of numbers are packed."""

import base64
import zlib
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

import numpy as np

from fasrank.ordering.problem.component import Component, Sparse

_PLAIN = 40  # a list with no more numbers is shorter and quicker as it is

ProofStep = dict[str, Any]


class Argument(Protocol):
    """The reasons why no order of a graph costs less than some bound."""

    def statement(self) -> ProofStep:
        """Return the fields of a step "part" that give the graph's arcs, the bound and the tree."""

    def steps(self) -> Iterator[ProofStep]:
        """Yield the rows and leaves that prove it."""


class Part(NamedTuple):
    """Node k of the argument stands for the next ``sizes[k]`` of ``members``, and a weight of 1 for ``multiple``."""

    argument: Argument
    members: np.ndarray
    sizes: np.ndarray
    multiple: int = 1

    @classmethod
    def on(cls, argument: Argument, members: np.ndarray) -> "Part":
        """Return a part whose node k is ``members[k]``."""
        return cls(argument, members, np.ones(len(members), np.int64))


class Proof(NamedTuple):
    """A component's bound and its reasons. A detour moves weight from a -> via -> b to a -> b.

    Each array of ``detours`` has the rows a, via, b and amount.
    """

    bound: int
    parts: Sequence[Part]
    detours: Sequence[np.ndarray] = ()


class Witness(NamedTuple):
    """The proof of one or more components, with the items that its nodes stand for and the real weight of its unit."""

    proof: Proof
    items: np.ndarray
    unit: Fraction


class _Table(NamedTuple):
    """The `Argument` that leaves a small component to the checker's own table of subsets."""

    graph: Sparse
    bound: int

    def statement(self) -> ProofStep:
        return unsplit_statement(self.graph, self.bound)

    def steps(self) -> Iterator[ProofStep]:
        yield {"rule": "table"}


def proof_by_table(component: Component, bound: int) -> Proof:
    return Proof(bound, [Part.on(_Table(component.to_sparse(), bound), np.arange(component.n))])


def unsplit_statement(graph: Sparse, bound: int) -> ProofStep:
    arcs = {"tail": packed(graph.tail), "head": packed(graph.head), "weight": packed(graph.weight)}
    return {**arcs, "bound": bound, "split": [], "on": []}


def packed(values: Any) -> list[int] | str:
    """Return whole numbers, none below 0, as a certificate holds them: a long list is compressed byte by byte."""
    values = np.ascontiguousarray(values, "<i8")
    if len(values) <= _PLAIN:
        return values.tolist()
    width = max(-(-int(values.max()).bit_length() // 8), 1)
    stream = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)  # repeats are rare, and to seek them is slow
    planes = values.view(np.uint8).reshape(-1, 8).T[:width]
    data = b"".join(stream.compress(plane.tobytes()) + stream.flush(zlib.Z_BLOCK) for plane in planes) + stream.flush()
    return f"{width}:{base64.b64encode(data).decode()}"


def packed_lists(name: str, sizes: Any, values: Any) -> ProofStep:
    return {name: packed(values), f"{name}_sizes": packed(sizes)}
