"""Every algorithm, declared once.

A row gives a function its subcommand, and its place in the soak and in each test that runs every
function. It holds only what the function's signature cannot say: arguments and their defaults are
read from there.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto

from gpugraph.algos.centrality import searches
from gpugraph.algos.centrality.betweenness import bc, edge_bc
from gpugraph.algos.centrality.flows import flows
from gpugraph.algos.communities import search
from gpugraph.algos.communities.detection import leiden, louvain, modularity
from gpugraph.algos.communities.multiplex import leiden_multiplex
from gpugraph.algos.communities.propagation import label_propagation
from gpugraph.algos.components.strong import strong_components
from gpugraph.algos.components.weak import connected_components
from gpugraph.algos.cores.cores import core_number
from gpugraph.algos.cores.trusses import truss_number
from gpugraph.algos.distances import closeness as nearness
from gpugraph.algos.distances.accessibility import accessibility
from gpugraph.algos.distances.closeness import closeness, harmonic
from gpugraph.algos.distances.eccentricity import average_distance, diameter, eccentricity
from gpugraph.algos.distances.matrices import distances, distances_within
from gpugraph.algos.distances.routes import routes
from gpugraph.algos.drawing.forceatlas2 import layout
from gpugraph.algos.forests.spanning import spanning_forest
from gpugraph.algos.intersections import counting
from gpugraph.algos.intersections.clustering import clustering
from gpugraph.algos.intersections.pairs import pair_similarity
from gpugraph.algos.intersections.partners import most_similar
from gpugraph.algos.intersections.scan import scan
from gpugraph.algos.intersections.scan_index import ScanIndex
from gpugraph.algos.intersections.triangles import (
    common_neighbors,
    similarity,
    triangles,
)
from gpugraph.algos.paths.single_source import bfs, predecessors, sssp
from gpugraph.algos.programs import engines
from gpugraph.algos.programs.vertex_program import run
from gpugraph.algos.ranking.katz import katz
from gpugraph.algos.ranking.pagerank import pagerank
from gpugraph.algos.ranking.personalized import personalized_pagerank
from gpugraph.algos.ranking.spectral import eigenvector, hits
from gpugraph.algos.structure import degree
from gpugraph.algos.walks.walks import random_walks
from gpugraph.graph.arguments import DIRECTIONS
from gpugraph.kernels.intersections.measures import MEASURES
from gpugraph.layouts.edges import RULES
from gpugraph.layouts.on_host.partitions import BALANCES, PARTITIONS

# The words that these arguments of `Graph` take, which every subcommand offers.
GRAPH_CHOICES = {"duplicates": tuple(RULES), "partition": PARTITIONS, "balance": BALANCES}


class Kind(Enum):
    """What a result is, which decides how a subcommand prints it."""

    PER_VERTEX = auto()  # a score for each row
    PER_SOURCE = auto()  # likewise, but NaN for the rows that were not asked for
    PER_VALUE = auto()  # a score for each row, and for each column of the argument `values`
    PER_EDGE = auto()  # a sparse matrix with a score for each edge
    FOREST = auto()  # a sparse matrix with the weights of some edges
    HITS = auto()  # two scores for each row
    SCALAR = auto()
    DISTANCES = auto()  # for each row; negative or infinite if it is not reached
    DISTANCE_MATRIX = auto()  # from each source to each target
    NEAR_PAIRS = auto()  # a sparse matrix of distances, from each source to the rows near it
    BEST_PAIRS = auto()  # a sparse matrix with the `top` scores of each source or seed
    PER_PAIR = auto()  # a score for each pair of the arguments `u` and `v`
    ROUTES = auto()
    WALKS = auto()
    POSITIONS = auto()  # an x and a y for each row
    PREDECESSORS = auto()  # a row for each row, or -1
    TRIANGLES = auto()  # a count for each row, so that each triangle is counted three times
    LABELS = auto()  # a group for each row
    COMMUNITIES = auto()  # labels and their modularity
    SCAN_CLUSTERS = auto()
    SCAN_SWEEP = auto()


@dataclass(frozen=True)
class Command:
    """An algorithm's subcommand."""

    name: str
    purpose: str
    example: str  # of its options
    result: Kind
    columns: str  # the CSV's header, after the columns that name a vertex or an edge
    _: KW_ONLY
    aliases: tuple[str, ...] = ()
    help: Mapping[str, str] = field(default_factory=dict)  # by argument, where the usual won't do


