"""Drawing a graph."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any

import matplotlib as mpl
import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

import gpugraph as gg
from gpugraph.graph.arguments import check_flag, check_whole_number
from gpugraph.graph.coerce import as_graph, as_placed
from gpugraph.graph.data import GraphData
from gpugraph.graph.devices import Devices
from gpugraph.graph.ids import is_pandas
from gpugraph.graph.per_vertex import in_row_order
from gpugraph.plot._charts import as_scores, axes, colour_scale
from gpugraph.plot._edges import checked_edge_scores, draw_lines, draw_scored_lines
from gpugraph.plot._images import draw_dots_as_image, draw_edges_as_image
from gpugraph.plot._layout import layout
from gpugraph.plot._summary import Dots, summarised
from gpugraph.runtime.arrays import is_gpu_matrix, to_host

# By default, a graph with more vertices than these gets a dot for each group.
MAX_DOTS_WITHOUT_POS = 2_000
MAX_DOTS_WITH_POS = 200_000
MAX_LAYOUT_VERTICES = 10_000  # for stress majorisation, which then takes several GB
MIN_IMAGE_ENTRIES = 20_000  # fewer are drawn as lines
MAX_FINE_DOTS = 100_000  # of a whole graph, those with the highest scores. The rest are pixels
MAX_PLAIN_DOTS = 200  # that have neither scores nor labels, beside edges that have scores
MAX_IN_LEGEND = 12
MAX_LETTERS = 24  # of a name or a label
_GREY = (0.8, 0.8, 0.8)
_PAIRS = mpl.colormaps["tab20"](np.arange(20))[:, :3]  # a dark and a light shade of each hue
_PALETTE = np.delete(np.concatenate([_PAIRS[::2], _PAIRS[1::2]]), [7, 17], axis=0)  # no greys
_SHADES = mpl.colormaps["viridis"].with_extremes(bad=_GREY)


class _View(Enum):
    PLAIN = auto()  # dots and lines
    SUMMARY = auto()  # a dot for each group
    WHOLE = auto()  # fine dots on an image of the edges, placed by `layout`


def graph(
    graph: Any,
    scores: Any = None,
    *,
    labels: Any = None,
    pos: Any = None,
    edge_scores: Any = None,
    whole: bool = False,
    name: str | None = None,
    top: int | None = None,
    max_vertices: int | None = None,
    ax: Axes | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> Axes:
    """A graph coloured by score or by label. Directions and weights are not shown.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    scores : array, Series or dict by id, optional
        A number for each row. It sets the dots' sizes, and their colours unless `labels` does.
    labels : array, Series, dict by id, or a result of `louvain`, `leiden` or `scan`, optional
        A number or a string for each row. Negative ones are grey.
    pos : array or DataFrame of shape (n, 2), or dict by id, optional
        Coordinates. By default they are computed.
    edge_scores : sparse matrix, optional
        A result such as `edge_bc`'s, which sets the edges' colours and widths. It may also be given
        as `scores`. The graph is then never summarised.
    whole : bool
        Draw every vertex, however many there are: where `layout` puts it, unless there is `pos`.
    name : str, optional
        For the colour bar or the legend. It goes to the edges only if the dots have neither.
    top : int, optional
        How many dots to name, highest score or degree first. By default all of up to 40, else 8,
        less those that would overlap.
    max_vertices : int, optional
        A larger graph gets a dot for each label, or else for each community, with its mean score
        and the name of its top vertex. By default 2,000, or 200,000 with `pos`.
    ax : Axes, optional
        By default, a new figure's.
    directed, device
        As for `Graph`.

    Examples
    --------
    >>> import gpugraph as gg
    >>> path = gg.Graph.from_edges(["ann", "bo"], ["bo", "cy"])
    >>> [text.get_text() for text in gg.plot.graph(path, gg.bc(path), top=1).texts]
    ['bo']
    """
    graph = as_graph(graph, directed, device)
    check_whole_number("top", top or 0, least=0)
    if edge_scores is None and (sp.issparse(scores) or is_gpu_matrix(scores)):
        scores, edge_scores = None, scores
    if edge_scores is not None:
        edge_scores = checked_edge_scores(edge_scores, graph.n_vertices)
    view = _view(graph.n_vertices, pos is not None, edge_scores is not None, whole, max_vertices)
    if labels is None and hasattr(scores, "labels") and not is_pandas(scores):
        scores, labels = None, scores
    data = as_placed(graph).data
    if scores is not None:
        scores = as_scores(in_row_order("scores", scores, data, is_shown=True))
    distinct_labels, codes = (None, None) if labels is None else _label_codes(labels, data)
    edges = graph.to_scipy()
    edges.data[:] = 1
    dots = Dots(edges, None if pos is None else _positions(pos, data), scores, codes)
    if view is _View.SUMMARY:
        dots = summarised(graph, dots)
    if dots.positions is not None:
        positions = dots.positions
    elif view is _View.WHOLE:
        positions = to_host(gg.layout(graph, weighted=False)).astype(float)
    else:
        positions = layout(dots.edges)

    ax = axes(ax, (7.5, 6))
    ax.set_axis_off()
    if dots.caption:
        ax.set_title(dots.caption, fontsize="medium")
    if len(positions):
        # Where only edges have something to show, many dots and names would hide them.
        has_dots = edge_scores is None or scores is not None or labels is not None
        if view is _View.WHOLE and dots.edges.nnz > MIN_IMAGE_ENTRIES:
            draw_edges_as_image(
                ax, dots.edges, positions, _colours(dots) if edge_scores is None else None
            )
        else:
            draw_lines(ax, dots, positions)
        if edge_scores is not None:
            draw_scored_lines(ax, edge_scores, positions, (not has_dots and name) or "edge score")
        has_dots |= len(positions) <= MAX_PLAIN_DOTS
        if has_dots:
            _draw_dots(ax, dots, positions, distinct_labels, name, is_fine=view is _View.WHOLE)
        else:
            ax.autoscale_view()
        _draw_names(ax, dots, positions, graph.ids, top if has_dots else top or 0)
    ax.set_aspect("equal", "datalim")
    return ax


def _view(
    n: int, has_pos: bool, has_edge_scores: bool, whole: bool, max_vertices: int | None
) -> _View:
    check_flag("whole", whole)
    usual_limit = MAX_DOTS_WITH_POS if has_pos else MAX_DOTS_WITHOUT_POS
    limit = usual_limit if max_vertices is None else max_vertices
    check_whole_number("max_vertices", limit, least=0)
    if whole or has_edge_scores:
        if max_vertices is not None and n > max_vertices:
            raise ValueError(
                f"max_vertices={max_vertices} asks for a summary of the {n:,} vertices, but "
                f"{'whole=True' if whole else 'edge_scores'} needs them all; leave out one"
            )
        return _View.WHOLE if whole or n > usual_limit else _View.PLAIN
    if n > limit:
        return _View.SUMMARY
    return _View.PLAIN if has_pos or n <= MAX_LAYOUT_VERTICES else _View.WHOLE


def _label_codes(labels: Any, graph: GraphData) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels, commonest first, and each row's position among them, or -1."""
    values = np.asarray(to_host(in_row_order("labels", labels, graph, is_shown=True)))
    values = values if values.dtype.kind in "biuf" else values.astype(str)
    is_grouped = values >= 0 if values.dtype.kind in "if" else np.ones(len(values), bool)
    distinct_labels, found, sizes = np.unique(
        values[is_grouped], return_inverse=True, return_counts=True
    )
    order = np.argsort(-sizes, kind="stable")
    codes = np.full(len(values), -1)
    codes[is_grouped] = np.argsort(order)[found]
    return distinct_labels[order], codes


