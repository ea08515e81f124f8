"""Drawing edges: as lines, as lines that show scores, or as an image if there are very many."""

from __future__ import annotations

from typing import Any

import matplotlib as mpl
import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap

from gpugraph.layouts.sorting import packed
from gpugraph.plot._charts import as_scores, colour_scale
from gpugraph.plot._summary import Dots
from gpugraph.runtime.arrays import to_host

MAX_LINES = 200_000  # beyond this they are a grey wash, which a sample gives as well
PIXELS = 1400  # along the image's longer side
MAX_IMAGE_ENTRIES = 4_000_000  # a sample of so many gives the same image as all would
MAX_POINTS = 16_000_000  # along all edges together; beyond that, they are spaced more widely
POINTS_AT_ONCE = 4_000_000
_GREY = 0.55
_HEAT = ListedColormap(mpl.colormaps["inferno_r"](np.linspace(0.12, 0.95, 256)))  # no pale yellow


def draw_lines(ax: Axes, dots: Dots, positions: np.ndarray) -> None:
    edges = sp.triu(dots.edges + dots.edges.T, 1, "coo")
    shown = slice(None, None, edges.nnz // MAX_LINES + 1)
    segments = np.stack([positions[edges.row[shown]], positions[edges.col[shown]]], axis=1)
    widths = _usual_width(len(segments))
    if dots.sizes is not None:
        widths = 0.3 + 5 * np.sqrt(edges.data / edges.data.max(initial=1))
    style = {"colors": str(_GREY), "alpha": 0.5, "rasterized": len(segments) > 5000}
    ax.add_collection(LineCollection(segments, linewidths=widths, zorder=1, **style))
    if len(segments) < edges.nnz:
        ax.set_title(f"{len(segments):,} of {edges.nnz:,} edges shown", fontsize="medium")


def checked_edge_scores(given: Any, n: int) -> sp.coo_array:
    given = to_host(given)
    if not sp.issparse(given):
        raise TypeError(f"edge_scores must be a sparse matrix, as from edge_bc, not {type(given)}")
    if given.shape != (n, n):
        raise ValueError(f"edge_scores has shape {given.shape}, but the graph has {n:,} vertices")
    return sp.csr_array(given).tocoo()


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


def draw_image(
    ax: Axes, edges: sp.csr_array, positions: np.ndarray, colours: np.ndarray | None
) -> None:
    """The edges as one image, which is darker where more of them pass.

    Each half of an edge has the RGB colour of its end, if there are `colours`.
    """
    low, span = positions.min(axis=0), np.ptp(positions, axis=0)
    pixel = (span.max() or 1) / (PIXELS - 1)
    width, height = (span / pixel + 1.5).astype(int)
    places = ((positions - low) / pixel + 0.5).astype(np.float32)
    entries = np.arange(0, edges.nnz, edges.nnz // MAX_IMAGE_ENTRIES + 1)
    tails, heads = edges.indptr.searchsorted(entries, "right") - 1, edges.indices[entries]
    starts, steps = places[tails], places[heads] - places[tails]
    lengths = np.hypot(*steps.T)
    random = np.random.default_rng(0)
    counts = lengths * min(1, MAX_POINTS / max(lengths.sum(dtype=float), 1))
    counts = (counts + random.random(len(counts))).astype(np.int64)  # rounded without bias

    sums = np.zeros((4, height * width))  # of red, green and blue, and the number of points
    cuts = counts.cumsum().searchsorted(np.arange(POINTS_AT_ONCE, counts.sum(), POINTS_AT_ONCE))
    for part in np.split(np.arange(len(counts)), cuts):
        each = counts[part]
        first = each.cumsum() - each - random.random(len(part))
        along = ((np.arange(each.sum()) - first.repeat(each)) / each.repeat(each)).astype(
            np.float32
        )
        x, y = (starts[part, i].repeat(each) + along * steps[part, i].repeat(each) for i in (0, 1))
        pixels = y.astype(np.int64) * width + x.astype(np.int64)
        sums[3] += np.bincount(pixels, minlength=height * width)
        if colours is not None:
            ends = np.where(along < 0.5, tails[part].repeat(each), heads[part].repeat(each))
            for channel, values in enumerate(colours.T.copy()):
                sums[channel] += np.bincount(pixels, values[ends], height * width)

    ink = np.log1p(sums[3] / 2)
    sums[:3] = _GREY * 0.7 if colours is None else sums[:3] / np.maximum(sums[3], 1)
    sums[3] = 0.9 * np.minimum(ink / np.quantile(ink[ink > 0] if ink.any() else 1, 0.98), 1)
    image = (255 * sums.T.reshape(height, width, 4)).astype(np.uint8)
    (left, bottom), (right, top) = low - pixel / 2, low + pixel * np.add((width, height), -0.5)
    shown = ax.imshow(image, extent=(left, right, bottom, top), origin="lower", zorder=1)
    del shown.sticky_edges.x[:], shown.sticky_edges.y[:]  # which would leave no margin for dots


def _usual_width(n_lines: int) -> Any:
    return np.clip(15 / np.sqrt(n_lines + 1), 0.2, 1)
