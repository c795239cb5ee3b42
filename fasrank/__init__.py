"""Rank a cohort by risk from censored survival data, by solving minimum weight feedback arc set.

The public names are listed in ``__init__.pyi``. They load on first use, so importing the package costs almost nothing.
"""

import lazy_loader as _lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