def _positions(pos: Any, graph: GraphData) -> np.ndarray:
    """The coordinates that `pos` gives, checked and in row order."""
    positions = np.asarray(to_host(in_row_order("pos", pos, graph, ndim=2, is_shown=True)), float)
    if len(positions) and (positions.shape[1] != 2 or not np.isfinite(positions).all()):
        raise ValueError(
            f"pos, of shape {positions.shape}, must hold two finite numbers for each vertex"
        )
    return positions


def _colours(dots: Dots) -> np.ndarray | None:
    """Each dot's red, green and blue, if it has a label or a score."""
    if dots.codes is not None:
        return np.where(dots.codes[:, None] < 0, _GREY, _PALETTE[dots.codes % len(_PALETTE)])
    return None if dots.scores is None else _SHADES(colour_scale(dots.scores)(dots.scores))[:, :3]


def _draw_dots(
    ax: Axes,
    dots: Dots,
    positions: np.ndarray,
    distinct_labels: Any,
    name: str | None,
    is_fine: bool,
) -> None:
    n = len(positions)
    order = np.arange(n)  # of drawing, so that later dots lie on top
    areas = np.full(n, np.clip(8000 / n, min(3, 1e5 / n), 160))
    if is_fine:
        areas = np.full(n, np.clip(8000 / n, 0.3 if n <= MAX_FINE_DOTS else 0.1, 160))
    style: dict[str, Any] = {"edgecolors": "white", "linewidths": 0.5 * (n < 1000)}
    if dots.scores is not None:
        norm = colour_scale(dots.scores)
        shades = np.nan_to_num(np.asarray(norm(dots.scores)), nan=0, posinf=0, neginf=0)
        areas = areas * (0.5 + 3 * shades)
        order = np.argsort(shades, kind="stable")
        style |= {"cmap": _SHADES, "norm": norm, "plotnonfinite": True}
    if dots.sizes is not None:
        areas = 15 + 1200 * dots.sizes / dots.sizes.max()
        order = np.arange(n)
    if dots.codes is not None:
        style = {key: style[key] for key in ("edgecolors", "linewidths")}
        style["c"] = _colours(dots)
        _draw_legend(ax, distinct_labels, bool((dots.codes < 0).any()), name)
    elif dots.scores is not None:
        style["c"] = dots.scores
    if is_fine and n > MAX_FINE_DOTS:
        colours = _colours(dots)
        colours = np.broadcast_to(to_rgb("C0"), (n, 3)) if colours is None else colours
        draw_dots_as_image(ax, positions, order[:-MAX_FINE_DOTS], colours)
        order = order[-MAX_FINE_DOTS:]
    if "c" in style:
        style["c"] = style["c"][order]
    drawn = ax.scatter(*positions[order].T, areas[order], zorder=2, rasterized=n > 5000, **style)
    if dots.codes is None and dots.scores is not None:
        title = ("" if dots.sizes is None else "mean ") + (name or "score")
        ax.figure.colorbar(drawn, ax=ax, shrink=0.6).set_label(title, parse_math=False)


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


def _draw_names(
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
