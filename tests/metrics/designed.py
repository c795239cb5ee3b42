"""A small cohort with every design at once, and ties in its times, entries and risks. R scored these very numbers."""

import numpy as np

from fasrank import outcome

_ROW = np.arange(60)
TIME = 2.0 + _ROW * 7 % 23
ENTRY = np.floor(TIME * (_ROW * 5 % 7) / 9)
CODE = np.array([1, 0, 1, 2, 1, 0, 1, 1, 2, 0, 1])[_ROW % 11]  # 0 is censored, and 2 another cause
CHANCE = ((_ROW * 13 % 17) * 3 + 2 * (25 - TIME)) / 100
COUNT = 1.0 + _ROW * 3 % 4
SURVEY = 0.3 + (_ROW * 11 % 13) / 7
STRATA = np.array(["a", "b", "c"])[_ROW * _ROW % 7 % 3]


def designed(entry=False, competing=False):
    return outcome(TIME, CODE, event_value=1, entry=ENTRY if entry else None, competing=[2] if competing else [])
