"""What describes a subcommand, and the helpers that several use."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import gpugraph as gg

Add = Callable[..., Any]
Ranking = tuple[np.ndarray, dict[str, np.ndarray]]  # the rows to print, and further columns


class Command(NamedTuple):
    name: str
    purpose: str
    example: str  # of its options
    columns: str  # as in the CSV's header. `compute` returns them, then any more for `summarise`
    add_options: Callable[[Add], None]
    compute: Callable[[gg.Graph, Namespace], np.ndarray | tuple[Any, ...]]
    rank: Callable[[np.ndarray], Ranking]  # from the first column
    aliases: tuple[str, ...] = ()
    summarise: Callable[..., str] | None = None
    keys: str = "id"  # the columns before `columns`. `compute` returns any but "id" first

    @property
    def header(self) -> list[str]:
        return f"{self.keys},{self.columns}".lstrip(",").split(",")


def counted(count: Any, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def highest(scores: np.ndarray) -> Ranking:
    # Equal scores differ in their last bits from run to run; ties should still keep row order.
    fractions, exponents = np.frexp(scores)
    return np.argsort(-np.ldexp(fractions.round(11), exponents), kind="stable"), {}


def largest(labels: np.ndarray) -> Ranking:
    """The first vertex of each group. A label of -1 is no group."""
    _, first, group, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    first = first[np.argsort(-sizes, kind="stable")]
    return first[labels[first] >= 0], {"size": sizes[group]}


def by_edge(graph: gg.Graph, matrix: Any) -> tuple[np.ndarray, ...]:
    """An undirected edge is listed once."""
    entries = matrix.tocoo()
    listed = graph.directed | (entries.row <= entries.col)
    return graph.ids[entries.row[listed]], graph.ids[entries.col[listed]], entries.data[listed]


def picked(given: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(given, name) for name in (*names, "progress")}


def rows_named(graph: gg.Graph, names: list[str]) -> np.ndarray:
    """The shell gives text, whatever kind the ids are."""
    if graph.ids.dtype.kind in "iu":
        ids = [int(name) if name.removeprefix("-").isdecimal() else name for name in names]
    else:
        by_text = {
            str(one).removesuffix(".0"): one
            for one in graph.ids.tolist()
            if not isinstance(one, str)
        }
        ids = [by_text.get(name.removesuffix(".0"), name) for name in names]
    return graph.index(list(dict.fromkeys(ids)))
