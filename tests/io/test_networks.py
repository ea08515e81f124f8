"""The formats of other network tools. Nothing in them is dropped or changed silently."""

import json

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from tests.io.test_tables import CASES
from tests.reference import edges

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("error::UserWarning")]


@pytest.mark.parametrize(
    ("name", "n", "directed", "expected"),
    [
        ("interactions.sif", 4, False, {("A", "B"): 1, ("B", "C"): 1, ("C", "D"): 1}),
        ("links.tntp", 3, True, {(1, 2): 50, (2, 3): 60}),
        ("nested.graphml", 4, False, {("a", "b"): 1, ("b", "c"): 1}),
        ("repeated_edge_id.graphml", 2, False, {("a", "b"): 1}),
        ("mixed.graphml", 3, True, {("a", "b"): 1, ("b", "a"): 1, ("b", "c"): 1}),
        ("padded_boolean.graphml", 2, False, {("a", "b"): 1}),
        ("exponents.gml", 3, False, {(0, 1): 1e-5, (1, 2): 2e-7}),
        ("fortran.mtx", 2, True, {(1, 2): 150}),
    ],
)
def test_the_cases(name, n, directed, expected, device):
    graph = gg.read(CASES / name, duplicates="min", device=device)
    assert (graph.n_vertices, graph.directed, edges(graph)) == (n, directed, expected)


WRITERS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "net": nx.write_pajek,
    "json": lambda network, path: path.write_text(json.dumps(nx.node_link_data(network))),
}
names = st.sampled_from(["a", "b b", "c", "Zoë"])


@pytest.mark.parametrize("suffix", WRITERS)
@given(
    st.lists(st.tuples(names, names, st.sampled_from([1e-7, 2.0, 2.5])), min_size=1), st.booleans()
)
def test_what_networkx_writes(tmp_path, suffix, rows, directed):
    network = nx.MultiDiGraph() if directed else nx.MultiGraph()
    network.add_node("alone")
    network.add_weighted_edges_from(rows)
    WRITERS[suffix](network, tmp_path / f"g.{suffix}")
    graph = gg.read(tmp_path / f"g.{suffix}", duplicates="max", device="cpu")
    tails, heads, weights = zip(*rows, strict=True)
    expected = gg.Graph.from_edges(tails, heads, weights, directed=directed, duplicates="max")
    assert (sorted(network), directed, edges(expected)) == (
        graph.ids.tolist(),
        graph.directed,
        edges(graph),
    )


@pytest.mark.parametrize("format", ["gml", "graphml", "pajek"])
def test_what_igraph_writes(tmp_path, format):
    theirs = igraph.Graph([(0, 1), (0, 1), (1, 2)], edge_attrs={"weight": [1e-5, 3e20, 2e-7]})
    theirs.write(str(tmp_path / "g"), format)
    graph = gg.read(tmp_path / "g", duplicates="max", device="cpu")
    assert graph.to_scipy().data.tolist() == [3e20, 3e20, 2e-7, 2e-7]


def graphml(body, keys=""):
    return f'<graphml>{keys}<graph edgedefault="undirected">{body}</graph></graphml>'


def gexf(body, attributes=""):
    declared = f'<attributes class="edge">{attributes}</attributes>'
    return f"<gexf><graph>{declared}<edges>{body}</edges></graph></gexf>"


TWO_EDGES = '<edge source="a" target="b"><data key="w">2</data></edge><edge source="b" target="c"/>'


