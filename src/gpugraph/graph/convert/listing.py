"""What every reader is given, and what it returns."""

from __future__ import annotations

import numbers
import re
import warnings
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

import numpy as np

from gpugraph.graph import Graph
from gpugraph.graph.arguments import check_choice, check_duplicates, check_flag, check_whole_number
from gpugraph.graph.convert.matrix import MOST_VERTICES
from gpugraph.graph.ids import Ids
from gpugraph.layouts.edges import Edges

# A few bytes can declare any number of vertices, and each takes memory. These allow for real files.
FREE_VERTICES, VERTICES_PER_ENTRY = 2**24, 100

Column = str | int | None
Kind = Literal["edges", "mirrored", "directed", "arcs"]


@dataclass
class Reading:
    """The arguments of `read` that say how to take a file, and the doubts that arise."""

    header: bool | None = None
    source: Column = None
    target: Column = None
    weight: Column = True
    label: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    comments: str = "#%"
    skip_rows: int | None = None
    encoding: str | None = None
    doubts: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        check_flag("header", self.header, optional=True)
        self.weight = None if self.weight is False else self.weight
        for name in ("source", "target") if self.weight is True else ("source", "target", "weight"):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, str | numbers.Integral | None):
                raise TypeError(f"{name}={value!r} must be a column's name, or its position from 0")
        for name in ("label", "delimiter", "comments", "encoding"):
            if not isinstance(value := getattr(self, name), str | None):
                raise TypeError(f"{name}={value!r} must be a string")
        self.comments = self.comments or ""
        if self.delimiter is not None:
            self.delimiter = {"\\t": "\t", "\\s+": " "}.get(self.delimiter, self.delimiter)
            if not re.fullmatch(r"[\t !#-~]", self.delimiter):
                raise ValueError(f"delimiter={self.delimiter!r} must be one ASCII character")
        if self.decimal is not None:
            check_choice("decimal", self.decimal, (".", ","))
        if self.skip_rows is not None:
            check_whole_number("skip_rows", self.skip_rows, least=0)
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding={self.encoding!r} is unknown; try 'cp1252'") from None

    def allow_only(self, allowed: str, what: str) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            is_given = option.init and value is not None and value != option.default
            if is_given and option.name not in allowed.split():
                raise ValueError(f"{option.name}={value!r} does not apply to {what}")

    def warn(self, origin: str = "") -> None:
        for doubt in self.doubts:
            warnings.warn(origin + doubt, stacklevel=4)


class Listing(NamedTuple):
    """Edges between rows of `ids`. `kind` says what they are:

    "edges": undirected; "mirrored": undirected, each listed both ways; "directed": directed;
    "arcs": directed, unless they turn out to be symmetric.
    """

    description: str
    kind: Kind
    ids: np.ndarray
    tails: np.ndarray
    heads: np.ndarray
    weights: np.ndarray | None
    duplicates: str | None = None

    def with_directions(self, both_ways: np.ndarray | bool) -> Listing:
        """Where only some edges are undirected, each of those becomes two arcs."""
        if np.all(both_ways):
            return self
        if not np.any(both_ways):
            return self._replace(kind="directed")
        back = both_ways & (self.tails != self.heads)
        return self._replace(
            kind="directed",
            tails=np.append(self.tails, self.heads[back]),
            heads=np.append(self.heads, self.tails[back]),
            weights=None if self.weights is None else np.append(self.weights, self.weights[back]),
        )

    def graph(self, directed: bool | None, duplicates: str | None, *placement: Any) -> Graph:
        check_flag("directed", directed, optional=True)
        check_duplicates(duplicates)
        weights = np.ones(len(self.tails)) if self.weights is None else self.weights
        given = Edges(self.tails, self.heads, weights), Ids(self.ids), duplicates or self.duplicates
        if directed or (self.kind == "directed" and directed is None):
            return Graph._from_rows(*given, True, *placement)
        if self.kind != "edges":  # mirroring what is listed both ways would double a sum
            arcs = Graph._from_rows(*given, None, *placement)
            if directed is None or not arcs.directed:
                return arcs
            del arcs
        return Graph._from_rows(*given, False, *placement)


def check_declared_vertices(n: int, entries: int) -> None:
    limit = min(FREE_VERTICES + VERTICES_PER_ENTRY * entries, MOST_VERTICES)
    if n > limit:
        raise ValueError(
            f"it declares {n:,} vertices, but the limit for a file of {entries:,} entries is "
            f"{limit:,}; correct the count, or build the matrix yourself and pass it to Graph"
        )
