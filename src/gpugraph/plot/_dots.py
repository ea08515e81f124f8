"""Drawing vertices: their dots, their names, and a legend."""

from __future__ import annotations

from functools import partial
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from gpugraph.plot._common import colour_scale
from gpugraph.plot._images import draw_dots_as_image
from gpugraph.plot._summary import Dots

MAX_FINE_DOTS = 100_000  # of a whole graph, those with the highest scores. The rest are pixels
MAX_IN_LEGEND = 12
MAX_LETTERS = 24  # of a name or a label
_GREY = (0.8, 0.8, 0.8)
_PAIRS = mpl.colormaps["tab20"](np.arange(20))[:, :3]  # a dark and a light shade of each hue
_PALETTE = np.delete(np.concatenate([_PAIRS[::2], _PAIRS[1::2]]), [7, 17], axis=0)  # no greys
_SHADES = mpl.colormaps["viridis"].with_extremes(bad=_GREY)


def colours_of(dots: Dots) -> np.ndarray | None:
    """Each dot's red, green and blue, if it has a label or a score."""
    if dots.codes is not None:
        return np.where(dots.codes[:, None] < 0, _GREY, _PALETTE[dots.codes % len(_PALETTE)])
    return None if dots.scores is None else _SHADES(colour_scale(dots.scores)(dots.scores))[:, :3]


def draw_dots(
    ax: Axes,
    dots: Dots,
    positions: np.ndarray,
    distinct_labels: Any,
    name: str | None,
    is_fine: bool,
) -> None:
    """Draw the dots, with a legend or a colour bar. Fine ones are for a whole large graph."""
    n = len(positions)
    areas, order = _areas_and_order(dots, n, is_fine)
    colours = colours_of(dots)
    if is_fine and n > MAX_FINE_DOTS:
        pixels = np.broadcast_to(to_rgb("C0"), (n, 3)) if colours is None else colours
        draw_dots_as_image(ax, positions, order[:-MAX_FINE_DOTS], pixels)
        order = order[-MAX_FINE_DOTS:]
    style = {"edgecolors": "white", "linewidths": 0.5 * (n < 1000), "rasterized": n > 5000}
    scatter = partial(ax.scatter, *positions[order].T, areas[order], zorder=2, **style)
    if colours is None:
        scatter()
    elif dots.codes is not None:
        scatter(c=colours[order])
        _draw_legend(ax, distinct_labels, bool((dots.codes < 0).any()), name)
    elif dots.scores is not None:
        scale = colour_scale(dots.scores)
        drawn = scatter(c=dots.scores[order], cmap=_SHADES, norm=scale, plotnonfinite=True)
        title = ("" if dots.sizes is None else "mean ") + (name or "score")
        ax.figure.colorbar(drawn, ax=ax, shrink=0.6).set_label(title, parse_math=False)


def _areas_and_order(dots: Dots, n: int, is_fine: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each dot's area, and the order of drawing, which puts the highest scores on top."""
    if dots.sizes is not None:
        return 15 + 1200 * dots.sizes / dots.sizes.max(), np.arange(n)
    least_fine_area = 0.3 if n <= MAX_FINE_DOTS else 0.1
    area = np.clip(8000 / n, least_fine_area if is_fine else min(3, 1e5 / n), 160)
    if dots.scores is None:
        return np.full(n, area), np.arange(n)
    shades = np.asarray(colour_scale(dots.scores)(dots.scores))
    shades = np.nan_to_num(shades, nan=0, posinf=0, neginf=0)
    return area * (0.5 + 3 * shades), np.argsort(shades, kind="stable")


def _draw_legend(
    ax: Axes, distinct_labels: np.ndarray, has_unlabelled: bool, name: str | None
) -> None:
    entries = list(
        zip(map(_short, distinct_labels[:MAX_IN_LEGEND].tolist()), _PALETTE, strict=False)
    )
    if len(distinct_labels) > MAX_IN_LEGEND:
        entries.append((f"and {len(distinct_labels) - MAX_IN_LEGEND:,} more", "none"))
    if has_unlabelled:
        entries.append(("none", _GREY))
    handles = [Line2D([], [], marker="o", ls="", color=colour) for _, colour in entries]
    legend_style = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
    legend = ax.legend(handles, [text for text, _ in entries], title=name, **legend_style)
    for text in *legend.get_texts(), legend.get_title():
        text.set_parse_math(False)


def draw_names(
    ax: Axes, dots: Dots, positions: np.ndarray, ids: np.ndarray, top: int | None
) -> None:
    """Name the highest dots. Unless `top` asks for them, names that would overlap are left out."""
    ranks = dots.sizes, dots.scores, np.diff(dots.edges.indptr)
    rank = np.nan_to_num(next(one for one in ranks if one is not None), posinf=0)
    count = (len(positions) if len(positions) <= 40 else 8) if top is None else top
    style = {
        "fontsize": "small",
        "ha": "center",
        "parse_math": False,
        "textcoords": "offset points",
    }
    halo = [withStroke(linewidth=2.5, foreground="white")]
    # About half the width of a letter, and its height, in the graph's units.
    half_width, height = np.ptp(positions, axis=0).max() * np.array([0.009, 0.03])
    placed = np.zeros((0, 3))  # the x, y and length of each name so far
    for dot in np.argsort(-rank, kind="stable")[:count]:
        text = _short(ids.item(dot if dots.representatives is None else dots.representatives[dot]))
        across, down = np.abs(placed[:, :2] - positions[dot]).T
        collides = (across < half_width * (placed[:, 2] + len(text))) & (down < height)
        if top is not None or not collides.any():
            ax.annotate(text, positions[dot], (0, 7), path_effects=halo, **style)
            placed = np.vstack([placed, (*positions[dot], len(text))])


def _short(name: object) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= MAX_LETTERS else text[: MAX_LETTERS - 1] + "…"
