import os
from pathlib import Path

import pytest

# Tests run side by side, and other libraries' threads then spend most of their time waiting for each other.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data beside the checkout; tests that ask for it skip where there is none."""
    if not (SHARED / "instances").is_dir():
        pytest.skip("the public data folder is not beside this checkout")
    return SHARED