@pytest.mark.parametrize(
    "text",
    [
        graphml(TWO_EDGES, '<key id="w" for="edge" attr.name="Weight"><default>7</default></key>'),
        graphml(TWO_EDGES, '<key id="w" for="all" attr.name="WEIGHT"><default> 7 </default></key>'),
        gexf(
            '<edge id="0" source="a" target="b" weight="2"/><edge id="0" source="b" target="c"/>',
            '<attribute id="0" title="Weight"><default>7</default></attribute>',
        ),
        'graph [ node [ id 1 label "a" ] node [ id 2 label "b" ] node [ id 3 label "c" ]\n'
        'edge [ source 1 target 2 key 0 Weight 2 note "1e5 key 0" ]\n'
        "edge [ source 2 target 3 Weight 7E0 ] ]",
        '{"nodes": [{"name": "c"}, {"name": "b"}, {"name": "a"}],'
        '"links": [{"source": 2, "target": 1, "value": 2},'
        '{"source": 1, "target": 0, "value": 7}]}',
        '{"nodes": [{"name": "c"}, {"name": "b"}, {"name": "a"}],'
        '"links": [{"source": "a", "target": "b", "value": 2},'
        '{"from": "b", "to": "c", "value": 7}]}',
        '{"elements": {"nodes": [{"data": {"id": "a"}}, {"data": {"id": "b"}},'
        '{"data": {"id": "c"}}],'
        '"edges": [{"data": {"source": "a", "target": "b", "weight": 2}},'
        '{"data": {"source": "b", "target": "c", "weight": 7}}]}}',
        '% a comment\n*Vertices 3\n1 "a" 0.1 0.2\n2 "b"\n3 "c"\n'
        "*Arcs\n*Edges\n1 2 2 c Red\n2 3 7\n",
        "*Network x\n*Vertices 3\n1 a\n2 b\n3 c\n*Partition p\n*Vertices 3\n1\n1\n2\n"
        "*Edges\n1 2 2\n2 3 7\n",
    ],
)
def test_weights_in_any_case_and_by_default(read, text):
    graph = read(text)
    assert (edges(graph), graph.directed) == ({("a", "b"): 2, ("b", "c"): 7}, False)


@pytest.mark.parametrize(
    "text",
    [
        graphml('<edge source="1" target="2"/><edge source="2" target="3" directed="true"/>'),
        gexf('<edge source="1" target="2"/><edge source="2" target="3" type="directed"/>'),
        "graph [ node [ id 1 ] node [ id 2 ] node [ id 3 ]\n"
        "edge [ source 1 target 2 ] edge [ source 2 target 3 directed 1 ] ]",
        "*Vertices 3\n*Arcs\n2 3\n*Edges\n1 2\n",
        "*Vertices 3\n*Edgeslist\n1 2\n*Arcslist\n2 3\n",
        "*Vertices 3\n*Matrix\n0 1 0\n1 0 1\n0 0 0\n",
        "Source,Target,Type\n1,2,Undirected\n2,3,Directed\n",
    ],
)
def test_a_mixture_is_directed(read, text):
    assert edges(read(text)) == {(1, 2): 1, (2, 1): 1, (2, 3): 1}
    merged = edges(read(text, directed=False, duplicates="sum"))
    assert merged == {(1, 2): 2 if "Matrix" in text else 1, (2, 3): 1}


@pytest.mark.parametrize(
    ("text", "directed"),
    [
        (f'<graphml><graph edgedefault="Directed">{TWO_EDGES}</graph></graphml>', True),
        ('<gexf><graph defaultedgetype="DIRECTED"/></gexf>', True),
        (gexf('<edge source="a" target="b" type="mutual"/>'), False),
        ('graph [ directed "false" ]', False),
        ('{"directed": "false", "links": []}', False),
        ('{"directed": 1, "links": [{"source": 1, "target": 2, "undirected": "False"}]}', True),
    ],
)
def test_directions_however_they_are_spelt(read, text, directed):
    assert read(text).directed == directed


def test_numpys_false_is_false(read, tmp_path):
    arcs = "*Vertices 2\n*Matrix\n0 1\n0 0\n"
    read(arcs).save(tmp_path / "saved")
    assert not read(MTX + "pattern general\n2 2 1\n1 2\n", directed=np.False_).directed
    assert not gg.read(tmp_path / "saved", directed=np.False_, device="cpu").directed


def test_an_undirected_file_read_as_directed_has_both_arcs(read):
    assert edges(read(graphml('<edge source="1" target="2"/>'), directed=True)) == {
        (1, 2): 1,
        (2, 1): 1,
    }


def test_lengths_that_were_not_read_warn(read):
    text = graphml(TWO_EDGES, '<key id="w" for="edge" attr.name="length" attr.type="string"/>')
    with pytest.warns(UserWarning, match="came with 'length'"):
        gg.bc(read(text), weighted=True)
    assert gg.sssp(read(text, weight="length"), 0).tolist() == [0, 2, 3]


