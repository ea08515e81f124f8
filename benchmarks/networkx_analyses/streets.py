"""Where is a town's traffic, who can reach what, and what does slowing its busiest bridge cost?

python streets.py [JUNCTIONS]
"""

import math
import random
import statistics
import sys
from pprint import pprint

import networkx as nx

SIZE = 1800
BLOCK = 110  # metres
BLOCKS_PER_AVENUE = 6


def build(junctions):
    """An uneven grid with avenues, one-way streets and a river, held as OSMnx would hold it."""
    draw = random.Random(3)
    side = math.isqrt(junctions)
    grid = nx.grid_2d_graph(side, side)
    ids = dict(zip(grid, draw.sample(range(10**8, 10**10), len(grid)), strict=True))
    place = {cell: [BLOCK * draw.gauss(axis, 0.2) for axis in cell] for cell in grid}
    G = nx.MultiDiGraph()
    for cell, (x, y) in place.items():
        G.add_node(ids[cell], x=x, y=y, shops=draw.choices([0, 1, 5], [85, 12, 3])[0])
    for one, other in grid.edges:
        is_avenue = (one[0] if one[0] == other[0] else one[1]) % BLOCKS_PER_AVENUE == 0
        is_bridge = one[0] < side // 2 <= other[0]
        if not is_avenue and (is_bridge or draw.random() < 0.15):
            continue
        length = math.dist(place[one], place[other]) * draw.uniform(1, 1.1)
        time = length / ((50 if is_avenue else 30) / 3.6)
        ways = [(ids[one], ids[other]), (ids[other], ids[one])]
        if not is_avenue and draw.random() < 0.2:
            ways = [draw.choice(ways)]
        G.add_edges_from(ways, length=length, travel_time=time, bridge=is_bridge)
    return G


def top(scores, count=5):
    return sorted(scores, key=lambda key: (-round(scores[key], 9), key))[:count]


def analyse(streets):
    """The findings, and the table of scores that they came from."""
    G = streets.subgraph(max(nx.strongly_connected_components(streets), key=len)).copy()
    draw = random.Random(4)
    junctions = list(G)
    stations, homes, offices = (draw.sample(junctions, len(G) // share) for share in (30, 4, 20))

    shops = {junction: count for junction, count in G.nodes("shops") if count}
    walks = nx.all_pairs_dijkstra_path_length(G, cutoff=800, weight="length")
    scores = {
        "shops within 800 m": {
            junction: sum(shops[near] for near in reached.keys() & shops.keys())
            for junction, reached in walks
        },
        "closeness": nx.closeness_centrality(G, distance="length"),
        "traffic": nx.edge_betweenness_centrality(G, weight="travel_time"),
        "commuters": nx.betweenness_centrality_subset(G, homes, offices, weight="travel_time"),
        "longest drive": nx.eccentricity(G, weight="travel_time"),
        "ambulance time": nx.multi_source_dijkstra_path_length(G, stations, weight="travel_time"),
    }

    def driving():
        trips = zip(homes[:10], offices, strict=False)
        return {
            "mean seconds": nx.average_shortest_path_length(G, weight="travel_time"),
            "ten commutes": [nx.shortest_path_length(G, *trip, "travel_time") for trip in trips],
        }

    findings = {
        "junctions and streets": (len(G), G.size()),
        "median ambulance time": statistics.median(scores["ambulance time"].values()),
        "highest": {name: top(values, 3) for name, values in scores.items()},
        "today": driving(),
    }

    # Roadworks cut the busiest bridge to walking pace.
    bridges = {edge: load for edge, load in scores["traffic"].items() if G.edges[edge]["bridge"]}
    ((one, other, _),) = top(bridges, 1)
    for data in G[one][other][0], G[other][one][0]:
        data["travel_time"] *= 10
    findings["during roadworks"] = driving()
    return findings, scores


if __name__ == "__main__":
    findings, _ = analyse(build(int(sys.argv[1]) if sys.argv[1:] else SIZE))
    pprint(findings, sort_dicts=False)
