"""Drawing millions of edges or dots as images, since Matplotlib draws them one by one."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes

PIXELS = 1400  # along an image's longer side
MAX_ENTRIES = 2_000_000  # a sample of so many gives the same image as all would
MAX_POINTS = 10_000_000  # along all edges together; beyond that, they are spaced more widely
POINTS_AT_ONCE = 2_500_000
_GREY = 0.4


class Canvas:
    """Square pixels that cover the positions."""

    def __init__(self, positions: np.ndarray) -> None:
        self._low, span = positions.min(axis=0), np.ptp(positions, axis=0)
        self._pixel = (span.max() or 1) / (PIXELS - 1)
        self._width, self._height = (span / self._pixel + 1.5).astype(int)
        self.size = self._width * self._height
        self.places = ((positions - self._low) / self._pixel + 0.5).astype(np.float32)

    def pixels_at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return y.astype(np.int64) * self._width + x.astype(np.int64)

    def show(self, ax: Axes, rgba: np.ndarray, zorder: float) -> None:
        image = (255 * rgba).astype(np.uint8).reshape(self._height, self._width, 4)
        left, bottom = self._low - self._pixel / 2
        extent = left, left + self._pixel * self._width, bottom, bottom + self._pixel * self._height
        shown = ax.imshow(image, extent=extent, origin="lower", zorder=zorder)
        del shown.sticky_edges.x[:], shown.sticky_edges.y[:]  # which would leave no margin for dots


def draw_dots_as_image(
    ax: Axes, positions: np.ndarray, dots: np.ndarray, colours: np.ndarray
) -> None:
    """A pixel for each of these dots, in its RGB colour. Later ones lie on top."""
    canvas = Canvas(positions)
    rgba = np.zeros((canvas.size, 4), np.float32)
    rgba[canvas.pixels_at(*canvas.places[dots].T)] = np.c_[colours[dots], np.ones(len(dots))]
    canvas.show(ax, rgba, zorder=1.9)


def draw_edges_as_image(
    ax: Axes, edges: sp.csr_array, positions: np.ndarray, colours: np.ndarray | None
) -> None:
    """Darker where more edges pass. Each half of one has the RGB colour of its end, if any."""
    canvas, random = Canvas(positions), np.random.default_rng(0)
    entries = np.arange(0, edges.nnz, edges.nnz // MAX_ENTRIES + 1, dtype=edges.indptr.dtype)
    tails, heads = edges.indptr.searchsorted(entries, "right") - 1, edges.indices[entries]
    starts = canvas.places.take(tails, axis=0)
    steps = canvas.places.take(heads, axis=0) - starts
    lengths = np.hypot(*steps.T)
    counts = lengths * min(1, MAX_POINTS / max(lengths.sum(dtype=float), 1))
    counts = (counts + random.random(len(counts))).astype(np.int64)  # rounded without bias

    sums = np.zeros((4, canvas.size))  # of red, green and blue, and the number of points
    cuts = counts.cumsum().searchsorted(np.arange(POINTS_AT_ONCE, counts.sum(), POINTS_AT_ONCE))
    for part in np.split(np.arange(len(counts)), cuts):
        each = counts[part]
        first = each.cumsum() - each - random.random(len(part))
        along = ((np.arange(each.sum()) - first.repeat(each)) / each.repeat(each)).astype("f")
        x, y = (starts[part, i].repeat(each) + along * steps[part, i].repeat(each) for i in (0, 1))
        pixels = canvas.pixels_at(x, y)
        sums[3] += np.bincount(pixels, minlength=canvas.size)
        if colours is not None:
            ends = np.where(along < 0.5, tails[part].repeat(each), heads[part].repeat(each))
            for channel, values in enumerate(colours.take(ends, axis=0).T):
                sums[channel] += np.bincount(pixels, values, canvas.size)

    ink = np.log1p(sums[3] / 2)
    sums[:3] = _GREY if colours is None else sums[:3] / np.maximum(sums[3], 1)
    sums[3] = 0.9 * np.minimum(ink / np.quantile(ink[ink > 0] if ink.any() else 1, 0.98), 1)
    canvas.show(ax, sums.T, zorder=1)
