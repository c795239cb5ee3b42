"""Refuse a job that would not fit in this machine's memory."""

from pathlib import Path

AS_ARCS = "Give a sparse graph as a list of arcs"  # the way round a matrix that is too large

_ALWAYS_FITS = 1 << 27
_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_memory(n_bytes: float, what: str, advice: str = "Give a smaller input") -> None:
    """Refuse a job that needs more memory than this process can get, before any is allocated."""
    if n_bytes <= _ALWAYS_FITS:
        return
    free = _free_memory()
    if n_bytes > free:
        raise ValueError(
            f"{what} would need about {n_bytes / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is available. "
            f"{advice}, or use a machine with more memory."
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
