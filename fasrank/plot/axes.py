"""What the pictures share: colours, labels and a figure to draw on."""

from typing import Any

from matplotlib.axes import Axes

BLUE, AMBER, RED, GREY = "#2166ac", "#c98a00", "#b2182b", "#6b7280"
PIXELS = 400  # a picture shows no more detail than this along one side
_MAX_LABEL = 36


def label_rows(ax: Axes, names: Any) -> Axes:
    """Give each name a row, the first at the top."""
    ax.set_yticks(range(len(names)), [shortened(name) for name in names], parse_math=False)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.tick_params(axis="y", length=0)
    return ax


def shortened(label: Any) -> str:
    """Return a user's label as one short line."""
    text = "".join(character if character.isprintable() else " " for character in str(label))
    return text if len(text) <= _MAX_LABEL else f"{text[: _MAX_LABEL - 1]}…"


def axes_or_new(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]
