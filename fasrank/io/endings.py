"""The names of the instance formats, and the file endings that stand for them."""

from pathlib import PurePath

ENDINGS = {
    "lolib": (".lolib", ".lop"),
    "matrix": (),
    "edges": (".edges", ".edgelist", ".el"),
    "scores": (),
    "ranks": (),
    "dimacs": (".d", ".dimacs", ".gr"),
    "ocr": (),  # shares .gr, and is told by its header
    "preflib": (".soc", ".soi", ".toc", ".toi", ".wmd"),
    "blt": (".blt",),
    "npy": (".npy",),
    "npz": (".npz",),
    "mtx": (".mtx", ".mm"),
    "graphml": (".graphml",),
    "gml": (".gml",),
    "dot": (".dot", ".gv"),
}
PROGRAMS = ("lp", "mps")  # formats that are only written, each with its name as its ending
ONLY_READ = {
    "scores": "judges' scores",
    "ranks": "judges' ranks",
    "ocr": "the edges of a crossing file",
    "blt": "ballots",
}
WRITTEN = [name for name in (*ENDINGS, *PROGRAMS) if name not in ONLY_READ]
_ALIASES = {"csv": "matrix", "matrixmarket": "mtx"} | {end[1:]: name for name, ends in ENDINGS.items() for end in ends}


def ending(path: PurePath) -> str:
    """Return a file's ending in lower case, without any ``.gz``."""
    return PurePath(path.name.lower().removesuffix(".gz")).suffix


def by_ending(path: PurePath) -> str | None:
    """Return the format that a file's ending stands for, if there is just one."""
    return next((name for name, ends in ENDINGS.items() if ending(path) in ends), None)


def checked_format(name: str, also: tuple[str, ...] = ()) -> str:
    """Return a format's own name, given that or one of its endings. The names in ``also`` count as formats too."""
    word = "".join(filter(str.isalnum, name.lower()))
    if word not in ENDINGS and word not in _ALIASES and word not in also:
        raise ValueError(f"There is no format named {name!r}. Choose one of: {', '.join([*ENDINGS, *also])}.")
    return _ALIASES.get(word, word)
