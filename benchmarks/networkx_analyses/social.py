"""Who matters in a region's friendship network, how tightly is it knit, and who should meet?

python social.py [PEOPLE]
"""

import random
import sys
from pprint import pprint

import networkx as nx

SIZE = 5000
PEOPLE_PER_TOWN = 150


def build(people):
    """Newcomers befriend popular people, mostly in their own town, and then friends of those."""
    draw = random.Random(1)
    towns = people // PEOPLE_PER_TOWN + 2
    G = nx.Graph()
    mentions = [[] for _ in range(towns)]  # each resident, once more for each friendship
    for person in range(people):
        town = draw.randrange(towns)
        G.add_node(person, town=town)
        for _ in range(int(draw.expovariate(1 / 11)) if draw.random() > 0.01 else -1):
            if G[person] and draw.random() < 0.6:
                known = list(G[draw.choice(list(G[person]))])
            else:
                known = mentions[town if draw.random() < 0.85 else draw.randrange(towns)]
            if known and (friend := draw.choice(known)) != person:
                G.add_edge(person, friend, messages=1 + int(draw.expovariate(1 / 20)))
                mentions[G.nodes[friend]["town"]].append(friend)
        mentions[town].append(person)
    return G


def top(scores, count=5):
    return sorted(scores, key=lambda key: (-round(scores[key], 9), key))[:count]


def analyse(everyone):
    """The findings, and the table of scores that they came from."""
    groups = list(nx.connected_components(everyone))
    G = everyone.subgraph(max(groups, key=len)).copy()
    towns = nx.utils.groups(nx.get_node_attributes(G, "town"))

    scores = {
        "degree": nx.degree_centrality(G),
        "closeness": nx.closeness_centrality(G),
        "betweenness": nx.betweenness_centrality(G, k=min(500, len(G)), seed=1),
        "eigenvector": nx.eigenvector_centrality(G, tol=1e-12, max_iter=2000),
        "pagerank": nx.pagerank(G, weight="messages", tol=1e-12, max_iter=500),
        "clustering": nx.clustering(G),
        "core": nx.core_number(G),
    }
    findings = {
        "people, friendships and groups": (len(everyone), everyone.size(), len(groups)),
        "degrees of separation": nx.average_shortest_path_length(G),
        "diameter": nx.diameter(G),
        "transitivity": nx.transitivity(G),
        "modularity of the towns": nx.community.modularity(G, towns.values(), weight="messages"),
        "innermost core": max(scores["core"].values()),
        "leaders": {name: top(values) for name, values in scores.items()},
    }

    # Suggest friends of friends to those who have fewest.
    lonely = sorted(G, key=G.degree)[: len(G) // 5]
    pairs = [(one, other) for one in lonely for other in nx.descendants_at_distance(G, one, 2)]
    likelihood = {(one, other): score for one, other, score in nx.adamic_adar_index(G, pairs)}
    findings["best introductions"] = top(likelihood)

    # Does the network depend on its brokers?
    G.remove_nodes_from(top(scores["betweenness"], len(G) // 50))
    findings["without the top 2% of brokers"] = {
        "groups": nx.number_connected_components(G),
        "efficiency": nx.global_efficiency(G),
    }
    return findings, scores


if __name__ == "__main__":
    findings, _ = analyse(build(int(sys.argv[1]) if sys.argv[1:] else SIZE))
    pprint(findings, sort_dicts=False)