@dataclass(frozen=True)
class Algorithm:
    function: Callable[..., object]  # its first argument is the graph, or a list of them
    command: Command | None
    _: KW_ONLY
    methods: tuple[str, ...] = ()  # what `method=` takes, "auto" first
    choices: Mapping[str, Collection[str]] = field(default_factory=dict)  # likewise, by argument
    needs_undirected: bool = False
    streams: bool = True  # whether it runs on a graph whose edges do not fit on the device
    streams_if_plain: bool = False  # if so, only when the call has neither directions nor weights
    tolerance: float = 0  # the relative difference that rounding may make between two runs

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.function).parameters

    @property
    def takes_layers(self) -> bool:
        return "graphs" in self.parameters


_SAMPLE_HELP = {"seed": "fixes the sample (default: {default})"}
_NEARNESS_HELP = {
    "direction": "of the distances (default: {default})",
    "sources": "score only these vertices",
}
_COUNTED_HELP = {"direction": "of the arcs that count (default: {default})"}
_HOPS_HELP = {"weighted": "count edges, not weights"}
_MATRIX_HELP = {"sources": "where paths start (default: every vertex)", **_HOPS_HELP}
_ERROR_HELP = {"tol": "error at which to stop (default: {default})"}
_GAIN_HELP = {"tol": "gain in modularity at which to stop (default: {default})"}

