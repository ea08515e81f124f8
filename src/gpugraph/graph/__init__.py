"""`Graph`: the one place where input is checked and converted."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.graph import html as _html
from gpugraph.graph.arguments import check_choice, check_duplicates, check_flag
from gpugraph.graph.convert import matrix as _matrix
from gpugraph.graph.digests import graph_checksum
from gpugraph.graph.ids import Ids, as_ids, number_by_id
from gpugraph.graph.placed import Placed
from gpugraph.layouts.checks import Chunks, Csr, Findings, weight_type
from gpugraph.layouts.device_graph import MOST_ENTRIES, Pattern
from gpugraph.layouts.edges import Edges, merge
from gpugraph.layouts.partitions import BALANCES, PARTITIONS
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import to_host
from gpugraph.runtime.comm import collective
from gpugraph.runtime.device import Devices, canonical_names

__all__ = ["Graph"]


class Graph(Placed):
    """A checked graph on a device. Build it once to call many functions on it.

    Parameters
    ----------
    matrix : SciPy or CuPy sparse matrix, or 2-D array
        ``matrix[u, v]`` is the edge u → v. Repeated entries add up. A stored zero is an edge of
        weight 0, but in a dense array zero is no edge. The graph may share the matrix's arrays:
        it never changes them, and nor may you.
    directed : bool, optional
        By default the graph is undirected if the matrix is symmetric, up to rounding.
        ``False`` adds any missing opposite arcs.
    duplicates : {"min", "max", "sum"}, optional
        How ``directed=False`` merges the weights of opposite arcs.
    ids : sequence, optional
        A distinct name for each row. By default, the row numbers.
    device : {"cuda", "cuda:N", "cpu"} or list of those, optional
        By default ``GPUGRAPH_DEVICE``, else a usable GPU, else the CPU. With a list, the work is
        split among them, one thread to each.
    memory : int, optional
        Bytes that the graph and its work may use on each rank's device; by default, most of what is
        free. Edges that do not fit stream from the host. It changes speed, never the answer.
    comm : mpi4py communicator, optional
        Split the work among its ranks. All pass the same matrix, make the same calls, and get the
        whole result. Unless `device` says otherwise, a machine's ranks take its GPUs in turn.
    partition : {"oec", "iec", "cvc"}
        In vertex programs and traversals, an edge goes to the rank that owns its source, to the one
        that owns its target, or to a place in a grid of ranks.
    balance : {"edges", "vertices"}
        What the ranks' ranges of vertices have equal numbers of.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.Graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]], device="cpu")
    <gpugraph.Graph: 3 vertices, 2 undirected edges, on cpu>
    """

    @collective
    def __init__(
        self,
        matrix: Any,
        *,
        directed: bool | None = None,
        duplicates: str | None = None,
        ids: Any = None,
        device: Devices = None,
        memory: int | None = None,
        comm: Any = None,
        partition: str = "oec",
        balance: str = "edges",
    ) -> None:
        check_flag("directed", directed, optional=True)
        check_duplicates(duplicates)
        matrix, n = _matrix.checked_shape(matrix)
        names = None if ids is None else Ids.given(ids)
        if names is not None and len(names.values) != n:
            raise ValueError(f"ids has {len(names.values)} values, but the matrix has {n} rows")
        self._start(names, device, memory, comm, partition, balance)
        with self._device.active():
            csr, chunks, findings, summed = _matrix.canonical(self._device, matrix, n)
            if summed and duplicates in ("min", "max") and directed is not False:
                raise ValueError(
                    f"duplicates={duplicates!r} does not apply to a matrix's repeated entries, "
                    "which add up; pass them to Graph.from_edges instead"
                )
            symmetric = not directed and chunks.unmirrored() is None
            if symmetric or directed or directed is None:
                self._adopt(csr, chunks, findings, directed=not symmetric)
            else:
                edges = _matrix.edges_of(csr, chunks)
                del chunks
                self._adopt_edges(edges, n, False, duplicates)
        self._compare_ranks()

    @classmethod
    @collective
    def from_edges(
        cls,
        src: Any,
        dst: Any,
        weights: Any = None,
        *,
        directed: bool | None = False,
        duplicates: str | None = None,
        ids: Any = None,
        device: Devices = None,
        memory: int | None = None,
        comm: Any = None,
        partition: str = "oec",
        balance: str = "edges",
    ) -> Graph:
        """The graph with an edge from each ``src[i]`` to ``dst[i]``.

        Parameters
        ----------
        src, dst : sequences of vertex ids
            Numbers, strings, or anything else that can be hashed and sorted.
        weights : sequence of numbers, optional
            By default, 1.
        directed : bool
            Unless true, an edge may be listed in either direction or both.
        duplicates : {"min", "max", "sum"}, optional
            How the weights of a repeated edge merge. By default they never add up: the smallest
            is kept, and the graph's repr names an edge whose weights differed.
        ids : sequence, optional
            The vertices in row order, isolated ones included. By default the distinct ids, sorted.
        device, memory, comm, partition, balance
            As for `Graph`.

        Examples
        --------
        >>> import gpugraph as gg
        >>> gg.Graph.from_edges(["b", "b"], ["a", "c"]).ids.tolist()
        ['a', 'b', 'c']
        """
        check_flag("directed", directed, optional=True)
        check_duplicates(duplicates)
        src, dst = as_ids(src, "src"), as_ids(dst, "dst")
        if len(src) != len(dst):
            raise ValueError(f"src has {len(src)} ids but dst has {len(dst)}; they must pair up")
        weights = _checked_weights(weights, src, dst)
        if ids is None:
            distinct, (tails, heads) = number_by_id([src, dst])
            names = Ids(distinct)
        else:
            names = Ids.given(ids)
            tails, heads = names.rows(src, "src"), names.rows(dst, "dst")
        edges, placement = Edges(tails, heads, weights), (device, memory, comm, partition, balance)
        return cls._from_rows(edges, names, duplicates, bool(directed), *placement)

    @classmethod
    @collective
    def from_pandas(
        cls,
        frame: Any,
        source: str | int | None = None,
        target: str | int | None = None,
        weight: str | int | None = True,
        *,
        directed: bool | None = None,
        duplicates: str | None = None,
        ids: Any = None,
        device: Devices = None,
        memory: int | None = None,
        comm: Any = None,
        partition: str = "oec",
        balance: str = "edges",
    ) -> Graph:
        """The graph with an edge for each row of a DataFrame.

        The columns are chosen as in `read`, and the other arguments are those of `from_edges`.

        Examples
        --------
        >>> import pandas as pd
        >>> import gpugraph as gg
        >>> flights = pd.DataFrame({"km": [305], "leaves": ["OSL"], "lands": ["BGO"]})
        >>> gg.Graph.from_pandas(flights, "leaves", "lands", "km").ids.tolist()
        ['BGO', 'OSL']
        """
        from gpugraph.graph.convert.frames import Reading, listing_of

        reading = Reading(source=source, target=target, weight=weight)
        listing = listing_of(frame, reading, ids)
        reading.warn()
        return listing.graph(directed, duplicates, device, memory, comm, partition, balance)

    @classmethod
    @collective
    def from_networkx(
        cls,
        G: Any,
        weight: Any = True,
        *,
        directed: bool | None = None,
        duplicates: str | None = None,
        device: Devices = None,
        memory: int | None = None,
        comm: Any = None,
        partition: str = "oec",
        balance: str = "edges",
    ) -> Graph:
        """A copy of a NetworkX graph. Its nodes are the ids, in their order.

        `weight` names an edge attribute, which counts as 1 where it is missing; None for no
        weights. By default it is "weight". Parallel edges merge as in `from_edges`.

        Examples
        --------
        >>> import networkx as nx
        >>> import gpugraph as gg
        >>> gg.Graph.from_networkx(nx.path_graph("cab")).ids.tolist()
        ['c', 'a', 'b']
        """
        from gpugraph.graph.convert.networkx import listing_of

        listing = listing_of(G, None if weight is False else weight)
        return listing.graph(directed, duplicates, device, memory, comm, partition, balance)

    @property
    def n_vertices(self) -> int:
        return self._csr.n

    @property
    def n_edges(self) -> int:
        """An undirected edge counts once, and so does a self-loop."""
        return self._entries if self._directed else (self._entries + self._loops) // 2

    @property
    def directed(self) -> bool:
        return self._directed

    @property
    def device(self) -> str | list[str]:
        """``"cpu"`` or ``"cuda:N"``, or a list of those if the graph was given several."""
        names = [device.name for device in self._devices]
        return names if len(names) > 1 else names[0]

    @property
    def ids(self) -> np.ndarray:
        """The id of each row."""
        return self._names().values

    def index(self, ids: Any) -> Any:
        """The row of one id, or an array of the rows of several.

        Examples
        --------
        >>> import gpugraph as gg
        >>> graph = gg.Graph.from_edges(["b", "b"], ["a", "c"])
        >>> graph.index("c"), graph.index(["b", "a"]).tolist()
        (2, [1, 0])
        """
        names = self._names()
        is_tuple_id = isinstance(ids, tuple) and any(isinstance(i, tuple) for i in names.values[:1])
        if is_tuple_id or isinstance(ids, str | bytes) or not np.iterable(ids):
            return int(names.rows(as_ids([ids], "ids"), "ids")[0])
        return names.rows(as_ids(ids, "ids"), "ids")

    def to_scipy(self) -> sp.csr_array:
        """A copy of the adjacency matrix, with sorted rows and float64 or float32 weights.

        Examples
        --------
        >>> import gpugraph as gg
        >>> gg.Graph.from_edges(["a"], ["b"], [2.5]).to_scipy().toarray().tolist()
        [[0.0, 2.5], [2.5, 0.0]]
        """
        self._verify()
        indptr, indices, weights = map(to_host, self._csr)
        index_type = np.int32 if len(indices) <= MOST_ENTRIES else np.int64
        arrays: tuple[np.ndarray, ...] = (
            np.array(weights, weight_type(weights.dtype)),
            np.array(indices, index_type),
            np.array(indptr, index_type),
        )
        return sp.csr_array(arrays, shape=(self.n_vertices, self.n_vertices))

    def to_frame(self, /, **columns: Any) -> Any:
        """Results as a DataFrame that is indexed by id, with a column for each keyword.

        Sparse matrices, as from `edge_bc`, give a row for each edge, by source and target.

        Examples
        --------
        >>> import gpugraph as gg
        >>> graph = gg.Graph.from_edges(["b", "b"], ["a", "c"])
        >>> graph.to_frame(betweenness=gg.bc(graph))["betweenness"].idxmax()
        'b'
        """
        from gpugraph.graph.convert.frames import to_frame

        return to_frame(self, columns)

    @collective
    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the graph as ``.npy`` arrays and a JSON header, which `read` maps without loading.

        A graph already saved there is replaced, or else left whole. Under MPI, rank 0 writes.

        Examples
        --------
        >>> import tempfile
        >>> import gpugraph as gg
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     gg.Graph.from_edges(["a"], ["b"]).save(folder)
        ...     gg.read(folder).ids.tolist()
        ['a', 'b']
        """
        from gpugraph.graph.folder import save

        self._verify()
        if not self._comm.rank:
            save(self, Path(folder).expanduser())

    def __repr__(self) -> str:
        kind = "directed" if self._directed else "undirected"
        text = f"{self.n_vertices:,} vertices, {self.n_edges:,} {kind} edges, on {self._place()}"
        if self._conflict:
            edge = self._edge_name(self._conflict)
            text += f"; edge {edge} was given different weights, see duplicates="
        return f"<gpugraph.Graph: {text}>"

    def _repr_html_(self) -> str:
        ids = range(self.n_vertices) if self._ids is None else self.ids
        facts: dict[str, object] = {
            "vertices": f"{self.n_vertices:,}",
            "edges": f"{self.n_edges:,} {'directed' if self._directed else 'undirected'}",
            "ids": _html.first_few(ids),
            "device": self._place(),
        }
        if self._conflict:
            edge = _html.first_few(self._edge_name(self._conflict))
            facts["note"] = f"edge ({edge}) was given different weights, see duplicates="
        return _html.card("gpugraph.Graph", facts)

    @classmethod
    def _from_rows(
        cls,
        edges: Edges,
        names: Ids,
        duplicates: str | None,
        directed: bool | None,
        *placement: Any,
    ) -> Graph:
        """With `directed=None` the edges are arcs, and the graph undirected if they pair up."""
        graph = cls.__new__(cls)
        graph._start(names, *placement)
        with graph._device.active():
            graph._adopt_edges(edges, len(names.values), directed, duplicates)
        graph._compare_ranks()
        return graph

    @classmethod
    def _unverified(
        cls,
        origin: str,
        csr: Csr,
        names: Ids | None,
        directed: bool,
        loops: int,
        conflict: Any,
        **placement: Any,
    ) -> Graph:
        """From arrays that are said to be canonical. `_verify` checks that when they are used."""
        graph = cls.__new__(cls)
        graph._start(names, **placement)
        graph._csr, graph._directed, graph._loops, graph._conflict = csr, directed, loops, conflict
        graph._unchecked = origin
        graph._compare_ranks()
        return graph

    def _start(
        self, names: Ids | None, device: Any, memory: Any, comm: Any, partition: str, balance: str
    ) -> None:
        check_choice("partition", partition, PARTITIONS)
        check_choice("balance", balance, BALANCES)
        self._ids, self._identity = names, "graph"
        self._conflict: tuple[int, int] | None = None
        super().__init__(device, memory, comm, partition, balance)

    def _compare_ranks(self) -> None:
        if self._comm.size == 1:
            return
        digest = graph_checksum(self._csr, self._given_ids)
        kind = "directed" if self._directed else "undirected"
        self._identity = (
            f"<{self.n_vertices:,} vertices, {self.n_edges:,} {kind} edges, checksum {digest:08x}, "
            f"partition={self._partition!r}, balance={self._balance!r}>"
        )
        self._comm.require_alike(self._identity, "be given the same graph, but their graphs differ")

    @property
    def _given_ids(self) -> np.ndarray | None:
        return None if self._ids is None else self._ids.values

    def _adopt(self, csr: Csr, chunks: Chunks, findings: Findings, directed: bool) -> None:
        self._csr, self._loops, self._directed = csr, findings.loops, directed
        if (whole := chunks.whole) and self._may_be_resident():
            columns = whole.columns.astype(np.int32, copy=False)
            self._resident = Pattern(self._device, whole.offsets, columns, directed)
            if self._device.memory is None:  # a budget is better spent on what the call needs
                self._resident_weights = Weights(whole.weights)

    def _adopt_edges(
        self, edges: Edges, n: int, directed: bool | None, duplicates: str | None
    ) -> None:
        csr, conflict = merge(self._device, edges, n, duplicates or "min", directed is False)
        self._conflict = None if duplicates else conflict
        chunks = Chunks(self._device, csr)
        findings = chunks.check()
        directed = chunks.unmirrored() is not None if directed is None else directed
        self._adopt(csr, chunks, findings, directed)

    def _names(self) -> Ids:
        if self._ids is None:
            self._ids = Ids(np.arange(self.n_vertices))
        return self._ids

    def _edge_name(self, rows: tuple[int, int]) -> tuple[Any, ...]:
        return tuple(self.ids.item(row) for row in rows)

    def _weights(self, on_host: bool = False) -> Weights:
        if self._conflict:
            raise ValueError(
                f"edge {self._edge_name(self._conflict)} was given different weights; build the "
                "graph with duplicates='min', 'max' or 'sum' (--duplicates) to say which counts"
            )
        return super()._weights(on_host)

    def _describe_entry(self, position: int) -> str:
        edge = self._edge_name(self._csr.entry(position))
        return f"edge {edge} has weight {self._csr.weights[position]}"

    def _describe_asymmetry(self) -> str:
        """Why this graph is directed."""
        self._verify()
        with self._device.active():
            self._drop_layouts()  # they could leave no room, and the call is failing anyway
            position = Chunks(self._device, self._csr).unmirrored()
        if position is None:
            return "it was built with directed=True, though every edge has its opposite"
        tail, head = self._csr.entry(position)
        start, end = self._csr.indptr[head : head + 2].tolist()
        if len(mirror := np.flatnonzero(to_host(self._csr.indices[start:end]) == tail)):
            return " but ".join(map(self._describe_entry, (position, start + int(mirror[0]))))
        return (
            f"it has edge {self._edge_name((tail, head))} but not {self._edge_name((head, tail))}"
        )


