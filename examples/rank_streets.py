"""Rank the streets of a made-up town on a river, for all trips and for short walks."""

import numpy as np

import gpugraph as gg

AVENUES = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Lime", "Oak"]
CROSS_STREETS, RIVER_AFTER, BRIDGES = 12, 5, ["Birch", "Hazel"]


def town():
    """Each stretch of street, as its name, its two crossings and its length in metres."""
    rng, streets = np.random.default_rng(0), []
    for number in range(1, CROSS_STREETS + 1):
        for avenue, east in zip(AVENUES, [*AVENUES[1:], None], strict=True):
            here = f"{avenue}/{number}"
            if east:
                streets.append((f"Street {number}, {avenue} to {east}", here, f"{east}/{number}"))
            if number < CROSS_STREETS and (number != RIVER_AFTER or avenue in BRIDGES):
                kind = "Bridge" if number == RIVER_AFTER else f"Avenue, {number} to {number + 1}"
                streets.append((f"{avenue} {kind}", here, f"{avenue}/{number + 1}"))
    return [(*street, int(rng.integers(60, 200))) for street in streets]


def rank(streets, radius=None):
    """Names, and how many shortest trips of up to `radius` metres use each; the busiest first."""
    names, starts, ends, metres = zip(*streets, strict=True)
    graph = gg.Graph.from_edges(starts, ends, metres)
    scores = gg.edge_bc(graph, weighted=True, cutoff=radius)
    trips = graph.on_edges(scores, starts, ends, metres)
    return [(names[at], trips[at]) for at in np.argsort(-trips)]


if __name__ == "__main__":
    for title, radius in [("All trips", None), ("Walks of up to 400 m", 400)]:
        print(title)
        for name, trips in rank(town(), radius)[:5]:
            print(f"  {name:30} {trips:7.1f}")
