"""Drawing a graph: its arguments, and which view of it to give."""

from __future__ import annotations

from enum import Enum, auto
from typing import Any

import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes

import gpugraph as gg
from gpugraph.graph.arguments import check_flag, check_whole_number
from gpugraph.graph.coerce import as_graph, as_placed
from gpugraph.graph.data import GraphData
from gpugraph.graph.devices import Devices
from gpugraph.graph.ids import is_pandas
from gpugraph.graph.per_edge import checked_per_edge
from gpugraph.graph.per_vertex import in_row_order
from gpugraph.plot._common import as_scores, axes
from gpugraph.plot._dots import colours_of, draw_dots, draw_names
from gpugraph.plot._edges import draw_lines, draw_scored_lines
from gpugraph.plot._images import draw_edges_as_image
from gpugraph.plot._stress import stress_layout
from gpugraph.plot._summary import Dots, summarised
from gpugraph.runtime.arrays import is_gpu_matrix, to_host

# By default, a graph with more vertices than these gets a dot for each group.
MAX_DOTS_WITHOUT_POS = 2_000
MAX_DOTS_WITH_POS = 200_000
MAX_LAYOUT_VERTICES = 10_000  # for stress majorisation, which then takes several GB
MIN_IMAGE_ENTRIES = 20_000  # fewer are drawn as lines
MAX_PLAIN_DOTS = 200  # that have neither scores nor labels, beside edges that have scores


class _View(Enum):
    PLAIN = auto()  # dots and lines
    SUMMARY = auto()  # a dot for each group
    WHOLE = auto()  # fine dots on an image of the edges, placed by `gg.layout`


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
        edge_scores = checked_per_edge("edge_scores", edge_scores, graph.n_vertices).tocoo()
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
        positions = stress_layout(dots.edges)

    ax = axes(ax, (7.5, 6))
    ax.set_axis_off()
    if dots.caption:
        ax.set_title(dots.caption, fontsize="medium")
    if len(positions):
        # Where only edges have something to show, many dots and names would hide them.
        has_dots = edge_scores is None or scores is not None or labels is not None
        if view is _View.WHOLE and dots.edges.nnz > MIN_IMAGE_ENTRIES:
            draw_edges_as_image(
                ax, dots.edges, positions, colours_of(dots) if edge_scores is None else None
            )
        else:
            draw_lines(ax, dots, positions)
        if edge_scores is not None:
            draw_scored_lines(ax, edge_scores, positions, (not has_dots and name) or "edge score")
        has_dots |= len(positions) <= MAX_PLAIN_DOTS
        if has_dots:
            draw_dots(ax, dots, positions, distinct_labels, name, is_fine=view is _View.WHOLE)
        else:
            ax.autoscale_view()
        draw_names(ax, dots, positions, graph.ids, top if has_dots else (top or 0))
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
