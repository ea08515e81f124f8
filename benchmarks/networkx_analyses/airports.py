"""Which airports and routes hold the world's flights together, and what if a hub closes?

python airports.py [AIRPORTS]
"""

import itertools
import math
import random
import statistics
import string
import sys
from pprint import pprint

import networkx as nx

SIZE = 1500
AIRPORTS_PER_REGION = 100


def kilometres(one, other):
    """The great-circle distance between two points on the unit sphere."""
    return 2 * 6371 * math.asin(math.dist(one, other) / 2)


def build(airports):
    """Cities cluster in regions, and flights favour those that are large and near."""
    draw = random.Random(2)
    regions = [
        [draw.gauss(0, 1) for _ in "xyz"] for _ in range(airports // AIRPORTS_PER_REGION + 2)
    ]
    codes = ["".join(letters) for letters in itertools.product(string.ascii_uppercase, repeat=3)]
    G = nx.DiGraph()
    for code in draw.sample(codes, airports):
        point = [draw.gauss(axis, 0.25) for axis in draw.choice(regions)]
        place = [axis / math.hypot(*point) for axis in point]
        G.add_node(code, place=place, population=min(draw.paretovariate(1.1), 60))

    names, population, place = list(G), dict(G.nodes("population")), dict(G.nodes("place"))
    totals = list(itertools.accumulate(population.values()))
    for origin in names:
        routes = round(2 * population[origin])
        candidates = set(draw.choices(names, cum_weights=totals, k=6 * routes)) - {origin}
        km = {other: kilometres(place[origin], place[other]) for other in sorted(candidates)}
        cost = {other: draw.random() * km[other] / math.sqrt(population[other]) for other in km}
        for other in sorted(cost, key=cost.get)[:routes]:
            seats = draw.randint(50, 150) * round(min(population[origin], population[other]))
            G.add_edge(origin, other, km=km[other], seats=seats)
            if draw.random() < 0.95:
                G.add_edge(other, origin, km=km[other], seats=seats)
    return G


def top(scores, count=5):
    return sorted(scores, key=lambda key: (-round(scores[key], 9), key))[:count]


def analyse(world):
    """The findings, and the table of scores that they came from."""
    G = world.subgraph(max(nx.strongly_connected_components(world), key=len)).copy()

    scores = {
        "departures": nx.out_degree_centrality(G),
        "passenger rank": nx.pagerank(G, weight="seats", tol=1e-12, max_iter=500),
        "closeness in km": nx.closeness_centrality(G, distance="km"),
        "transfers": nx.betweenness_centrality(G),
        "route load": nx.edge_betweenness_centrality(G, weight="km"),
        "most flights needed": nx.eccentricity(G),
        "core": nx.core_number(G),
    }
    hubs = top(scores["transfers"], 4)
    findings = {
        "airports and routes": (len(G), G.size()),
        "routes with a return": nx.reciprocity(G),
        "flights in a trip": nx.average_shortest_path_length(G),
        "km in a trip": nx.average_shortest_path_length(G, weight="km"),
        "leaders": {name: top(values) for name, values in scores.items()},
    }

    # How much farther than the crow does one fly from each hub?
    place = dict(G.nodes("place"))
    findings["median detour"] = {
        hub: statistics.median(
            km / kilometres(place[hub], place[other])
            for other, km in nx.single_source_dijkstra_path_length(G, hub, weight="km").items()
            if other != hub
        )
        for hub in hubs
    }

    # Close the hubs one after another, with direction ignored.
    links = nx.Graph(G.edges)
    findings["clustering"] = nx.average_clustering(links)
    findings["efficiency"] = {"all open": nx.global_efficiency(links)}
    for hub in hubs:
        links.remove_node(hub)
        findings["efficiency"][f"and without {hub}"] = nx.global_efficiency(links)
    return findings, scores


if __name__ == "__main__":
    findings, _ = analyse(build(int(sys.argv[1]) if sys.argv[1:] else SIZE))
    pprint(findings, sort_dicts=False)
