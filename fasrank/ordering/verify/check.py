"""Follow a certificate's steps, and compare its claims with what they prove."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from decimal import Context
from fractions import Fraction
from typing import Any

import numpy as np

from fasrank.ordering.verify.branching import PartProof
from fasrank.ordering.verify.fields import are_distinct, fraction, numbers, require
from fasrank.ordering.verify.tally import Tally, Verdict
from fasrank.ordering.verify.version_1 import verdict_on_cycles
from fasrank.ordering.verify.weights import Weights

FORMAT, VERSION = "fasrank-certificate", 2
_SHOWN_DIGITS = 40  # in a message: enough to tell apart two sums of doubles
_RULES = {
    "cycles": PartProof.add_cycles,
    "cuts": PartProof.add_cuts,
    "leaf": PartProof.close_leaf,
    "table": PartProof.close_all,
}


def verify(labels: Sequence[Hashable], weights: Weights, certificate: Any) -> tuple[Verdict, np.ndarray]:
    """Return the verdict and the order in the instance's numbers, or raise `BadCertificate`.

    The certificate's steps may be an iterator.
    """
    require(isinstance(certificate, dict) and certificate.get("format") == FORMAT, "it is not a fasrank certificate")
    version = certificate.get("version")
    require(type(version) is int and 0 < version < 2**63, "it has no version number")
    require(version <= VERSION, f"it has version {version}, and this release reads 1 and 2; upgrade fasrank")
    index, n = _matched(certificate.get("items"), labels), len(labels)
    order = index[numbers(certificate, "order", n)]
    require(len(order) == n and are_distinct(order), "its order does not list each item once")
    claims = {name: fraction(certificate, name) for name in ("cost", "lower_bound")}
    if version == 1:
        verdict = verdict_on_cycles(weights, index, order, certificate)
    else:
        first = index[numbers(certificate, "first", n)]
        second = index[numbers(certificate, "second", n, len(first))]
        tally, steps = Tally(weights, index, (first, second)), certificate.get("steps")
        require(isinstance(steps, list | Iterator), "it has no list of steps")
        _follow(steps, tally)
        verdict = tally.verdict(order)
        verdict.before = tuple((labels[a], labels[b]) for a, b in zip(first.tolist(), second.tolist(), strict=True))
    for name, claim in claims.items():
        found = getattr(verdict, name)
        require(claim == found, f"it claims the {name} {_shown(claim)}, but on this instance that is {_shown(found)}")
    return verdict, order


def _shown(value: Fraction) -> str:
    return str(Context(prec=_SHOWN_DIGITS).divide(value.numerator, value.denominator))


def _matched(names: Any, labels: Sequence[Hashable]) -> np.ndarray:
    """Return the instance's number for each name, so that it may list its items in another order."""
    own, n = [str(label) for label in labels], len(labels)
    index = np.arange(n)
    if names != own:
        are_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
        require(are_names and sorted(names) == sorted(own), f"its items are not this instance's {n:,}")
        index[sorted(range(n), key=names.__getitem__)] = sorted(range(n), key=own.__getitem__)
    return index


def _follow(steps: Iterable[Any], tally: Tally) -> None:
    part: Any = None  # the `PartProof` of the part that is being proved
    for step in steps:
        rule = step.get("rule") if isinstance(step, dict) else None
        require(rule in ("component", "part", *_RULES), "a step names no rule")
        if rule in _RULES:
            require(part is not None, "a step stands outside any part")
            _RULES[rule](part, step)
            continue
        if part is not None:
            part.finish()
        if rule == "component":
            part = None
            tally.add_component(step)
        else:
            part = PartProof(step, *tally.add_part(step))
    if part is not None:
        part.finish()
