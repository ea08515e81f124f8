"""The graphs and calls whose pickles are kept. `record.py` and the tests share them."""

import argparse
import dataclasses
import inspect

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from gpugraph import cli

# Two triangles, a bridge, a hanging path and a loop.
TAILS, HEADS = list("aabcdeefggb"), list("bccdefgghib")
WEIGHTS = np.arange(1.0, len(TAILS) + 1)
LABELS = np.arange(9) // 3
EPS, MU = 0.6, 3


def lighter(value, weight, in_degree):
    return min(value, weight + in_degree)


def larger(value, incoming):
    return max(value, incoming)


def program():
    return gg.VertexProgram(lighter, "max", larger)


def build(**options):
    return gg.Graph.from_edges(TAILS, HEADS, WEIGHTS, **{"device": "cpu", **options})


def results_on(graph):
    """Every function's result. Calling them also fills the graph's caches."""
    weights = graph.to_scipy()
    results = {
        "bc": gg.bc(graph, cutoff=3),
        "weighted bc": gg.bc(graph, weighted=True),
        "edge_bc": gg.edge_bc(graph, cutoff=3),
        "closeness": gg.closeness(graph, direction="out"),
        "harmonic": gg.harmonic(graph, weighted=True, direction="out"),
        "bfs": gg.bfs(graph, 0),
        "sssp": gg.sssp(graph, 0),
        "sssp by sweeps": gg.sssp(graph, 0, method="gs"),
        "predecessors": gg.predecessors(graph, 0),
        "components": gg.connected_components(graph, method="gs"),
        "pagerank": gg.pagerank(graph),
        "unweighted pagerank": gg.pagerank(graph, weighted=False),
        "run": gg.run(graph, program(), LABELS * 9.0, edge_data={"weight": weights}),
    }
    if not graph.directed:
        results |= {
            "common_neighbors": gg.common_neighbors(graph, method="merge"),
            "similarity": gg.similarity(graph),
            "triangles": gg.triangles(graph),
            "clustering": gg.clustering(graph),
            "scan": gg.scan(graph, EPS, MU),
            "sweep": gg.ScanIndex(graph).sweep([0.4, EPS], MU),
            "louvain": gg.louvain(graph),
            "leiden": gg.leiden(graph),
            "modularity": gg.modularity(graph, LABELS),
        }
    return results


def as_plain(result):
    """The result as numbers, lists and dicts, which JSON holds."""
    if dataclasses.is_dataclass(result):
        return {name: as_plain(field) for name, field in vars(result).items()}
    if isinstance(result, dict):
        return {name: as_plain(field) for name, field in result.items()}
    return np.asarray(result.toarray() if sp.issparse(result) else result).tolist()


def public_signatures():
    """Each public function's and method's parameters: name, kind and default."""
    public = {name: getattr(gg, name) for name in gg.__all__}
    public |= {f"plot.{name}": getattr(gg.plot, name) for name in gg.plot.__all__}
    for name, subject in list(public.items()):
        if inspect.isclass(subject):
            members = inspect.getmembers(subject, inspect.isroutine)
            public |= {f"{name}.{member}": value for member, value in members if member[0] != "_"}
    return {
        name: [
            f"{one.name} {one.kind.name} {'required' if one.default is one.empty else one.default}"
            for one in inspect.signature(subject).parameters.values()
        ]
        for name, subject in public.items()
    }


def command_flags():
    """Each subcommand's flags, with what each takes."""
    (commands,) = (a for a in cli._parser()._actions if isinstance(a, argparse._SubParsersAction))
    return {
        name: {
            flag: {
                "nargs": action.nargs,
                "default": action.default,
                "type": getattr(action.type, "__name__", None),
                "required": action.required,
                "choices": action.choices and list(action.choices),
            }
            for action in parser._actions
            for flag in action.option_strings
        }
        for name, parser in commands.choices.items()
    }
