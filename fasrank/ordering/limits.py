"""What this machine can give a job, in memory and cores, and the check of what a user asks for."""

import os
from numbers import Integral, Real
from pathlib import Path
from typing import Any

MAX_ITEMS = 200_000_000
_ALWAYS_FITS = 1 << 27
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_memory(n_bytes: float, what: str) -> None:
    """Refuse a job that needs more memory than this process can get, before any is allocated."""
    if n_bytes <= _ALWAYS_FITS:
        return
    free = _free_memory()
    if n_bytes > free:
        raise ValueError(
            f"{what} would need about {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is available. "
            "Give a sparse graph as a list of arcs, use fewer items, or use a machine with more memory."
        )


def _free_memory() -> int:
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available]
    if hasattr(process, "rlimit") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        free.append(cap - used.vms)
    if _CGROUP_LIMIT.is_file() and (text := _CGROUP_LIMIT.read_text().strip()).isdigit():
        free.append(int(text) - used.rss)
    return max(min(free), 0)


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


def check_settings(time_limit: Any, seed: Any) -> None:
    if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) >= 0):
        raise ValueError(f"The time limit must be a number of seconds, at least 0, got {time_limit!r}.")
    if not (isinstance(seed, int | Integral) and 0 <= int(seed) < 2**32):
        raise ValueError(f"The seed must be a whole number from 0 to 2**32 - 1, got {seed!r}.")
