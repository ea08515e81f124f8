"""Drawing edges as lines, which are plain or show scores."""

from __future__ import annotations

from typing import Any

import matplotlib as mpl
import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap

from gpugraph.layouts.sorting import packed
from gpugraph.plot._common import as_scores, colour_scale
from gpugraph.plot._summary import Dots

MAX_LINES = 200_000  # beyond this they are a grey wash, which a sample gives as well
_HEAT = ListedColormap(mpl.colormaps["inferno_r"](np.linspace(0.12, 0.95, 256)))  # no pale yellow


def draw_lines(ax: Axes, dots: Dots, positions: np.ndarray) -> None:
    edges = sp.triu(dots.edges + dots.edges.T, 1, "coo")
    shown = slice(None, None, edges.nnz // MAX_LINES + 1)
    segments = np.stack([positions[edges.row[shown]], positions[edges.col[shown]]], axis=1)
    widths = _usual_width(len(segments))
    if dots.sizes is not None:
        widths = 0.3 + 5 * np.sqrt(edges.data / edges.data.max(initial=1))
    style = {"colors": "0.55", "alpha": 0.5, "rasterized": len(segments) > 5000}
    ax.add_collection(LineCollection(segments, linewidths=widths, zorder=1, **style))
    if len(segments) < edges.nnz:
        ax.set_title(f"{len(segments):,} of {edges.nnz:,} edges shown", fontsize="medium")


def draw_scored_lines(ax: Axes, scored: sp.coo_array, positions: np.ndarray, name: str) -> None:
    """The edges of the highest scores, with the highest on top. Of two ways, the higher shows."""
    scores = as_scores(scored.data)
    entries = np.flatnonzero(np.isfinite(scores) & (scored.row != scored.col))
    scale = colour_scale(scores[entries])
    if len(entries) > 2 * MAX_LINES:
        entries = entries[np.argpartition(-scores[entries], 2 * MAX_LINES)[: 2 * MAX_LINES]]
    entries = entries[np.argsort(-scores[entries], kind="stable")]
    ends = np.sort([scored.row[entries], scored.col[entries]], axis=0)
    shown = np.sort(np.unique(packed(*ends), return_index=True)[1])[::-1]
    scores = scores[entries[shown]]
    usual = _usual_width(len(shown))
    lines = LineCollection(
        positions[ends.T[shown]],
        linewidths=usual + (2 + 3 * usual) * np.asarray(scale(scores)) ** 2,
        array=scores,
        cmap=_HEAT,
        norm=scale,
        capstyle="round",
        rasterized=len(shown) > 5000,
        zorder=1.5,
    )
    ax.add_collection(lines)
    ax.figure.colorbar(lines, ax=ax, shrink=0.6).set_label(name, parse_math=False)


def _usual_width(n_lines: int) -> Any:
    return np.clip(15 / np.sqrt(n_lines + 1), 0.2, 1)
