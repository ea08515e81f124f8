"""What Louvain and Leiden share, on one layer or several: checking the options, and the driver."""

from __future__ import annotations

import logging
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.labels import checked_labels
from gpugraph.algos.communities.layers import Layer, Modularity, Potts
from gpugraph.algos.communities.multilevel import Optimizer, nested_levels
from gpugraph.algos.communities.objective import NodeWeights
from gpugraph.algos.communities.result import Communities
from gpugraph.algos.runner import run_driver, without_running
from gpugraph.graph.arguments import (
    Seed,
    check_choice,
    check_flag,
    check_progress,
    check_whole_number,
    checked_number,
    checked_seed,
)
from gpugraph.graph.data import GraphData
from gpugraph.graph.per_vertex import amounts_by_row
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.communities.gains import BATCHES
from gpugraph.runtime.arrays import Array

OBJECTIVES = ("modularity", "cpm")
METHODS = ("auto", "sort")
MAX_BATCHES = 2**20

_log = logging.getLogger("gpugraph")


@dataclass
class Search:
    """The options of `louvain` that can be checked without the graph."""

    name: str  # "Louvain" or "Leiden"
    objective: str
    weighted: bool
    resolution: float
    max_levels: int | None
    tol: float
    method: str
    batches: int | None
    progress: bool | None

    def __post_init__(self) -> None:
        check_choice("objective", self.objective, OBJECTIVES)
        check_flag("weighted", self.weighted)
        check_progress(self.progress)
        self.resolution = checked_number("resolution", self.resolution)
        self.tol = checked_number("tol", self.tol)
        if self.max_levels is not None:
            check_whole_number("max_levels", self.max_levels, 1)
        check_choice("method", self.method, METHODS)
        if self.batches is not None:
            _check_batches(self.batches, self.method)

    def run(
        self,
        graphs: Sequence[PlacedGraph],
        layer_weights: Sequence[float],
        node_weights: Any,
        seed: Seed,
        initial: Any,
    ) -> Communities:
        """The communities that these layers share. The call runs where the first one lies."""
        first, *others = graphs
        salt_seed = checked_seed(seed, first.comm)
        if initial is not None:
            initial = checked_labels("initial", initial, first.data)
        sizes = self._checked_node_weights(node_weights, first.data)
        if not first.n_vertices:
            no_labels = np.zeros(0, np.int32)
            return without_running(first, Communities(no_labels, 0.0, [no_labels], 0.0))

        names = (
            [f"{self.name} on graphs[{at}]" for at in range(len(graphs))] if others else [self.name]
        )

        def driver(call: Call) -> tuple[tuple[float, float], Iterable[Array]]:
            if call.streamed or call.low_memory or call.device.memory is not None:
                for other in others:
                    other.drop_layouts()
            placed = call.graph, *(other.beside(call.graph) for other in others)
            layers = [
                Layer.of(call, graph, weight, self.weighted, needed_by)
                for graph, weight, needed_by in zip(placed, layer_weights, names, strict=True)
            ]
            return self._search(call, layers, sizes, salt_seed, initial)

        kind = self.name, self.objective, self.weighted, *(one.data.n_entries for one in others)
        (modularity, quality), (labels, *finer) = run_driver(
            first, driver, driver, kind=kind, progress=self.progress
        )
        return Communities(labels, modularity, [*finer, labels], quality)

    def _search(
        self,
        call: Call,
        layers: Sequence[Layer],
        sizes: NodeWeights,
        seed: int,
        initial: np.ndarray | None,
    ) -> tuple[tuple[float, float], Iterable[Array]]:
        """The modularity and the quality; and the labels, followed by the finer levels."""
        is_potts = self.objective == "cpm"
        sought = (
            Potts(layers, self.resolution, sizes)
            if is_potts
            else Modularity(layers, self.resolution)
        )
        by_sorting = self.method == "sort"
        how = "sorting" if by_sorting else "hash tables, which are faster than sorting"
        _log.info("%s: adding up edges by %s", self.name, how)
        with call.progress(None, "level") as bar:
            optimizer = Optimizer(
                sought.objective,
                refines=self.name == "Leiden",
                by_sorting=by_sorting,
                batches=int(self.batches or BATCHES),
                tol=self.tol,
                max_levels=self.max_levels,
                salts=random.Random(seed),
                bar=bar,
            )
            best = optimizer.best_run(initial)
        return sought.report(best.communities), nested_levels(call.device, best)

    def _checked_node_weights(self, given: Any, graph: GraphData) -> NodeWeights:
        if given is None:
            return NodeWeights.of(None, graph.n_vertices)
        if self.objective != "cpm":
            raise ValueError(f"node_weights needs objective='cpm', not {self.objective!r}")
        return NodeWeights.of(amounts_by_row("node_weights", given, graph), graph.n_vertices)


def _check_batches(batches: int, method: str) -> None:
    check_whole_number("batches", batches, 1)
    if method != "sort":
        raise ValueError(f"batches={batches} needs method='sort', not {method!r}")
    if batches > MAX_BATCHES:
        raise ValueError(f"batches={batches} must be at most {MAX_BATCHES:,}")
