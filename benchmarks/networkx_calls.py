"""NetworkX calls with the back end and without, on a CSV of edges with a header.

python -m benchmarks.networkx_calls FILE
"""

import statistics
import sys

import networkx as nx
import pandas as pd

from benchmarks.timing import seconds

CALLS = {
    "betweenness, k=1000": lambda G, **to: nx.betweenness_centrality(G, k=1000, seed=0, **to),
    "Louvain": lambda G, **to: nx.community.louvain_communities(G, seed=0, **to),
    "clustering": nx.clustering,
    "PageRank": nx.pagerank,
    "Dijkstra": lambda G, **to: nx.single_source_dijkstra_path_length(G, next(iter(G)), **to),
    "components": lambda G, **to: list(nx.connected_components(G, **to)),
}


def main(path: str) -> None:
    frame = pd.read_csv(path)
    network = nx.from_pandas_edgelist(frame, *frame.columns[:2])
    nx.config.warnings_to_ignore.add("cache")
    print("seconds: first call, with conversion, already converted, NetworkX")
    for name, call in CALLS.items():
        laps = []
        for _ in range(6):
            network.__networkx_cache__.clear()
            laps.append([seconds(call, network, backend="gpugraph") for _ in range(2)])
        medians = map(statistics.median, zip(*laps[1:], strict=True))
        times = laps[0][0], *medians, seconds(call, network, backend="networkx")
        print(f"{name:20}", *(f"{time:9.3f}" for time in times), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
