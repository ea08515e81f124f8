"""Charts of results."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gpugraph.graph.arguments import check_flag, check_whole_number
from gpugraph.plot._common import SKEW, as_scores, axes, is_skewed
from gpugraph.runtime.arrays import to_host


def distribution(
    scores: Any,
    *,
    name: str = "score",
    bins: int = 40,
    log: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A histogram of scores. Its caption counts those that the scale cannot show.

    Parameters
    ----------
    scores : array, or sparse matrix
        A matrix gives its stored entries, so an undirected edge counts twice.
    name : str
        For the horizontal axis.
    bins : int
        At most so many bars.
    log : bool, optional
        Logarithmic axes. By default, if a few scores dwarf the rest.
    ax : Axes, optional
        By default, a new figure's.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.plot.distribution([1, 2, 2, 3], name="triangles").get_xlabel()
    'triangles'
    """
    check_flag("log", log, optional=True)
    check_whole_number("bins", bins, least=1)
    scores = to_host(scores)
    values = as_scores(scores.tocoo().data if sp.issparse(scores) else scores)
    finite = values[np.isfinite(values)]
    is_log = is_skewed(finite) if log is None else log
    shown = finite[finite > 0] if is_log else finite
    ax = axes(ax)
    low, high = (shown.min(), shown.max()) if len(shown) else (1, 1)
    are_whole = (shown == shown.round()).all()
    if is_log:
        bounds = np.geomspace(low / 1.001, (high + are_whole) * 1.001, bins + 1)
        bounds = np.unique(bounds.round()) - 0.5 if are_whole else bounds
        ax.set_xscale("log")
    elif are_whole and high - low < 2**40:  # each bar takes equally many integers
        step = np.ceil((high - low + 1) / bins)
        bounds = low - 0.5 + step * np.arange((high - low) // step + 2)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    else:
        margin = 1e-9 * max(abs(low), abs(high))
        bounds = np.linspace(low - margin, high + margin, bins + 1)
    counts = np.histogram(shown, bounds)[0]
    if is_log and counts.max(initial=0) > SKEW:
        ax.set_yscale("log")
    else:
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.bar(bounds[:-1], counts, np.diff(bounds), align="edge", edgecolor="white", linewidth=0.5)
    left_out = {"not finite": len(values) - len(finite), "zero or less": len(finite) - len(shown)}
    if notes := [f"{count:,} {kind}" for kind, count in left_out.items() if count]:
        ax.set_title(f"not shown: {', '.join(notes)}", loc="right", fontsize="small")
    ax.set_xlabel(name, parse_math=False)
    ax.set_ylabel("entries" if sp.issparse(scores) else "vertices")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def sweep(result: Any, *, ax: Axes | None = None) -> Axes:
    """The modularity at each `eps` of a `ScanIndex.sweep`, and its counts on a second scale.

    Examples
    --------
    >>> import gpugraph as gg
    >>> index = gg.ScanIndex(gg.Graph.from_edges([0, 1, 2], [1, 2, 0]))
    >>> gg.plot.sweep(index.sweep([0.3, 0.5, 0.7], mu=2)).get_xlabel()
    'eps'
    """
    if not hasattr(result, "n_outliers"):
        raise TypeError(f"result must come from ScanIndex.sweep, not be a {type(result)}")
    order = np.argsort(result.eps)
    eps = result.eps[order]
    ax = axes(ax)
    counts = ax.twinx()
    lines = ax.plot(eps, result.modularity[order], "o-", color="black", ms=4, label="modularity")
    for name, dashes in (("clusters", "-"), ("hubs", "--"), ("outliers", ":")):
        lines += counts.plot(eps, getattr(result, f"n_{name}")[order], dashes, label=name)
    if len(order):
        best = result.modularity.argmax()
        label = f"best eps: {result.eps[best]:.3g}"
        lines.append(ax.axvline(result.eps[best], color="0.8", zorder=0, label=label))
    ax.set(xlabel="eps", ylabel="modularity")
    counts.set(ylabel="clusters, hubs and outliers")
    counts.set_yscale("symlog", linthresh=1, linscale=0.3)
    counts.set_ylim(bottom=0)
    counts.yaxis.set_major_formatter("{x:,.0f}")
    legend_style = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "columnspacing": 1}
    ax.legend(handles=lines, ncols=len(lines), frameon=False, fontsize="small", **legend_style)
    return ax
