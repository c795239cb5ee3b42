"""Decide when categories that differ in letter case are one level (Male, male) and when not (AA, Aa, aa)."""

import re
from collections import Counter

_PAIRS = re.compile(r"(([a-z])[/|]?\2 ?)+")  # as alleles are written
_STAGE = re.compile(r"(0|i{1,3}|iv|v|vi{1,3})[abc]?")
_SHORT_WORDS = ({"m", "f"}, {"m", "w"}, {"y", "n"}, {"t", "f"}, {"l", "r"})


def merge_spellings(tables: list[Counter[str]]) -> tuple[dict[str, str], list[list[str]]]:
    """Map each stray spelling in a column to the usual one, and list the groups that could be one level or several.

    Parameters
    ----------
    tables : list of Counter
        How often each label occurs in the training table, and then in the cohort.
    """
    groups: dict[str, dict[str, None]] = {}
    for counts in tables:
        for label in sorted(counts, key=lambda label: (-counts[label], label)):
            groups.setdefault(label.casefold().removesuffix("."), {})[label] = None
    keys = set(groups)
    stages = sum(bool(_STAGE.fullmatch(key)) for key in keys) > 1
    merged, unclear = {}, []
    for key, (usual, *others) in groups.items():
        spellings = [usual, *others]
        if not others:
            continue
        same = _same_level(key, spellings, keys, stages)
        if same is None and all(sum(label in counts for label in spellings) <= 1 for counts in tables):
            same = True  # each table keeps to its own spelling
        if same is None:
            unclear.append(spellings)
        if same:
            merged.update(dict.fromkeys(others, usual))
    return merged, unclear


def _same_level(key: str, spellings: list[str], keys: set[str], stages: bool) -> bool | None:
    """Tell whether the spellings of one key are the same level. None means that they do not show it."""
    if len({label.removesuffix(".") for label in spellings}) == 1 or (stages and _STAGE.fullmatch(key)):
        return True
    if _PAIRS.fullmatch(key):
        mixed = any(label not in (label.lower(), label.upper()) for label in spellings)
        return False if mixed or len(keys) == 1 else None
    if len(key) == 1:
        letters = {other for other in keys if len(other) == 1}
        return False if len(keys) == 1 else True if letters in _SHORT_WORDS else None
    ordinary = all(
        word in (word.lower(), word.upper(), word.title()) for word in re.split(r"[\W_]+", " ".join(spellings))
    )
    return True if (ordinary and (len(key) > 2 or key == "no")) or re.search(r"\d", key) else None
