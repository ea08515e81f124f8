"""NetworkX's ForceAtlas2. It has the same forces, but other speeds, and so finds other places."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.algos.drawing.forceatlas2 import LIMIT
from gpugraph.algos.drawing.model import MAX_WEIGHT
from gpugraph.algos.drawing.start import MAX_COORDINATE
from gpugraph.graph.arguments import check_whole_number, checked_number, checked_positive
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import as_passes
from gpugraph.nx_backend._offers import Arguments, Declined, if_refused, offer

PAIRS_PER_VISIT = 5  # of nodes, whose forces NumPy adds up in the time of one visit


def _passes(arguments: Arguments) -> float:
    network, iterations = arguments["G"], arguments["max_iter"]
    if if_refused(check_whole_number, "max_iter", iterations, 0):
        return 0
    return as_passes(network, iterations * len(network) ** 2 / PAIRS_PER_VISIT)


def _objection(arguments: Arguments) -> str | None:
    if arguments["node_size"] is not None:
        return "nodes must have no node_size"
    if given := arguments["pos"]:  # NetworkX then ignores `dim`
        is_flat = all(np.shape(place) == (2,) for place in given.values())
    else:
        is_flat = arguments["dim"] == 2
    if not is_flat:
        return "positions must have two dimensions"
    return (
        if_refused(check_whole_number, "max_iter", arguments["max_iter"], 0)
        or if_refused(checked_positive, "scaling_ratio", arguments["scaling_ratio"], LIMIT)
        or if_refused(checked_positive, "jitter_tolerance", arguments["jitter_tolerance"], LIMIT)
        or if_refused(checked_number, "gravity", arguments["gravity"], LIMIT)
    )


@offer(_passes, _objection)
def forceatlas2_layout(
    G: Converted,
    pos: Any = None,
    max_iter: int = 100,
    jitter_tolerance: float = 1.0,
    scaling_ratio: float = 2.0,
    gravity: float = 1.0,
    distributed_action: bool = False,
    strong_gravity: bool = False,
    node_mass: Any = None,
    node_size: Any = None,
    weight: Hashable = None,
    linlog: bool = False,
    seed: Any = None,
    dim: int = 2,
    store_pos_as: Hashable = None,
) -> dict[Hashable, np.ndarray]:
    is_multigraph = G.network.is_multigraph()
    weighted = G.with_strengths(weight)
    if weighted.matrix.data.max(initial=0) > MAX_WEIGHT:
        raise Declined(f"weights must be at most {MAX_WEIGHT:g}")
    masses = None
    if node_mass is not None or is_multigraph:
        given = node_mass or {}
        masses = np.array([given.get(node, degree + 1) for node, degree in G.network.degree], float)
        if not ((masses >= 1 / LIMIT) & (masses <= LIMIT)).all():
            raise Declined(f"masses must be from {1 / LIMIT:g} to {LIMIT:g}")
    random = np.random.default_rng(int.from_bytes(seed.bytes(8)))
    positions = gg.layout(
        weighted.graph,
        iterations=max_iter,
        initial=_initial(G, pos, random) if pos else None,
        seed=random,
        scaling_ratio=scaling_ratio,
        gravity=gravity,
        strong_gravity=bool(strong_gravity),
        linlog=bool(linlog),
        distributed_action=bool(distributed_action),
        jitter_tolerance=jitter_tolerance,
        node_mass=masses,
    )
    by_node = dict(zip(G.nodes, positions, strict=True))
    if store_pos_as is not None:
        nx.set_node_attributes(G.network, by_node, store_pos_as)
    return by_node


def _initial(G: Converted, pos: Any, random: np.random.Generator) -> np.ndarray:
    """Nodes that have no position start at random among those that do."""
    known = np.array(list(pos.values()), float)
    if not (np.abs(known) <= MAX_COORDINATE).all():
        raise Declined(f"positions must be finite, and within {MAX_COORDINATE:g} of 0")
    spare = random.uniform(known.min(axis=0), known.max(axis=0), (len(G.nodes), 2))
    places = [pos.get(node, place) for node, place in zip(G.nodes, spare, strict=True)]
    return np.reshape(places, (-1, 2))
