import subprocess
import sys

import fasrank


def test_every_public_name_loads():
    assert "solve" in fasrank.__all__
    assert all(getattr(fasrank, name).__name__.endswith(name) for name in fasrank.__all__)


def test_importing_the_package_loads_none_of_them():
    code = "import sys, fasrank; print(*(name for name in sys.modules if name.startswith(('fasrank.', 'numpy'))))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
