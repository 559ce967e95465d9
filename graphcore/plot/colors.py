"""From a column to a colour for each vertex, and the key that explains them."""

import math
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from graphcore.errors import InputError, InputTypeError
from graphcore.extras import library

PLAIN, OTHER = "#1f77b4", "#b0b0b0"
SCALE = "viridis"
# Matplotlib's twenty colours, the strong ones first, and without its greys.
_PALETTE = (0, 2, 4, 6, 8, 10, 12, 16, 18, 1, 3, 5, 7, 9, 11, 13, 17, 19)


class Coloring(NamedTuple):
    """`key` pairs texts with colours. On a scale, it samples the range between the `limits`."""

    name: str
    colors: list[str]
    key: list[tuple[str, str]]
    limits: tuple[float, float] | None = None


def looks_categorical(column: pl.Series) -> bool:
    """Guess whether a column names kinds, rather than measuring something."""
    if column.dtype.is_integer():
        return column.n_unique() <= len(_PALETTE)
    return not column.dtype.is_numeric()


def _colormap(name: str, at: Any) -> list[str]:
    red, green, blue, _ = (
        library("matplotlib", "plot").colormaps[name](at, bytes=True).T.astype(int)
    )
    return list(map("#{:06x}".format, (red << 16 | green << 8 | blue).tolist()))


def by_category(column: pl.Series, sizes: Any) -> Coloring:
    """Give the commonest values a colour each, and the rest grey."""
    if column.dtype.is_nested() or column.dtype == pl.Object:
        raise InputTypeError(f"color needs one value for each vertex, not {column.dtype}")
    totals = pl.DataFrame({"value": column, "size": sizes}).drop_nulls().group_by("value").sum()
    shown = totals.sort("size", "value", descending=[True, False])["value"][: len(_PALETTE)].sort()
    palette = _colormap("tab20", np.array(_PALETTE[: len(shown)], int))
    colors = column.replace_strict(shown, pl.Series(palette, dtype=pl.String), default=OTHER)
    key = list(zip(map(str, shown.to_list()), palette, strict=True))
    rest = ["other"] * (totals.height > len(shown)) + ["no value"] * (column.null_count() > 0)
    return Coloring(column.name, colors.to_list(), key + [(" or ".join(rest), OTHER)] * bool(rest))


def by_scale(column: pl.Series) -> Coloring:
    """Spread numbers over a scale. Those that are missing or infinite are grey."""
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        raise InputTypeError(f"a scale of colours needs numbers, not {column.dtype}")
    numbers = column.cast(pl.Float64).to_numpy()
    known = numbers[is_known := np.isfinite(numbers)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    if low == high:
        low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
    if not math.isfinite(high - low):
        raise InputError("the range of color overflows 64-bit floats; rescale it")
    colors = np.full(len(numbers), OTHER)
    colors[is_known] = _colormap(SCALE, (known - low) / (high - low))
    ticks = np.linspace(0, 1, 5)
    digits = 3 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low)))
    texts = [f"{tick:.{max(digits, 4)}g}" for tick in low + ticks * (high - low)]
    key = list(zip(texts, _colormap(SCALE, ticks), strict=True))
    return Coloring(column.name, colors.tolist(), key, (low, high))
