"""Small valid files for every reader, which between them use most of each format's features."""

import json
from collections.abc import Callable
from typing import NamedTuple

import networkx as nx
import scipy.sparse as sp

from gpugraph.io import vertex_tables
from tests.io import damage
from tests.io.damage import written
from tests.io.test_formats import NAMED, packed
from tests.io.test_tables import CASES


class Samples(NamedTuple):
    suffix: str
    files: list[bytes]
    damage: Callable = damage.in_lines  # which keeps to their structure
    format: str | None = None  # if it has to be given


def cases(pattern):
    return [path.read_bytes() for path in sorted(CASES.glob(pattern))]


def as_workbook(frame, **options):
    return written(lambda file: frame.to_excel(file, **options))


MATRIX = sp.csr_array([[0, 2.5, 0], [2.5, 0, 1], [0, 1, 4]])
FRAME = nx.to_pandas_edgelist(NAMED)
TABLES = [
    b"# Directed graph\n# Nodes: 3 Edges: 3\n1\t2\n2\t3\n3\t1\n",
    b'Trips\n\nFrom;To;km\r\n"a;x";b;1,5\r\nb;"c\nd";2\r\n',
    b"Source,Target,Type,Weight\n1,2,Directed,0.5\n2,3,Undirected,2e3\n",
    b"% bip\na b {'weight': 2}\nb c {}\n",
    b"% bip\n1 1\n1 2\n2 1\n",
    b"3 3\n1 2\n2 3\n3 1\n",
    b"a -> b 1\nb -> c 2\n",
    *cases("*.tsv"),
    *cases("*.dat"),
    *cases("*.txt"),
]
MATRICES = [b",a,b,c\na,,1,2\nb,1,0,NA\nc,2,0,0\n", b"0,1,0\n1,0,1\n0,1,0\n", *cases("*matrix.csv")]
GEXF = b"""<gexf><graph defaultedgetype="directed">
<attributes class="edge"><attribute id="0" title="weight" type="float"><default>2</default>
</attribute></attributes>
<nodes><node id="1" label="a"><nodes><node id="2"/></nodes></node><node id="3"/></nodes>
<edges><edge source="1" target="2" type="mutual"/>
<edge source="2" target="3"><attvalues><attvalue for="0" value="5"/></attvalues></edge></edges>
</graph></gexf>"""
DOCUMENTS = [
    nx.node_link_data(NAMED),
    {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 0, "target": 1, "value": 2}]},
    {"nodes": [1, 2, 3], "edges": [{"from": 1, "to": 2}, {"from": 2, "to": 3}], "directed": True},
    {"elements": {"edges": [{"data": {"source": "a", "target": "b", "weight": 2}}]}},
    {
        "options": {"type": "mixed"},
        "nodes": [{"key": "a", "attributes": {"label": "x"}}, {"key": "b"}],
        "edges": [{"source": "a", "target": "b", "undirected": True}],
    },
]
BANNER = b"%%MatrixMarket matrix "

