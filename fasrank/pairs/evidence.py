"""Weights on the scale of independent subjects, against which penalties and tests measure the evidence."""

import numpy as np

from fasrank.metrics.inputs import copies
from fasrank.pairs.rows import distinct_rows
from fasrank.survival.sample import Sample
from fasrank.system.arrays import all_whole

_MAX_REPEATED = 20_000  # rows that fit in a few seconds; with more, repeats and weights differ by little
_LEAST_WEIGHT = 1e-6  # of the largest. A step of the curves that rested on less could not be solved for
_FEW_COPIES = 0.2  # for each subject; fewer overstate the evidence too little to matter
_FEW_PATTERNS = 50  # of covariates. So few leave little to memorise, and may truly fix the outcome
_BEYOND_CHANCE = 5.0  # an odds ratio of sharing the outcome, far above what sharing real covariates gives


def in_subjects(sample: Sample, merge_copies: bool) -> Sample:
    """Return the sample with weights that add up to the number of independent subjects.

    Whole weights are counts, and become repeated rows while those are few, so that random draws and folds agree too.
    But if rows repeat far more than chance allows, as under whole sampling weights or in a bootstrap sample, they are
    copies, and are merged. Those weights, and any that are not whole, are scaled to Kish's effective sample size.
    """
    merged = _without_copies(sample) if merge_copies else None
    if merged is not None or not all_whole(sample.weight):
        sample = merged or sample
        weight = np.maximum(sample.weight / sample.weight.max(), _LEAST_WEIGHT)
        return sample._replace(weight=weight * (weight.sum() / (weight @ weight)))
    if len(sample.weight) < sample.weight.sum() <= _MAX_REPEATED:
        rows = np.repeat(np.arange(len(sample.weight)), sample.weight.astype(np.int64))
        return sample.subset(rows)._replace(weight=np.ones(len(rows)))
    return sample


def _without_copies(sample: Sample) -> Sample | None:
    """Return the distinct rows with their total weights, or None if independent subjects may be as alike as these."""
    fields = [field for field in (sample.time, sample.event, sample.entry, sample.competing) if field is not None]
    pattern, outcome = distinct_rows(sample.Z)[1], distinct_rows(np.column_stack(fields))[1]
    _, first, row = np.unique(pattern * len(outcome) + outcome, return_index=True, return_inverse=True)
    counts = copies(sample.weight)

    def pairs_sharing(labels: np.ndarray) -> float:
        sizes = np.bincount(labels, counts)
        return float(sizes @ (sizes - 1))

    both = pairs_sharing(row)
    if pattern.max() < _FEW_PATTERNS or both <= _FEW_COPIES * counts.sum():
        return None
    only_pattern, only_outcome = pairs_sharing(pattern) - both, pairs_sharing(outcome) - both
    neither = pairs_sharing(np.zeros_like(row)) - both - only_pattern - only_outcome
    if both * neither <= _BEYOND_CHANCE * only_pattern * only_outcome:
        return None
    return sample.subset(first)._replace(weight=np.bincount(row, sample.weight))
