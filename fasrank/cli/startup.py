"""Two savings in the time of a short command. Both change the whole process, so the library uses neither."""

import atexit
import gc
import sys
from importlib import import_module

_BLAS = "scipy.linalg.cython_blas"


def collect_garbage_rarely() -> None:
    """Spare the collector its sweeps over everything that imports create, while they run and at exit."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def load_numba_without_scipy() -> None:
    """Keep Numba from importing ``scipy.linalg`` only to choose how it would compile ``np.correlate``."""
    if _BLAS not in sys.modules:
        sys.modules[_BLAS] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        except ImportError:
            pass  # another version of Numba, which then starts in its usual way
        finally:
            del sys.modules[_BLAS]