# By the name of the format.
GRAPHS = {
    "edgelist": Samples("txt", TABLES),
    "csv": Samples("csv", MATRICES),
    "matrix": Samples(
        "csv",
        [*MATRICES, b"Visits\nwho;x;y;z\na;1,5;0;0\nb;0;;2\n", b'"P" "Q"\n"P" 0 7\n"Q" 7 0\n'],
        format="matrix",
    ),
    "adjlist": Samples("adjlist", [b"# c\n1 2 3\n2 3\n4\n", b"a,b,c\nb,c\n", b"(0, 1) (0, 0)\n"]),
    "dimacs": Samples("gr", [b"c\np sp 4 2\na 1 3 7\na 3 4 2\n", b"p edge 2 1\ne 1 2\n"]),
    "metis": Samples("graph", [b"% c\n4 2 1\n3 7\n\n1 7 4 2\n3 2\n", b"2 1 10 2\n9 9 2\n9 9 1\n"]),
    "mtx": Samples(
        "mtx",
        [
            BANNER + b"coordinate real general\n3 3 2\n1 2 1.5\n3 1 2\n",
            BANNER + b"coordinate pattern symmetric\n% c\n3 3 2\n2 1\n3 3\n",
            BANNER + b"array integer skew-symmetric\n3 3\n1\n2\n3\n",
        ],
    ),
    "npz": Samples(
        "npz",
        [
            written(lambda file, layout=layout: sp.save_npz(file, MATRIX.asformat(layout), False))
            for layout in ("csr", "coo", "dia", "bsr")
        ],
        damage.in_archive,
    ),
    "gml": Samples("gml", [written(lambda file: nx.write_gml(NAMED, file)), *cases("*.gml")]),
    "graphml": Samples(
        "graphml",
        [written(lambda file: nx.write_graphml(NAMED, file)), *cases("*.graphml")],
        damage.in_xml,
    ),
    "gexf": Samples(
        "gexf", [written(lambda file: nx.write_gexf(NAMED, file)), GEXF], damage.in_xml
    ),
    "json": Samples("json", [json.dumps(one).encode() for one in DOCUMENTS], damage.in_json),
    "pajek": Samples(
        "net",
        [
            b'*Vertices 3\n1 "a b"\n2 c\n*Arcs\n1 2 1.5\n*Edgeslist\n1 2 3\n',
            b"*Vertices 3 1\n*Matrix\n1 2\n",
            b"*Network x\n*Vertices 2\n*Partition p\n*Vertices 2\n1\n2\n*Edges\n1: 1 2 2 c Red\n",
        ],
    ),
    "sif": Samples("sif", [b"a pp b c\nd\n", b"A\tinteraction\tB\nx y\tbinds to\tz\n"]),
    "tntp": Samples(
        "tntp",
        [b"<NUMBER OF NODES> 3\n<NUMBER OF LINKS> 1\n~ a b length ;\n1 2 5 ;\n", *cases("*.tntp")],
    ),
    "excel": Samples(
        "xlsx",
        [as_workbook(FRAME, index=False), as_workbook(nx.to_pandas_adjacency(NAMED))],
        damage.in_archive,
    ),
    "parquet": Samples(
        "parquet",
        [
            one.to_parquet(compression=None)
            for one in (FRAME, FRAME.set_index(["source", "target"]))
        ],
        damage.in_parquet,
    ),
}
PACKED = {
    suffix: Samples(suffix, [packed(TABLES[0], "g.txt", suffix)], damage.in_bytes)
    for suffix in ("gz", "bz2", "xz", "zst", "zip", "tgz")
}

# By their readers. They are about a graph whose ids are 1, 2 and 3.
PAIRS = [b"from,to\n1,2\n3,1\n", b",u,v\n0,1,2\n1,2,3\n"]
VALUES = [b"Jobs\nid;jobs\n1;2,5\n3;4\n", b"1 5\n2 6\n3 7\n"]
VERTEX_TABLES = {
    vertex_tables.read_pairs: PAIRS,
    vertex_tables.read_trips: [*PAIRS, b"1 2 5\n2 3 1\n", b",1,2,3\n1,0,4,\n2,1,0,2\n"],
    vertex_tables.read_values: [*VALUES, b",osmid,jobs,schools\n0,1,5,1\n1,3,2,0\n"],
    vertex_tables.read_weights: VALUES,
    vertex_tables.read_positions: [b"id,x,y\n1,0,0\n2,-1,2.5\n3,1e3,4\n"],
    vertex_tables.read_known_labels: [b"id,group\n1,red\n2,\n3,blue\n", b"1 0\n2 -1\n3 7.0\n"],
    vertex_tables.read_labels: [b"id,group\n1,a\n2,b\n3,a\n", b"1 0\n2 -1\n3 5\n"],
}
