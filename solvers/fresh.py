"""Write newly drawn instances of the kinds that the exact benchmarks use, one folder for each kind.

python -m solvers.fresh FOLDER
"""

import sys
from pathlib import Path

import numpy as np

SEEDS = range(5)


def uniform(rng: np.random.Generator) -> np.ndarray:
    """Like LOLIB's RandB at its hardest: both directions of each pair are uniform."""
    return rng.integers(0, 101, (40, 40))


def voters(rng: np.random.Generator) -> np.ndarray:
    """Like RandA2: how often each item precedes each other in five random orders."""
    places = np.array([rng.permutation(100) for _ in range(5)])
    return (places[:, :, None] < places[:, None, :]).sum(axis=0)


def noisy_order(rng: np.random.Generator) -> np.ndarray:
    """Like MB: weights up to 99 along a hidden order, and up to 39 against it."""
    place = rng.permutation(150)
    return rng.integers(0, np.where(place[:, None] < place, 100, 40))


def flows(rng: np.random.Generator) -> np.ndarray:
    """Like the input-output tables of IO: heavy-tailed flows between sectors of very different sizes."""
    supply, demand = rng.lognormal(0, 1.5, (2, 60))
    return (50 * np.outer(supply, demand) * rng.lognormal(0, 2, (60, 60)) * (rng.random((60, 60)) < 0.6)).astype(int)


def main(folder: str) -> None:
    for kind in (uniform, voters, noisy_order, flows):
        (home := Path(folder, kind.__name__)).mkdir(parents=True, exist_ok=True)
        for seed in SEEDS:
            np.save(home / f"{kind.__name__}_{seed}.npy", kind(np.random.default_rng(seed)))


if __name__ == "__main__":
    main(sys.argv[1])