def test_yeds_labels(read):
    shape = '<y:Shape xmlns:y="y"><y:NodeLabel>{1}</y:NodeLabel></y:Shape>'
    node = '<node id="n{0}"><data key="g">' + shape + "</data></node>"
    text = graphml(node.format(0, "x") + node.format(1, "y"), '<key id="g" for="node"/>')
    assert read(text, label="label").ids.tolist() == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("a pp b c\nd\n", "g.sif", {("a", "b"): 1, ("a", "c"): 1}),
        ("A\tINTERACTION_TYPE\tB\nx y\tbinds to\tz\n", "g.sif", {("x y", "z"): 1}),
        ("*Vertices 3 1\n*Matrix\n0 2\n", "g.net", {(1, 3): 2}),
        ("*Vertices 2\n*Matrix\n0 inf\n3 0\n", "g.net", {(2, 1): 3}),
        ("*Vertices 2\n*Arcs\n1 2 inf\n2 1 c Red\n", "g.net", {(1, 2): float("inf"), (2, 1): 1}),
        (
            graphml('<edge source="a" target="b"><Arrows source="none" target="none"/></edge>'),
            "g",
            {("a", "b"): 1},
        ),
        ("a b\nb c\n", "g.net", {("a", "b"): 1, ("b", "c"): 1}),
        ("<NUMBER OF NODES> 2\n<NUMBER OF LINKS> 1\n1 2 900 5 0.1;\n", "g", {(1, 2): 5}),
        (
            '{"nodes": [{"id": [0, 1]}], "edges": [{"source": [0, 1], "target": [0, 1]}]}',
            "g",
            {("(0, 1)",) * 2: 1},
        ),
        ("%%MatrixMarket matrix array real general\n2 2\n0\ninf\n1d1\n0\n", "g", {(1, 2): 10}),
    ],
)
def test_rarer_forms(read, text, name, expected):
    assert edges(read(text, name)) == expected


def test_options_for_a_table_still_read_one():
    sif = gg.read(CASES / "interactions.sif", source=0, target=2)
    assert edges(sif) == edges(gg.read(CASES / "interactions.sif"))


MTX = "%%MatrixMarket matrix coordinate "
TNTP = "<NUMBER OF NODES> 3\n<NUMBER OF LINKS> 2\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"<graphml><graph/><graph>{TWO_EDGES}</graph></graphml>", "2 graphs"),
        (graphml(f"<edges>{TWO_EDGES}</edges>"), "2 of its 2 edges are misspelt or out of place"),
        (gexf('<edge source="a" target="b"/><Edge source="b" target="c"/>'), "1 of its 2 edges"),
        ("graph [ node [ id 1 edge [ source 1 target 1 ] ] ]", "1 of its 1 edges"),
        (graphml('<node id="a"/><node id="b"/>' + TWO_EDGES), "end 'c', which is not among"),
        (gexf('<node id="a"/><node id="a"/>'), "2 of its nodes have the id 'a'"),
        ('{"nodes": [1, "1"], "links": []}', "2 of its nodes have the id '1'"),
        ('{"nodes": [1, 2], "links": [{"source": 0, "target": 1}]}', "end 0 is no node's id"),
        ("*Vertices 3\n1 a\n2 b\n", "cut short"),
        ("1 2\n*Vertices 2\n*Edges\n", "line 1 stands above"),
        (TNTP + "1 2 9 5 1;\n2 3 5 1;\n", "line 4 has fewer fields"),
        (TNTP + "1 2 9 5;\n3 7 9 5;\n", "declares 3 nodes, but its links have 4, from 1 to 7"),
        (MTX + "real general\n2 2 2\n1 2 5\n2 1 1 5\n", "line 4 has 4 fields"),
        ("*Vertices 2\n*Arcs\n1 2\n*Network b\n*Vertices 2\n", "second network"),
        ("*Vertices 2\n*Links\n1 2\n", r"section \*Links"),
        ("<NUMBER OF NODES> 2\n<NUMBER OF LINKS> 5\n1 2 9 5;\n", "cut short"),
        (MTX + "pattern general\n2 2 1\n1 2 5\n", "line 3 has 3 fields"),
    ],
)
def test_what_is_left_out_warns(read, text, words):
    with pytest.warns(UserWarning, match=words):
        read(text)


