"""What the pictures on Matplotlib share. Users' text is never read as mathematics or TeX."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from graphcore.extras import library

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_LONGEST_TEXT = 32


def given_or_new(ax: "Axes | None", size: tuple[float, float] | None = None) -> "Axes":
    """Give the axes to draw on."""
    if ax is None:
        _, ax = library("matplotlib.pyplot", "plot").subplots(figsize=size, layout="constrained")
    return ax


def shortened(value: Any) -> str:
    """Give a value as text that fits in a picture."""
    text = f"{value:.4g}" if isinstance(value, float) else str(value)
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…"


def add_legend(ax: "Axes", handles: Sequence[Any], texts: Sequence[str], title: str) -> None:
    """Put a legend beside the axes."""
    # Matplotlib would leave out a text that starts with an underscore.
    blanks = [" "] * len(texts)
    legend = ax.legend(handles, blanks, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    legend.set_title(title)
    for shown, text in zip([legend.get_title(), *legend.get_texts()], [title, *texts], strict=True):
        shown.set(text=shortened(text), **LITERAL)