def as_graph(graph: Any, directed: bool | None, device: Devices) -> Graph:
    """What an algorithm's `graph`, `directed` and `device` arguments describe."""
    if not isinstance(graph, Graph):
        return Graph(graph, directed=directed, device=device)
    check_flag("directed", directed, optional=True)
    names = None if device is None else canonical_names(device, graph._comm.local_rank)
    for name, asked, fixed in (
        ("directed", directed, graph.directed),
        ("device", names and (names if len(names) > 1 else names[0]), graph.device),
    ):
        if asked is not None and asked != fixed:
            raise ValueError(
                f"{name}={asked!r} contradicts the Graph, which has {name}={fixed!r}; "
                f"pass {name}= when building the Graph"
            )
    return graph


def _checked_weights(weights: Any, src: np.ndarray, dst: np.ndarray) -> np.ndarray:
    if weights is None:
        return np.ones(len(src))
    weights = np.asarray(to_host(weights))
    _matrix.check_real(weights.dtype, "weights")
    if weights.shape != src.shape:
        raise ValueError(f"weights has shape {weights.shape}, but there are {len(src)} edges")
    if len(missing := np.flatnonzero(np.isnan(weights))):
        at = missing[0]
        edge = src.item(at), dst.item(at)
        raise ValueError(f"weights[{at}], for edge {edge}, is NaN; drop the edge or give a number")
    return weights
