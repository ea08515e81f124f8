"""Pickles name modules, so those that have moved still answer to their old names."""

import importlib
import sys
from types import ModuleType

_MOVED = {
    "comm": "runtime.comm",
    "device": "runtime.device",
    "_ids": "graph.ids",
    "algos._calls": "algos.inputs",
    "algos.betweenness": "algos.centrality.betweenness",
    "algos.closeness": "algos.centrality.closeness",
    "algos._course": "algos.centrality.search_graph",
    "algos._searches": "algos.centrality.searches",
    "layouts.folding": "algos.centrality.folding",
    "layouts.lengths": "algos.centrality.lengths",
    "layouts.tiles": "algos.centrality.tiles",
    "algos.communities": "algos.communities.louvain",
    "algos._multilevel": "algos.communities.multilevel",
    "algos._partitions": "algos.communities.objective",
    "layouts.levels": "algos.communities.levels",
    "layouts.spilled": "algos.communities.host_level",
    "algos._parts.levels": "algos.communities.streamed",
    "algos._parts.moves": "algos.communities.streamed_moves",
    "algos._parts.contraction": "algos.communities.streamed_contraction",
    "algos.components": "algos.components.weak",
    "algos.pagerank": "algos.ranking.pagerank",
    "algos.paths": "algos.paths.single_source",
    "algos._parts.paths": "algos.paths.streamed",
    "algos.programs": "algos.programs.vertex_program",
    "algos._engines": "algos.programs.engines",
    "algos._program_data": "algos.programs.user_data",
    "algos._sweeps": "algos.programs.sweeps",
    "algos._parts.sweeps": "algos.programs.streamed",
    "algos.triangles": "algos.intersections.triangles",
    "algos.scan": "algos.intersections.scan",
    "algos._scan_results": "algos.intersections.scan_results",
    "algos._counting": "algos.intersections.counting",
    "algos._parts.counting": "algos.intersections.streamed",
    "algos._parts.scan": "algos.intersections.streamed_scan",
    "layouts.csr": "layouts.checks",
    "layouts.pattern": "layouts.device_graph",
    "layouts.host": "layouts.host_graph",
    "layouts.inflow": "layouts.in_edges",
    "layouts.parts": "layouts.partitions",
    "layouts.streams": "layouts.chunks",
    "kernels.arrays": "kernels.primitives.types",
}


def install() -> None:
    for old, new in _MOVED.items():
        moved = vars(importlib.import_module(f"gpugraph.{new}"))
        module = sys.modules.setdefault(f"gpugraph.{old}", ModuleType(old))
        vars(module).update(moved | vars(module))