# In the order of `gpugraph --help`. The formatter would give every field a line of its own.
# fmt: off
ALGORITHMS = (
    Algorithm(
        bc,
        Command("bc", "rank vertices by betweenness", "--normalized --top 20",
                Kind.PER_VERTEX, "betweenness", help=_SAMPLE_HELP),
        methods=searches.METHODS, streams=False, tolerance=1e-9,
    ),
    Algorithm(
        edge_bc,
        Command("edge-bc", "rank edges by betweenness", "--weighted -o edges.csv",
                Kind.PER_EDGE, "betweenness", help=_SAMPLE_HELP),
        methods=searches.METHODS, streams=False, tolerance=1e-9,
    ),
    Algorithm(
        flows,
        Command("flows", "rank edges by the trips that they carry", "--trips trips.csv --top 20",
                Kind.PER_EDGE, "flow", help=_HOPS_HELP),
        streams=False, tolerance=1e-9,
    ),
    Algorithm(
        closeness,
        Command("closeness", "rank by closeness", "--cutoff 3",
                Kind.PER_SOURCE, "closeness", help=_NEARNESS_HELP),
        choices={"direction": nearness.DIRECTIONS}, streams=False, tolerance=1e-9,
    ),
    Algorithm(
        harmonic,
        Command("harmonic", "rank by harmonic centrality", "--top 20",
                Kind.PER_SOURCE, "harmonic", help=_NEARNESS_HELP),
        choices={"direction": nearness.DIRECTIONS}, streams=False, tolerance=1e-9,
    ),
    Algorithm(
        pagerank,
        Command("pagerank", "rank by PageRank", "--directed --personalization ann",
                Kind.PER_VERTEX, "pagerank"),
        methods=engines.METHODS, tolerance=1e-6,
    ),
    Algorithm(
        personalized_pagerank,
        Command("personalized-pagerank", "rank the vertices near each seed",
                "--seeds ann bo --top 5",
                Kind.BEST_PAIRS, "pagerank"),
        streams=False, tolerance=1e-5,
    ),
    Algorithm(
        eigenvector,
        Command("eigenvector", "rank by eigenvector centrality", "--largest-component --top 20",
                Kind.PER_VERTEX, "eigenvector", help=_ERROR_HELP),
        tolerance=1e-5,
    ),
    Algorithm(
        katz,
        Command("katz", "rank by Katz centrality", "--alpha 0.05",
                Kind.PER_VERTEX, "katz",
                help={"alpha": "what each edge multiplies a walk by (default: {default})",
                      "normalized": "do not scale the squares to sum to 1", **_ERROR_HELP}),
        tolerance=1e-7,
    ),
    Algorithm(
        hits,
        Command("hits", "rank authorities and hubs", "--directed -o hits.csv",
                Kind.HITS, "authority,hub", help=_ERROR_HELP),
        tolerance=1e-5,
    ),
    Algorithm(
        degree,
        Command("degree", "rank by degree", "--directed --direction in",
                Kind.PER_VERTEX, "degree", help={"weighted": "add up weights", **_COUNTED_HELP}),
        choices={"direction": DIRECTIONS}, tolerance=1e-12,
    ),
    Algorithm(
        bfs,
        Command("bfs", "count the edges from a source", "--source ann",
                Kind.DISTANCES, "depth"),
        methods=engines.METHODS, choices={"direction": DIRECTIONS},
    ),
    Algorithm(
        sssp,
        Command("sssp", "add up weights from a source", "--source ann bo",
                Kind.DISTANCES, "distance"),
        methods=engines.METHODS, choices={"direction": DIRECTIONS},
    ),
    Algorithm(
        predecessors,
        Command("predecessors", "find the vertex before each on a shortest path",
                "--source ann -o tree.csv",
                Kind.PREDECESSORS, "predecessor", help=_HOPS_HELP),
        choices={"direction": DIRECTIONS},
    ),
    Algorithm(
        distances,
        Command("distances", "find the distance from each source to each target",
                "--sources ann bo --targets cy",
                Kind.DISTANCE_MATRIX, "distance", help=_MATRIX_HELP),
        choices={"direction": DIRECTIONS}, streams=False,
    ),
    Algorithm(
        distances_within,
        Command("distances-within", "list the vertices near each source", "--cutoff 2 -o near.csv",
                Kind.NEAR_PAIRS, "distance", help=_MATRIX_HELP),
        choices={"direction": DIRECTIONS}, streams=False,
    ),
    Algorithm(
        routes,
        Command("routes", "find a shortest route for each pair", "--origins ann --destinations cy",
                Kind.ROUTES, "length,route", help=_HOPS_HELP),
        streams=False,
    ),
    Algorithm(
        eccentricity,
        Command("eccentricity", "rank by the distance to the farthest vertex", "--top 20",
                Kind.PER_VERTEX, "eccentricity"),
        choices={"direction": DIRECTIONS}, streams=False, tolerance=1e-12,
    ),
    Algorithm(
        diameter,
        Command("diameter", "find the greatest distance", "--largest-component",
                Kind.SCALAR, "diameter"),
        streams=False, tolerance=1e-12,
    ),
    Algorithm(
        average_distance,
        Command("average-distance", "find the mean distance", "--directed",
                Kind.SCALAR, "average_distance"),
        streams=False, tolerance=1e-9,
    ),
    Algorithm(
        accessibility,
        Command("accessibility", "add up the values within reach of each vertex",
                "--values jobs.csv --cutoff 2",
                Kind.PER_VALUE, "COLUMN...", help=_HOPS_HELP),
        choices={"direction": DIRECTIONS}, streams=False, tolerance=1e-9,
    ),
    Algorithm(
        connected_components,
        Command("components", "find the connected components", "-o components.csv",
                Kind.LABELS, "component", aliases=("connected-components",)),
        methods=engines.METHODS,
    ),
    Algorithm(
        strong_components,
        Command("strong-components", "find the strong components", "--directed -o components.csv",
                Kind.LABELS, "component"),
        streams=False,
    ),
    Algorithm(
        core_number,
        Command("core-number", "rank vertices by their highest k-core", "--top 20",
                Kind.PER_VERTEX, "core_number", aliases=("cores",), help=_COUNTED_HELP),
        choices={"direction": DIRECTIONS}, streams=False,
    ),
    Algorithm(
        truss_number,
        Command("truss-number", "rank edges by their highest k-truss", "-o trusses.csv",
                Kind.PER_EDGE, "truss_number", aliases=("trusses",)),
        needs_undirected=True, streams=False,
    ),
    Algorithm(
        spanning_forest,
        Command("spanning-forest", "find the lightest edges that connect each component",
                "-o forest.csv",
                Kind.FOREST, "weight"),
        needs_undirected=True, streams=False,
    ),
    Algorithm(run, command=None, methods=engines.METHODS),
    Algorithm(
        triangles,
        Command("triangles", "count the triangles at each vertex", "--top 20",
                Kind.TRIANGLES, "triangles"),
        needs_undirected=True,
    ),
    Algorithm(
        clustering,
        Command("clustering", "rank by clustering coefficient", "-o clustering.csv",
                Kind.PER_VERTEX, "clustering", help={"weighted": "weigh each triangle"}),
        streams_if_plain=True, tolerance=1e-12,
    ),
    Algorithm(
        common_neighbors,
        Command("common-neighbors", "count the triangles at each edge", "--top 20",
                Kind.PER_EDGE, "common_neighbors"),
        methods=counting.METHODS, needs_undirected=True,
    ),
    Algorithm(
        similarity,
        Command("similarity", "rank edges by how alike their ends' neighbours are",
                "--measure cosine",
                Kind.PER_EDGE, "similarity"),
        methods=counting.METHODS, choices={"measure": MEASURES}, needs_undirected=True,
    ),
    Algorithm(
        pair_similarity,
        Command("pair-similarity", "score given pairs by how alike their neighbours are",
                "--u ann bo --v cy cy",
                Kind.PER_PAIR, "similarity"),
        choices={"measure": MEASURES}, needs_undirected=True, streams=False,
    ),
    Algorithm(
        most_similar,
        Command("most-similar", "suggest new edges for each vertex",
                "--measure adamic_adar --top 5 -o partners.csv",
                Kind.BEST_PAIRS, "similarity",
                help={"sources": "find partners only for these vertices"}),
        choices={"measure": MEASURES}, needs_undirected=True, streams=False,
    ),
    Algorithm(
        scan,
        Command("scan", "find clusters, hubs and outliers", "--eps 0.5 --mu 3 -o roles.csv",
                Kind.SCAN_CLUSTERS, "cluster,role"),
        methods=counting.METHODS, needs_undirected=True,
    ),
    Algorithm(
        ScanIndex,
        Command("scan-sweep", "rank values of SCAN's eps by modularity", "--eps 0.3 0.5 0.7 --mu 3",
                Kind.SCAN_SWEEP, "modularity,clusters,hubs,outliers"),
        methods=counting.METHODS, needs_undirected=True,
    ),
    Algorithm(
        louvain,
        Command("louvain", "find communities of high modularity", "--resolution 2 -o labels.csv",
                Kind.COMMUNITIES, "community", help=_GAIN_HELP),
        methods=search.METHODS, choices={"objective": search.OBJECTIVES},
    ),
    Algorithm(
        leiden,
        Command("leiden", "find connected communities of high modularity",
                "--resolution 2 -o labels.csv",
                Kind.COMMUNITIES, "community", help=_GAIN_HELP),
        methods=search.METHODS, choices={"objective": search.OBJECTIVES},
    ),
    Algorithm(
        leiden_multiplex,
        Command("leiden-multiplex", "find the communities that several layers share",
                "--layers friends.csv --layer-weights 2 1",
                Kind.COMMUNITIES, "community", help=_GAIN_HELP),
        methods=search.METHODS, choices={"objective": search.OBJECTIVES},
    ),
    Algorithm(
        label_propagation,
        Command("label-propagation", "spread labels from neighbour to neighbour", "-o labels.csv",
                Kind.LABELS, "label"),
    ),
    Algorithm(
        modularity,
        Command("modularity", "score given communities", "--labels labels.csv",
                Kind.SCALAR, "modularity"),
    ),
    Algorithm(
        random_walks,
        Command("random-walks", "take a random walk from each start", "--length 40 -o walks.csv",
                Kind.WALKS, "walk"),
        streams=False,
    ),
    Algorithm(
        layout,
        Command("layout", "place the vertices on a page, by ForceAtlas2", "--linlog -o places.csv",
                Kind.POSITIONS, "x,y"),
        streams=False, tolerance=1e-3,
    ),
)
# fmt: on
