"""Lets the pickles of release 6e84d68 load, though the modules that they name have moved.

That release pickled a `Graph` or a `ScanIndex` with all its caches. Their classes and functions
load as the inert stand-ins below, from which `__setstate__` takes the data and drops the rest.
"""

import importlib
import sys
from types import ModuleType
from typing import Any, Self

# For each module that pickles name: what they look up there, and where that is now.
_MOVED = {
    "_placed": {"_TooLarge": "graph.placed._TooLarge"},
    "algos._scan_results": {
        "Clusters": "algos.intersections.scan_results.Clusters",
        "Sweep": "algos.intersections.scan_results.Sweep",
    },
    "algos.communities": {"_Communities": "algos.communities.result.Communities"},
    "algos.pagerank": {"_NotConverged": "algos.ranking.convergence.NotConverged"},
    "algos.programs": {"_Result": "algos.programs.result.Result"},
    "algos.scan": {
        "_Clusters": "algos.intersections.scan_results.Clusters",
        "_Sweep": "algos.intersections.scan_results.Sweep",
    },
}
_PUBLIC = {
    "algos.betweenness": "bc edge_bc",
    "algos.closeness": "closeness harmonic",
    "algos.communities": "leiden louvain modularity",
    "algos.components": "connected_components",
    "algos.pagerank": "pagerank",
    "algos.paths": "bfs predecessors sssp",
    "algos.programs": "VertexProgram run",
    "algos.scan": "ScanIndex scan",
    "algos.triangles": "clustering common_neighbors similarity triangles",
}
_CACHED_OBJECTS = {
    "_ids": "Ids",
    "algos._parts.counting": "work_bounds",
    "algos._parts.paths": "_weights_in",
    "algos._parts.sweeps": "_derived _derived_edges",
    "algos._sweeps": "_derive _in_degrees _origin _vertices _weight_values",
    "algos.pagerank": "_has_a_way_out _has_a_way_out_on_host _shares _shares_on_host",
    "comm": "Comm",
    "device": "Device",
    "layouts.folding": "Core Folded",
    "layouts.host": "Host",
    "layouts.inflow": "Inflow",
    "layouts.lengths": "Measured measured pruned_core",
    "layouts.levels": "Finest Passes resident",
    "layouts.oriented": "Oriented",
    "layouts.parts": "Part",
    "layouts.pattern": "Pattern",
    "layouts.streams": "Column HostRows",
    "layouts.weights": "Weights",
}
_CACHED_TUPLES = {
    "algos._sweeps": "Derived",
    "device": "Source",
    "distributed.mirrors": "Route",
    "kernels.arrays": "Arcs Arrivals Level Lists Rows",
    "layouts.csr": "Csr",
    "layouts.pattern": "DepthSample",
}


class _Object:
    # Caches were keyed by these methods.
    degrees = incoming_origin = in_degrees = out_degrees = symmetrised = transposed = None


class _Tuple(tuple[Any, ...]):
    def __new__(cls, *fields: Any) -> Self:
        return super().__new__(cls, fields)


def install(package: ModuleType) -> None:
    """Put each name where pickles look for it. It is called once `package` has its public names."""
    for module, moved in _MOVED.items():
        for name, place in moved.items():
            home, _, new_name = place.rpartition(".")
            _offer(module, name, getattr(importlib.import_module(f"gpugraph.{home}"), new_name))
    for module, names in _PUBLIC.items():
        for name in names.split():
            _offer(module, name, getattr(package, name))
    for stand_in, table in (_Object, _CACHED_OBJECTS), (_Tuple, _CACHED_TUPLES):
        for module, names in table.items():
            for name in names.split():
                _offer(module, name, stand_in)


def _offer(module: str, name: str, value: Any) -> None:
    """A module of that name may still exist. If so, `import gpugraph` has loaded it by now."""
    title = f"gpugraph.{module}"
    vars(sys.modules.setdefault(title, ModuleType(title))).setdefault(name, value)
