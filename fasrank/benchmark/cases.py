"""What every solver of a comparison is given."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import fasrank
from fasrank.ordering.problem.checks import check_settings
from fasrank.ordering.problem.tournament import Tournament
from fasrank.system.digest import file_sha256
from fasrank.system.options import option

VARIANTS = ("original", "relabelled", "rescaled")
_LONGEST_LIMIT = 1e6
_AS_IS = ("omitted", "ignored")  # without it a file is read the same way, or is refused


class Case(NamedTuple):
    """``digest`` tells a changed file from the one that was solved; ``reading`` has `read_instance`'s other options."""

    file: str
    digest: str
    unweighted: bool
    variant: str
    seed: int
    time_limit: float
    reading: str = "{}"  # as JSON

    def identity(self) -> "Case":
        """Return what decides a run. Its folder does not, nor an option that only lets the file be read at all."""
        reading = {name: value for name, value in json.loads(self.reading).items() if (name, value) != _AS_IS}
        return self._replace(file=os.path.basename(self.file), reading=json.dumps(reading, sort_keys=True))

    def problem(self) -> "Case":
        """Return what the cases that have the same optimum share."""
        rescaled = self.variant == "rescaled"
        return self.identity()._replace(variant=self.variant * rescaled, seed=self.seed * rescaled, time_limit=0.0)


def make_cases(
    files: Iterable[str],
    unweighted: bool,
    reading: Mapping[str, Any],
    variants: Sequence[str],
    seeds: Sequence[int],
    time_limits: Sequence[float],
) -> list[Case]:
    """Return a case for each file and each combination of the settings."""
    if unknown := [variant for variant in variants if variant not in VARIANTS]:
        raise ValueError(f"{option('variants')} takes {', '.join(VARIANTS)}, not {unknown[0]!r}.")
    if not all(0 < limit < _LONGEST_LIMIT for limit in time_limits):
        raise ValueError("Each time limit must be more than 0 and less than a million seconds.")
    for seed in seeds:
        check_settings(None, seed)
    given = json.dumps({name: value for name, value in reading.items() if value is not None})
    settings, cases = list(dict.fromkeys(product(variants, seeds, time_limits))), []
    for file in files:
        if os.path.exists(file) and not os.path.isfile(file):
            raise ValueError(f"{file} is a pipe or a device, and each solver must read it anew. Save it as a file.")
        if (digest := file_sha256(file)) is None:
            raise ValueError(f"{file} does not exist or cannot be read.")
        cases += [Case(os.path.realpath(file), digest[:16], unweighted, *setting, given) for setting in settings]
    return cases


def load(case: Case) -> Tournament:
    """Read the instance. A fresh variant renumbers its items, and a rescaled one also has fractional weights."""
    tournament = fasrank.read_instance(case.file, unweighted=case.unweighted, **json.loads(case.reading))
    if case.variant == "original":
        return tournament
    rng = np.random.default_rng(case.seed)
    number = rng.permutation(tournament.n)
    factor = 10 ** rng.uniform(-2, 2) if case.variant == "rescaled" else 1
    if not tournament.is_sparse:
        return Tournament(tournament.to_dense()[np.ix_(number, number)] * factor)
    shuffle = rng.permutation(len(tournament.arcs()[0]))
    tail, head, weight = (column[shuffle] for column in tournament.arcs())
    return Tournament.from_arcs(tournament.n, number[tail], number[head], weight * factor)
