"""The pieces of a self-contained HTML page. Whatever is not `Html` is escaped, so users' text stays text."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_STYLE = """
body { font: 16px/1.55 system-ui, sans-serif; color: #1f2933; background: white; max-width: 50rem;
       margin: 2.5rem auto; padding: 0 1.2rem; overflow-wrap: anywhere }
h1 { font-size: 1.9rem; margin-bottom: .5rem }
h2 { font-size: 1.25rem; margin: 2.4rem 0 .5rem; padding-top: 1rem; border-top: 1px solid #dde2e8; break-after: avoid }
aside { background: #f1f5fa; border-left: 4px solid #2166ac; padding: .2rem 1rem }
table { border-collapse: collapse; width: 100%; font-size: .92rem; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .3rem 1rem .3rem 0; border-bottom: 1px solid #edf0f3 }
th { overflow-wrap: normal }
td { white-space: pre-wrap }
th > span, td > span { white-space: nowrap }
figure { margin: 1rem 0; break-inside: avoid }
figcaption, footer { color: #52606d; font-size: .9rem }
footer { margin-top: 2.5rem }
svg { display: block; max-width: 100%; height: auto; margin: auto }
summary { cursor: pointer; margin: .8rem 0; color: #2166ac }
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_DRAWING: Any = {"svg.fonttype": "none", "svg.hashsalt": "fasrank", "svg.image_inline": True, "text.usetex": False}


class Html(str):
    """Markup that this module built, as opposed to text."""


def tag(name: str, *content: Any) -> Html:
    """Return an element around `content`."""
    inner = "".join(part if isinstance(part, Html) else escape(str(part)) for part in content)
    return Html(f"<{name}>{inner}</{name}>")


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Html:
    """Return a table with a row of headings."""
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", tag("thead", tag("tr", *(tag("th", cell) for cell in header))), tag("tbody", *body))


def percent(share: float) -> str:
    """Return a chance for reading. Rounding never makes it certain or impossible."""
    if share < 0.001 or share > 0.995:
        return "<0.1%" if share < 0.5 else ">99%"
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def figure(draw: Callable[[Axes], Any], height: float, caption: str) -> Html:
    """Return what `draw` puts on an axes, as inline SVG with a caption."""
    buffer = io.StringIO()
    with rc_context(_DRAWING), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser sets the text, in its own fonts
        canvas = Figure(figsize=(7.2, height), layout="compressed")
        draw(canvas.subplots())
        canvas.savefig(buffer, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = buffer.getvalue()
    svg = re.sub(r' xmlns(:\w+)?="[^"]*"', "", svg[svg.index("<svg") :], count=2)
    return tag("figure", Html(svg), tag("figcaption", caption))


def page(title: str, parts: Iterable[Html]) -> str:
    """Return the whole document. It runs no script and loads nothing."""
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{tag('title', title)}<style>{_STYLE}</style></head>\n{tag('body', tag('h1', title), *parts)}</html>\n"
    )
