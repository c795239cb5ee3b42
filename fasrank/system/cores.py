"""How many cores a job may use."""

import os
from numbers import Integral


def cores(n_jobs: int | None) -> int:
    """Return the number of threads that ``n_jobs`` asks for: None or -1 is every core that the process may use.

    The environment variable FASRANK_CORES, which batch workers set to 1, lowers that number.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a positive whole number, or None or -1 for all cores, got {n_jobs!r}.")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    usable = min(usable, int(os.environ.get("FASRANK_CORES", usable)))
    return max(usable + 1 + (n_jobs or -1), 1)