@pytest.mark.parametrize("text", ["a,pp,b\nb,pp,c\n", "a pp b\nb\tpp\tc\n"])
def test_sif_with_another_separator_warns(read, text):
    with pytest.warns(UserWarning, match="line 1 was read as one vertex"):
        read(text, "g.sif")


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        ('<graphml><graph edgedefault="dir"/></graphml>', "g", "edgedefault='dir'"),
        (graphml('<edge source="a" target="b" directed="yes"/>'), "g", "'yes' for 'directed'"),
        (gexf('<edge source="a" target="b" type="arc"/>'), "g", "type='arc'"),
        ('graph [ directed "no" ]', "g", "'no' for 'directed'"),
        ('graph [ node [ id 1 label "&#55296;" ] ]', "g", "half of a character"),
        ('{"links": [[1, 2]]}', "g", "a link has neither 'source' nor 'from'"),
        ('{"links": [{"source": {}, "target": 1}]}', "g", "an id must be text or a number"),
        ('{"links": [{"source": NaN, "target": 1}]}', "g", "an id must be text or a number"),
        ("*Vertices 3\n*Matrix\n0 1 0\n1 0 1\n", "g", "2 of its 3 rows"),
        ("*Vertices 2\n1 a\n2 b\n1 2 5\n", "g", "line 4 lists vertex 1 again"),
        ("*Vertices 2 3\n", "g", "3 of 2 vertices in the first mode"),
        ("*Vertices 2\n*Edges\n1 2 NA\n", "g", "the weight 'NA'"),
        ("*Vertices 2\n*Edges\n1 2 nan c Red\n", "g", "the weight 'nan'"),
        (TNTP + "\xa0\n", "g", "no links"),
        (TNTP + "1;\n2;\n", "g", "line 3 lacks an id"),
        (TNTP + "1 2 9 5;\n2 x 9 5;\n", "g", "the end 'x'"),
        (MTX + "real general\n3 3 1\n1 2.5 7\n", "g", "line 3 has 2.5"),
        (MTX + "real general\n3 3 1\n  1  2.5  7\n", "g", "line 3 has 2.5"),
        (MTX + "pattern general\n3 3 1\n1\t2.5\n", "g", "line 3 has 2.5"),
        (MTX + "real general\n3 3\n", "g", "not valid Matrix Market"),
        ("a b 2\nb c 1_0\n", "g", "line 2: the weight is '1_0'"),
        ('{"links": [{"source": 1, "target": 2, "weight": "1_0"}]}', "g", "the weight '1_0'"),
        (gexf('<edge source="a" target="b" weight="1_0"/>'), "g", "the weight '1_0'"),
        ("*Vertices 2\n*Edges\n1 2 1_0\n", "g", "'1_0'"),
        (graphml("<hyperedge/>"), "g", "hyperedge"),
        (graphml('<edge source="a"/>'), "g", "<edge> elements has no target"),
        (gexf('<edge source="a" target="b" weight="x"/>'), "g", r"\('a', 'b'\) has the weight 'x'"),
        ('[{"source": 1, "target": 2}]', "g.json", "from_pandas"),
        ('{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}', "g", "end 'b'"),
        ("*Vertices 2\n*Edges\n1 3\n", "g", "line 3: vertex 3"),
        ("*Vertices 2000000\n", "g", "limit"),
        ("a b\n", "g.sif", "format='edgelist'"),
        ("<NUMBER OF ZONES> 2\nOrigin 1\n", "g.tntp", "_net.tntp"),
        *(
            (f"{MTX}real general\n2 2 1\n1 2 {odd}\n", "g", "line 3")
            for odd in ("1.5+02", "1.5.2", "2kg", "1e", "1e-", "1E5E5", "1e-2.5")
        ),
    ],
)
def test_bad_files_name_the_cause(read, text, name, words):
    with pytest.raises(ValueError, match=words):
        read(text, name)
