"""`Graph`. This package is the one place where input is checked and converted."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np
import scipy.sparse as sp

from gpugraph.graph import build, html, per_edge, pickling, saved
from gpugraph.graph.collective import collective
from gpugraph.graph.convert import networkx
from gpugraph.graph.convert.columns import ColumnChoice
from gpugraph.graph.devices import Devices
from gpugraph.graph.ids import as_ids
from gpugraph.graph.placed import PlacedGraph, Placement
from gpugraph.runtime.comm import Comm

__all__ = ["Graph"]


class Operations(Protocol):
    """The methods that need algorithms, which lie in a layer above: `algos/structure`."""

    def degree(self, graph: Graph, direction: str, weighted: bool, /) -> np.ndarray: ...
    def subgraph(self, graph: PlacedGraph, rows_or_mask: Any, /) -> PlacedGraph: ...
    def largest_component(self, graph: PlacedGraph, strong: bool, /) -> PlacedGraph: ...
    def reverse(self, graph: PlacedGraph, /) -> PlacedGraph: ...
    def to_undirected(self, graph: PlacedGraph, duplicates: str | None, /) -> PlacedGraph: ...


class Graph:
    """A checked graph on a device. Build it once to call many functions on it.

    Parameters
    ----------
    matrix : SciPy or CuPy sparse matrix, 2-D array, or dense or sparse PyTorch tensor
        ``matrix[u, v]`` is the edge u → v. Repeated entries add up. A stored zero is an edge of
        weight 0, but in a dense array zero and inf are no edge. A DataFrame's columns are matched
        to its rows by name. The graph may share the matrix's arrays: it never changes them, and
        nor may you.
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
    results : {"host", "device"}
        With "device", every function leaves its result where it was computed. On a GPU that gives
        CuPy's arrays, and its ``csr_matrix`` of float64 for a value per edge.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.Graph([[0, 1, 0], [1, 0, 1], [0, 1, 0]], device="cpu")
    <gpugraph.Graph: 3 vertices, 2 undirected edges, on cpu>
    """

    _operations: ClassVar[Operations]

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
        results: str = "host",
    ) -> None:
        placement = Placement(device, memory, comm, partition, balance, results)
        self._placed = build.from_matrix(matrix, directed, duplicates, ids, placement)

    @classmethod
    @collective
    def from_edges(
        cls,
        src: Any,
        dst: Any = None,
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
        results: str = "host",
    ) -> Graph:
        """The graph with an edge from each ``src[i]`` to ``dst[i]``.

        Parameters
        ----------
        src, dst : sequences of vertex ids
            Numbers, strings, or anything else that can be hashed and sorted. Integer tensors
            and CuPy arrays stay on their GPU. Without `dst`, `src` holds both as its two rows, as
            PyTorch Geometric's ``edge_index`` does.
        weights : sequence of numbers, optional
            By default, 1.
        directed : bool
            Unless true, an edge may be listed in either direction or both.
        duplicates : {"min", "max", "sum"}, optional
            How the weights of a repeated edge merge. By default they never add up: the smallest
            is kept, and the graph's repr says how many rows merged, and if their weights differed.
        ids : sequence, optional
            The vertices in row order, isolated ones included. By default the distinct ids, sorted.
        device, memory, comm, partition, balance, results
            As for `Graph`.

        Examples
        --------
        >>> import gpugraph as gg
        >>> gg.Graph.from_edges(["b", "b"], ["a", "c"]).ids.tolist()
        ['a', 'b', 'c']
        """
        placement = Placement(device, memory, comm, partition, balance, results)
        return cls._of(build.from_ends(src, dst, weights, directed, duplicates, ids, placement))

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
        results: str = "host",
    ) -> Graph:
        """The graph with an edge for each row of a pandas, Polars or Arrow table.

        The columns are chosen as in `read`, and the named levels of an index count as columns. The
        other arguments are those of `from_edges`.

        Examples
        --------
        >>> import pandas as pd
        >>> import gpugraph as gg
        >>> flights = pd.DataFrame({"km": [305], "leaves": ["OSL"], "lands": ["BGO"]})
        >>> gg.Graph.from_pandas(flights, "leaves", "lands", "km").ids.tolist()
        ['BGO', 'OSL']
        """
        from gpugraph.graph.convert import frames  # pandas is slow to import

        choice = ColumnChoice(source=source, target=target, weight=weight)
        listing = frames.listing_of(frame, choice, ids)
        choice.warn()
        placement = Placement(device, memory, comm, partition, balance, results)
        return cls._of(build.from_listing(listing, directed, duplicates, placement))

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
        results: str = "host",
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
        listing = networkx.listing_of(G, None if weight is False else weight)
        placement = Placement(device, memory, comm, partition, balance, results)
        return cls._of(build.from_listing(listing, directed, duplicates, placement))

    @property
    def n_vertices(self) -> int:
        return self._placed.n_vertices

    @property
    def n_edges(self) -> int:
        """The number of edges. An undirected edge counts once, and so does a self-loop."""
        return self._placed.n_edges

    @property
    def directed(self) -> bool:
        return self._placed.directed

    @property
    def device(self) -> str | list[str]:
        """``"cpu"`` or ``"cuda:N"``, or a list of those if the graph was given several."""
        names = [device.name for device in self._placed.devices]
        return names if len(names) > 1 else names[0]

    @property
    def ids(self) -> np.ndarray:
        """The id of each row."""
        return self._placed.data.ids.values

    def index(self, ids: Any) -> Any:
        """The row of one id, or an array of the rows of several.

        Examples
        --------
        >>> import gpugraph as gg
        >>> graph = gg.Graph.from_edges(["b", "b"], ["a", "c"])
        >>> graph.index("c"), graph.index(["b", "a"]).tolist()
        (2, [1, 0])
        """
        names = self._placed.data.ids
        is_tuple_id = isinstance(ids, tuple) and any(isinstance(i, tuple) for i in names.values[:1])
        if is_tuple_id or isinstance(ids, str | bytes) or not np.iterable(ids):
            return int(names.rows(as_ids([ids], "ids"), "ids")[0])
        return names.rows(as_ids(ids, "ids"), "ids")

    def degree(self, direction: str = "both", weighted: bool = False) -> np.ndarray:
        """How many edges each vertex has. As in NetworkX, a self-loop counts at both its ends.

        Parameters
        ----------
        direction : {"both", "out", "in"}
            Which arcs of a directed graph count.
        weighted : bool
            Add up the weights, as float64, rather than count in int64.

        Examples
        --------
        >>> import gpugraph as gg
        >>> graph = gg.Graph.from_edges([0, 0], [1, 2], [2, 0.5], directed=True)
        >>> graph.degree().tolist(), graph.degree("in", weighted=True).tolist()
        ([2, 1, 1], [0.0, 2.0, 0.5])
        """
        return self._operations.degree(self, direction, weighted)

    @collective
    def subgraph(self, rows_or_mask: Any) -> Graph:
        """The graph of some vertices and the edges among them, with their ids and weights.

        It takes a list of rows, whose order it keeps, or a boolean for each row. So for any result,
        ``result[rows_or_mask]`` lines up with the subgraph's rows.

        Examples
        --------
        >>> import gpugraph as gg
        >>> graph = gg.Graph.from_edges([10, 20, 30], [20, 30, 40])
        >>> part = graph.subgraph(graph.index([10, 30, 40]))
        >>> part.ids.tolist(), part.n_edges
        ([10, 30, 40], 1)
        """
        return self._of(self._operations.subgraph(self._placed, rows_or_mask))

    @collective
    def largest_component(self, strong: bool = False) -> Graph:
        """The `subgraph` of the component with the most vertices; of equal ones, the first.

        In a directed graph, that is a weak component unless `strong`.

        Examples
        --------
        >>> import gpugraph as gg
        >>> graph = gg.Graph.from_edges([*"abcx"], [*"bcby"], directed=True)
        >>> graph.largest_component().ids.tolist(), graph.largest_component(True).ids.tolist()
        (['a', 'b', 'c'], ['b', 'c'])
        """
        return self._of(self._operations.largest_component(self._placed, strong))

    @collective
    def reverse(self) -> Graph:
        """The graph with every arc turned round.

        Examples
        --------
        >>> import gpugraph as gg
        >>> gg.Graph.from_edges([0], [1], directed=True).reverse().to_scipy().toarray().tolist()
        [[0.0, 0.0], [1.0, 0.0]]
        """
        return self._of(self._operations.reverse(self._placed))

    @collective
    def to_undirected(self, duplicates: str | None = None) -> Graph:
        """The graph with an edge wherever this one has an arc either way.

        `duplicates` is "min", "max" or "sum", and says how the weights of opposite arcs merge.
        Without it, a call that needs weights refuses a graph in which those differed.

        Examples
        --------
        >>> import gpugraph as gg
        >>> graph = gg.Graph.from_edges([0, 1], [1, 0], [2, 3], directed=True)
        >>> graph.to_undirected("sum").to_scipy().toarray().tolist()
        [[0.0, 5.0], [5.0, 0.0]]
        """
        return self._of(self._operations.to_undirected(self._placed, duplicates))

    def to_scipy(self) -> sp.csr_array:
        """A copy of the adjacency matrix, with sorted rows and float64 or float32 weights.

        Examples
        --------
        >>> import gpugraph as gg
        >>> gg.Graph.from_edges(["a"], ["b"], [2.5]).to_scipy().toarray().tolist()
        [[0.0, 2.5], [2.5, 0.0]]
        """
        self._placed.verify()
        return self._placed.data.to_scipy()

    def to_frame(self, /, **columns: Any) -> Any:
        """Results as a DataFrame that is indexed by id, with a column for each keyword.

        A dict goes by id, and so does a Series that is indexed by ids.
        Sparse matrices, as from `edge_bc`, give a row for each edge, by source and target.

        Examples
        --------
        >>> import gpugraph as gg
        >>> graph = gg.Graph.from_edges(["b", "b"], ["a", "c"])
        >>> graph.to_frame(betweenness=gg.bc(graph))["betweenness"].idxmax()
        'b'
        """
        from gpugraph.graph.convert import frames  # pandas is slow to import

        return frames.to_frame(self._placed, columns)

    def on_edges(self, result: Any, source: Any, target: Any, weights: Any = None) -> np.ndarray:
        """A result for edges, with one value for each row of your own list of edges.

        Parameters
        ----------
        result : sparse matrix
            As from `edge_bc` or `similarity`.
        source, target : sequences of vertex ids
            The ends of your edges. An undirected edge is found either way round.
        weights : sequence of numbers, optional
            Your edges' lengths. With them, a parallel edge that is longer than the graph's gets 0,
            and equally short ones share the value. Without them, each gets the whole value.

        Examples
        --------
        >>> import gpugraph as gg
        >>> source, target, km = [2, 2, 1], [1, 3, 2], [1, 4, 5]
        >>> graph = gg.Graph.from_edges(source, target, km, duplicates="min")
        >>> graph.on_edges(gg.edge_bc(graph), source, target, km).tolist()
        [2.0, 2.0, 0.0]
        """
        self._placed.verify()
        return per_edge.on_edges(self._placed.data, result, source, target, weights)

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
        self._placed.verify()
        if not self._comm.rank:
            saved.save(self._placed.data, Path(folder).expanduser())

    def __repr__(self) -> str:
        data = self._placed.data
        place = self._comm.describe(self.device)
        text = f"{self.n_vertices:,} vertices, {data.describe_edges()} edges, on {place}"
        note = self._note_on_repeats(str)
        return f"<gpugraph.Graph: {text}{note and '; '}{note}>"

    def _repr_html_(self) -> str:
        data = self._placed.data
        ids = range(self.n_vertices) if data.given_ids is None else self.ids
        facts: dict[str, object] = {
            "vertices": f"{self.n_vertices:,}",
            "edges": data.describe_edges(),
            "ids": html.first_few(ids),
            "device": self._comm.describe(self.device),
        }
        if note := self._note_on_repeats(lambda edge: f"({html.first_few(edge)})"):
            facts["note"] = note
        return html.card("gpugraph.Graph", facts)

    def _note_on_repeats(self, spell: Callable[[tuple[Any, ...]], str]) -> str:
        """What was merged without a rule, if anything. `spell` writes an edge's ids."""
        data = self._placed.data
        notes = [data.describe_repeats()] if data.unsettled_repeats else []
        if data.conflict:
            notes.append(f"edge {spell(data.edge_name(data.conflict))} was given different weights")
        return f"{' and '.join(notes)}, see duplicates=" if notes else ""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_placed": pickling.pack(self._placed)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        packed = state.get("_placed") or pickling.take_version_1(state)
        vars(self).update(state, _placed=pickling.unpack(packed))

    def __copy__(self) -> Self:
        """A graph that shares this one's layouts and ranks, which a pickle would leave out."""
        twin = self._of(self._placed)
        vars(twin).update(vars(self))
        return twin

    @classmethod
    def _of(cls, placed: PlacedGraph) -> Self:
        graph = cls.__new__(cls)
        graph._placed = placed
        return graph

    @property
    def _comm(self) -> Comm:
        """The ranks, for `collective`."""
        return self._placed.comm
