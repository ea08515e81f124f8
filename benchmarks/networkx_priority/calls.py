"""A usual call of each function that the back end offers, and some that end sooner."""

import collections
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import networkx as nx
from networkx.utils.backends import _registered_algorithms
from scipy.sparse.linalg import ArpackError

import _gpugraph_networkx

# Calls besides the one with only the required arguments.
VARIANTS: dict[str, list[dict[str, Any]]] = {
    "all_pairs_dijkstra": [{"cutoff": 5}],
    "all_pairs_dijkstra_path_length": [{"cutoff": 5}],
    "all_pairs_shortest_path": [{"cutoff": 1}],
    "all_pairs_shortest_path_length": [{"cutoff": 1}],
    "average_shortest_path_length": [{"weight": "weight"}],
    "betweenness_centrality": [{"k": 2}, {"k": 2, "weight": "weight"}],
    "closeness_centrality": [{"u": 0}, {"distance": "weight"}],
    "clustering": [{"nodes": 0}, {"weight": "weight"}],
    "diameter": [{"usebounds": True}, {"weight": "weight"}],
    "eccentricity": [{"v": 0}],
    "edge_betweenness_centrality": [{"k": 2}],
    "ego_graph": [{"undirected": True}],
    "katz_centrality": [{"alpha": 0.001}],
    "katz_centrality_numpy": [{"alpha": 0.001}],
    "pagerank": [{"weight": None}],
    "shortest_path": [{"source": 0}, {"source": 0, "target": -1, "weight": "weight"}],
    "shortest_path_length": [{"source": 0, "weight": "weight"}],
    "single_source_bellman_ford_path_length": [{"weight": "negative"}],
    "single_source_dijkstra_path_length": [{"cutoff": 5}, {"source": -1}],
    "single_source_shortest_path_length": [{"cutoff": 1}, {"source": -1}],
    "triangles": [{"nodes": 0}],
}
NODE_ARGUMENTS = "source", "target", "u", "v", "nodes"  # of a variant, given as places in the graph


class Call(NamedTuple):
    label: str
    name: str
    variant: dict[str, Any]

    def on(self, network: Any) -> Callable[..., Any]:
        """The call, with its arguments chosen beforehand so that they are not timed."""
        bare = _registered_algorithms[self.name]
        function = getattr(sys.modules[bare.__module__], bare.__name__)  # with all its decorators
        nodes = list(network)
        parameters = inspect.signature(function).parameters
        usual = _usual_arguments(nodes)
        options = {
            key: usual[key]()
            for key, one in parameters.items()
            if key in usual and (one.default is one.empty or key in ("seed", "ebunch"))
        }
        for key, value in self.variant.items():
            options[key] = nodes[value] if key in NODE_ARGUMENTS else value
        return functools.partial(_finished, function, network, **options)


def _usual_arguments(nodes: list[Any]) -> dict[str, Callable[[], Any]]:
    return {
        **dict.fromkeys(["source", "n", "node1"], lambda: nodes[0]),
        **dict.fromkeys(["target", "node2"], lambda: nodes[-1]),
        **dict.fromkeys(["nodes", "row_order", "targets"], lambda: nodes[::2]),
        "sources": lambda: nodes[:3],
        "communities": lambda: [set(nodes[::2]), set(nodes[1::2])],
        "ebunch": lambda: list(zip(nodes, nodes[3:], strict=False)),
        "distance": lambda: 2,
        "k": lambda: 3,
        "seed": lambda: 0,
    }


def _finished(function: Callable[..., Any], network: Any, **options: Any) -> bool:
    """Make the call, and go through any iterator that it returns. False if it is an error."""
    try:
        result = function(network, **options)
        if isinstance(result, Iterator):
            collections.deque(result, 0)
    except (nx.NetworkXException, ArpackError, KeyError, ValueError, ZeroDivisionError):
        return False
    return True


def every_call() -> Iterator[Call]:
    for name in _gpugraph_networkx.describe()["functions"]:
        if "networkx" not in _registered_algorithms[name].backends:
            continue  # version 3.6 has no Leiden to compare with
        for variant in [{}, *VARIANTS.get(name, [])]:
            spelt = ", ".join(f"{key}={value!r}" for key, value in variant.items())
            yield Call(f"{name}({spelt})", name, variant)
