"""NetworkX calls with the back end and without, on a CSV of edges with a header.

python -m benchmarks.networkx_calls FILE
python -m benchmarks.networkx_calls --paths [FILE]
python -m benchmarks.networkx_calls --conversion FILE

NetworkX takes minutes for all pairs of more than a few thousand nodes. So without a file, `--paths`
makes a scale-free graph of 2,277 nodes, with lengths from 1 to 100.
"""

import argparse
import collections
import random
import statistics

import networkx as nx
import pandas as pd

from benchmarks.timing import seconds


def first(G):
    return next(iter(G))


def last(G):
    return list(G)[-1]


def spent(function):
    """The same call, which goes through its iterator and keeps nothing."""
    return lambda G, **to: collections.deque(function(G, **to), 0)


CALLS = {
    "betweenness, k=1000": lambda G, **to: nx.betweenness_centrality(G, k=1000, seed=0, **to),
    "Louvain": lambda G, **to: nx.community.louvain_communities(G, seed=0, **to),
    "clustering": nx.clustering,
    "PageRank": nx.pagerank,
    "Dijkstra": lambda G, **to: nx.single_source_dijkstra_path_length(G, first(G), **to),
    "components": lambda G, **to: list(nx.connected_components(G, **to)),
    "descendants": lambda G, **to: nx.descendants(G, first(G), **to),
    "bfs_edges": lambda G, **to: list(nx.bfs_edges(G, first(G), **to)),
    "has_path": lambda G, **to: nx.has_path(G, first(G), last(G), **to),
    "shortest_path": lambda G, **to: nx.shortest_path(G, first(G), last(G), "weight", **to),
    "ego_graph": lambda G, **to: nx.ego_graph(G, last(G), **to),
}
PATH_CALLS = {
    "diameter": nx.diameter,
    "center, weighted": lambda G, **to: nx.center(G, weight="weight", **to),
    "average length": nx.average_shortest_path_length,
    "all pairs, lengths": spent(nx.all_pairs_shortest_path_length),
    "all pairs, paths": spent(nx.all_pairs_shortest_path),
    "Dijkstra, lengths": spent(nx.all_pairs_dijkstra_path_length),
    "Dijkstra, paths": spent(nx.all_pairs_dijkstra_path),
    "subset betweenness": lambda G, **to: nx.betweenness_centrality_subset(
        G, list(G)[::10], list(G)[1::10], **to
    ),
}
# Once the graph is converted and the weights are read, these have next to nothing to do.
CONVERSION_CALLS = {"conversion": nx.number_of_selfloops, "with weights": nx.is_negatively_weighted}


def read(path):
    frame = pd.read_csv(path)
    return nx.from_pandas_edgelist(frame, *frame.columns[:2])


def with_lengths(network):
    draw = random.Random(0)
    for _, _, data in network.edges(data=True):
        data["weight"] = draw.randint(1, 100)
    return network


def scale_free():
    return with_lengths(nx.barabasi_albert_graph(2277, 14, seed=0))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("file", nargs="?")
    parser.add_argument("--paths", action="store_true", help="time the searches from every node")
    parser.add_argument("--conversion", action="store_true", help="time only the conversion")
    options = parser.parse_args()
    if not options.file and not options.paths:
        parser.error("give a file, or --paths")
    network = read(options.file) if options.file else scale_free()
    calls = PATH_CALLS if options.paths else CALLS
    if options.conversion:
        network, calls = with_lengths(network), CONVERSION_CALLS
    nx.config.warnings_to_ignore.add("cache")
    print("seconds: first call, with conversion, already converted, NetworkX")
    for name, call in calls.items():
        laps = []
        for _ in range(6):
            network.__networkx_cache__.clear()
            laps.append([seconds(call, network, backend="gpugraph") for _ in range(2)])
        medians = map(statistics.median, zip(*laps[1:], strict=True))
        times = laps[0][0], *medians, seconds(call, network, backend="networkx")
        print(f"{name:20}", *(f"{time:9.4f}" for time in times), flush=True)


if __name__ == "__main__":
    main()
