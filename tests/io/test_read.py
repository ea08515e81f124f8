"""Files as people save them."""

import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

import gpugraph as gg
from tests.reference import edges

pytestmark = pytest.mark.quick

ARRAY = "%%MatrixMarket matrix array "
MTX = "%%MatrixMarket matrix coordinate "


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 10\n",
        "1 2\n2 10",
        "1\t2\r\n2\t10\r\n",
        "1 2\r2 10\r",
        "1\t2\n2 10\n",
        "  1   2  \n \n\n2 10\n\n",
        "\n# a, b\n% c\n1 2 # first\n#3 4\n2 10\n",
        "\ufeff1,2\n2,10\n",
        "1, 2\n2 ,10\n",
        "1,2,\n2,10\n,,\n",
        '"1","2"\n"2","10"\n',
        "sep=;\n1;2\n2;10\n",
        "1|2\n2|10\n",
        "id_1,id_2\n1,2\n2,10\n",
        "From Node\tTo Node\n1\t2\n2\t10\n",
        "My network\n\nsource,target\n1,2\n2,10\n",
        ",a,b\n0,1,2\n1,2,10\n",
        "Id,Target,Source,Type\n7,2,1,Undirected\n8,10,2,Undirected\n",
        "1,2,friend\n2,10,foe\n",
        "1.0,2\n2.0,10\n",
        "1 2\n2 1\n10 2\n1 2\n",
        "1,2\r\r\n2,10\r\r\n",
        "1,2\r2,10\n",
        "Friends from school to work\n1 2\n2 10\n",
        "Friends from school to work\nsource target\n1 2\n2 10\n",
        "Survey, 2024\n\nid_1,id_2\n1,2\n2,10\n",
        "Survey,,\n,,\nSOURCE , TARGET,\n1,2,\n2,10,\n",
        "Exported by,Ann\nDate,2024-01-02\n\nsource,target\n1,2\n2,10\n",
        "Source,Target,Id\n1,2,0\n2,10,1\n",
        "note,end_stop,start_stop\nx,2,1\ny,10,2\n",
        '"from" "to"\n"1" 1 2\n"2" 2 10\n',
        ",1,2\n,2,10\n",
        "% sym unweighted\n% 2 3 3\n1 2 \n2 10 \n",
        "# Nodes: 3 Edges: 2\n# FromNodeId\tToNodeId\n1\t2\n2\t10\n",
        "1 -- 2\n2 -- 10\n",
        "1 2 {}\n2 10 {'color': 'red', 'size': 3}\n",
    ],
)
def test_spellings_of_one_edge_list(read, text):
    graph = read(text)
    assert not graph.directed
    assert graph.ids.tolist() == [1, 2, 10]
    assert edges(graph) == {(1, 2): 1, (2, 10): 1}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\r\nb,c\r\n", {("a", "b"): 1, ("b", "c"): 1}),
        ("source,target\nNA,null\n", {("NA", "null"): 1}),
        ("007 7\n7 8\n", {("007", "7"): 1, ("7", "8"): 1}),
        ("1,x\nx,1\n", {("1", "x"): 1}),
        (
            'New York,"Paris, TX"\nNew York,C#\n',
            {("New York", "Paris, TX"): 1, ("C#", "New York"): 1},
        ),
        ("who,whom,km\nZoë,Åsa,2.5\n", {("Zoë", "Åsa"): 2.5}),
        ("from,to,year,Weight\n1,2,1999,0.1\n", {(1, 2): 0.1}),
        ("a,Route # 5\n", {("Route # 5", "a"): 1}),
        ("a b # a road\n", {("a", "b"): 1}),
        ("Friends\nperson,friend\nann,bo\nbo,cy\n", {("ann", "bo"): 1, ("bo", "cy"): 1}),
        ("Team A,Team B\nLions,Tigers\n", {("Lions", "Tigers"): 1}),
        ("n1,n2\nn2,n3\n", {("n1", "n2"): 1, ("n2", "n3"): 1}),
        ("a,b\nb,7\n7,8\n", {("a", "b"): 1, ("7", "b"): 1, ("7", "8"): 1}),
        ("0,a,b\n1,b,c\n", {("a", "b"): 1, ("b", "c"): 1}),
        ('from,to\n"a ""b""","c\nd"\n', {('a "b"', "c\nd"): 1}),
        ("Doe, J;Roe, K\nRoe, K;Roe, K\n", {("Doe, J", "Roe, K"): 1, ("Roe, K", "Roe, K"): 1}),
        ("a,Zo\xeb\nZoe\u0308,a\n", {("Zo\xeb", "a"): 1}),
        ("a b,c\nc,a\xa0b\n", {("a b", "c"): 1}),
        (MTX + "integer symmetric\n2 2 1\n2 1 1.5\n", {(1, 2): 1.5}),
        ("1.1,1.10\n", {("1.1", "1.10"): 1}),
        ("a b 0,5\nb c 2\n", {("a", "b"): 0.5, ("b", "c"): 2}),
        ("1\t2\t0,5\tNew York\n", {(1, 2): 0.5}),
        ('1,2,"0,5"\n2,3,"1,250"\n', {(1, 2): 0.5, (2, 3): 1.25}),
        ('1,2,"1,250.5"\n', {(1, 2): 1250.5}),
        ("1;2;1.250,5\n2;3;1\xa0000\n", {(1, 2): 1250.5, (2, 3): 1000}),
        ("from,to,time\n1,2,5\n", {(1, 2): 5}),
        ("from,to,stars,time\n1,2,5,1082040961\n", {(1, 2): 5}),
        ("% bip unweighted\n1 1\n2 1\n", {("L1", "R1"): 1, ("L2", "R1"): 1}),
        ("# weight,target,source\n3,2,1\n", {(1, 2): 3}),
        ("1;2;2,5\n", {(1, 2): 2.5}),
        ("1 2 0 1700000000\n", {(1, 2): 0}),
        (f"{2**53 + 1} {2**53}\n", {(2**53, 2**53 + 1): 1}),
        (f"{2**64} 9\n", {("9", str(2**64)): 1}),
    ],
)
def test_ids_and_weights_survive(read, text, expected):
    assert edges(read(text)) == expected


@pytest.mark.parametrize(
    ("last_line", "last_id"), [("1 200", 200), ("1 200.0", 200), ("1 x", "x"), ("1 007", "007")]
)
def test_the_last_line_counts_as_much_as_the_first(read, last_line, last_id):
    graph = read("".join(f"{k} {k + 1}\n" for k in range(150)) + last_line)
    assert graph.n_vertices == 152
    assert last_id in graph.ids.tolist()


def test_files_that_other_libraries_write(tmp_path):
    club = nx.karate_club_graph()
    frame, matrix = nx.to_pandas_edgelist(club), nx.to_scipy_sparse_array(club)
    nx.write_edgelist(club, tmp_path / "networkx.edgelist")
    nx.write_weighted_edgelist(club, tmp_path / "weighted.txt.gz")
    frame.to_csv(tmp_path / "pandas.csv")
    pd.DataFrame(frame.to_numpy()).to_csv(tmp_path / "unnamed.csv")
    np.savetxt(tmp_path / "numpy.txt", frame.to_numpy())
    scipy.io.mmwrite(tmp_path / "general.mtx", matrix, symmetry="general")
    scipy.io.mmwrite(tmp_path / "symmetric.mtx", matrix, symmetry="symmetric")
    scipy.io.mmwrite(tmp_path / "dense.mtx", matrix.toarray())
    for path in tmp_path.iterdir():
        graph = gg.read(path, duplicates="sum", device="cpu")
        assert not graph.directed
        assert (graph.to_scipy() != matrix).nnz == 0, path.name


def test_a_doubtful_header_is_pointed_out(read):
    text = "person,friend\nann,bo\n"
    with pytest.warns(UserWarning, match="line 1 .* header="):
        assert read(text).n_vertices == 4
    assert read(text, header=True).n_vertices == 2
    assert read("source,target\nann,bo\n", header=False).n_vertices == 4


@pytest.mark.parametrize(
    ("text", "words", "guessed", "option", "settled"),
    [
        ("1 2 1082040961\n", "timestamps", {(1, 2): 1}, {"weight": 2}, {(1, 2): 1082040961}),
        ("from,to,Year\n1,2,1999\n", "timestamps", {(1, 2): 1}, {"weight": None}, {(1, 2): 1}),
        ("1 2 1999\n1 2 1999\n", "years", {(1, 2): 1999}, {"weight": False}, {(1, 2): 1}),
        ("from,to,km,min\n1,2,3,4\n", "'min' holds", {(1, 2): 3}, {"weight": "MIN"}, {(1, 2): 4}),
        ("km,from,to\n3,1,2\n", "'km' holds", {(1, 2): 1}, {"weight": "km"}, {(1, 2): 3}),
        ("a,b\nfrom,to\nc,d\n", "line 2", {("c", "d"): 1}, {"skip_rows": 1}, {("c", "d"): 1}),
        ("Friends\na,b\nb,a\n", "title", {("a", "b"): 1}, {"skip_rows": 1}, {("a", "b"): 1}),
        ("a,b,km\nb,c,2\n", "a header", {("b", "c"): 2}, {"header": True}, {("b", "c"): 2}),
        (
            "#x,a\na,a\n",
            "line 1 could be an edge",
            {("a", "a"): 1},
            {"comments": ""},
            {("#x", "a"): 1, ("a", "a"): 1},
        ),
        (
            "id,a,b\n1,5,6\n2,6,5\n",
            "could number the rows",
            {(1, 5): 6, (2, 6): 5},
            {"source": "a", "target": "b", "weight": None},
            {(5, 6): 1},
        ),
        (
            "km,by,at\n3,x,y\n5,y,z\n",
            "'by' and column 'at' could be the ends",
            {("3", "x"): 1, ("5", "y"): 1},
            {"source": "by", "target": "at", "weight": "km"},
            {("x", "y"): 3, ("y", "z"): 5},
        ),
        (
            "4 3\n0 1\n1 2\n2 3\n",
            "could count the vertices and edges",
            {(0, 1): 1, (1, 2): 1, (2, 3): 1, (3, 4): 1},
            {"skip_rows": 1},
            {(0, 1): 1, (1, 2): 1, (2, 3): 1},
        ),
        (
            "a b c\nb a\n",
            "line 2 has fewer fields",
            {("a", "b"): 1},
            {"format": "adjlist"},
            {("a", "b"): 1, ("a", "c"): 1},
        ),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_guess_names_the_option_that_settles_it(read, text, words, guessed, option, settled):
    with pytest.warns(UserWarning, match=f"graph.txt: .*{words}.*{next(iter(option))}=") as caught:
        assert edges(read(text)) == guessed
    assert caught[0].filename.endswith("conftest.py")
    assert edges(read(text, **option)) == settled


def test_counts_above_weighted_rows(read):
    with pytest.raises(ValueError, match=r"line 2 has 3 fields.*skip_rows="):
        read("2 1\n1 2 5\n")


def test_a_file_shorter_than_its_comment_says(read):
    with pytest.warns(UserWarning, match="declares 9 edges, but 1 follow"):
        read("# Nodes: 5 Edges: 9\n1 2\n")


def test_ids_that_a_spreadsheet_formatted(read):
    with pytest.warns(UserWarning, match="'1.2E.11' is not a plain integer"):
        assert read("from,to\n1,1.2E+11\n").ids.tolist() == ["1", "1.2E+11"]


def test_gephi_may_mix_directions(read):
    graph = read("Source;Target;Type\na;b;Directed\nb;c;Undirected\n")
    assert edges(graph) == {("a", "b"): 1, ("b", "c"): 1, ("c", "b"): 1}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("from,to,km\nZoë,Åsa,1250\n".encode("cp1252"), {"encoding": "cp1252"}),
        ("from\tto\tkm\r\nZoë\tÅsa\t1250\r\n".encode("utf-16"), {"encoding": "utf-16"}),
        ("\ufeffZoë,Åsa,1250\n", {"encoding": "utf-8"}),
        ("Trips\nkm,who,whom\n1250,Zoë,Åsa\n", {"source": "Who", "target": "whom", "weight": 0}),
        ("x,1250,Zoë,Åsa\n", {"source": 2, "target": 3, "weight": "1"}),
        ("Zoë:Åsa:1250\n", {"delimiter": ":"}),
        ('Zoë,Åsa,"1,250"\n', {"decimal": "."}),
        ("Zoë;Åsa;1.250\n", {"decimal": ","}),
        ("2 1\nZoë Åsa 1250\n", {"skip_rows": 1}),
        ("// a,b,c\nZoë,Åsa,1250\n", {"comments": "/"}),
    ],
)
def test_options(read, content, options):
    assert edges(read(content, **options)) == {("Zoë", "Åsa"): 1250}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weight": "wieght"}, "weight='wieght' is not among .* 'from', 'to', 'weight'"),
        ({"source": 3}, "source=3 is not among"),
        ({"source": "to", "target": 1}, "both name column 'to'"),
        ({"encoding": "klingon"}, "encoding='klingon'"),
        ({"encoding": "hex"}, "encoding='hex'"),
        ({"delimiter": "::"}, "delimiter='::'"),
        ({"label": "name"}, "label='name' does not apply"),
        ({"format": "metis", "source": 0}, "source=0 does not apply"),
    ],
)
def test_bad_options(read, options, words):
    with pytest.raises(ValueError, match=words):
        read("from,to,weight\na,b,1\n", **options)


def test_an_accent_is_found_however_it_is_typed(read):
    graph = read("from,to\nAnn,Zoe\u0308\n")
    assert graph.ids[graph.index("Zo\xeb")] == "Zoe\u0308"


@pytest.mark.parametrize(
    ("text", "asked", "directed"),
    [
        ("1 2\n", None, False),
        ("1 2\n", True, True),
        ("# Directed graph: votes\n1 2\n", None, True),
        ("# Directed graph: votes\n1 2\n", False, False),
        ("# Directed graph: coauthors\n1 2\n2 1\n", None, False),
        ("# Undirected graph\n1 2\n", None, False),
        ("% asym unweighted\n1 2\n", None, True),
        (MTX + "pattern general\n2 2 1\n1 2\n", None, True),
        (MTX + "pattern general\n2 2 1\n2 1\n", False, False),
        (MTX + "pattern symmetric\n2 2 1\n2 1\n", None, False),
        ("p sp 2 1\na 1 2 1\n", None, True),
        ("c\np edge 2 1\ne 2 1\n", None, False),
        ("1 -> 2\n", None, True),
        ("Source,Target,Type,Id,Label,timeset,Weight\n1,2,Directed,0,,,1.0\n", None, True),
        ("Source,Target,Type\n1,2,Directed\n", False, False),
    ],
)
def test_direction(read, text, asked, directed):
    graph = read(text, directed=asked)
    assert graph.directed is directed
    assert edges(graph) == {(1, 2): 1}


def test_parallel_streets_never_add_up_unasked(read, device):
    assert edges(read("1 2 5\n2 1 1\n", duplicates="min", device=device)) == {(1, 2): 1}
    assert "duplicates=" in repr(read("1 2 5\n2 1 1\n", device=device))
    assert edges(read(MTX + "real general\n2 2 2\n1 2 5\n1 2 1\n", device=device)) == {(1, 2): 1}
    assert "duplicates=" not in repr(read("p sp 2 2\na 1 2 5\na 1 2 1\n", device=device))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("g.graph", "% comment\n4 2 1\n3 7\n\n1 7 4 2\n3 2\n"),
        ("g.GRAPH", "4 2 011 2\r\n9 9 3 7\r\n9 9\r\n% c\r\n9 9 1 7 4 2\r\n9 9 3 2\r\n\r\n"),
        ("g.gr", "c comment\np sp 4 2\nc more\na 1 3 7\n\na\t3 4 2"),
        ("g.mtx", "\ufeff" + MTX + "integer symmetric\r\n% c\r\n4 4 2\r\n3 1 7\r\n4 3 2 "),
        ("g.mtx.gz", gzip.compress(f"{MTX}real general\n4 4 2\n1 3 7\n3 4 2".encode(), mtime=0)),
    ],
)
def test_numbered_formats_keep_isolated_vertices(read, name, text):
    graph = read(text, name)
    assert graph.ids.tolist() == [1, 2, 3, 4]
    assert edges(graph) == {(1, 3): 7, (3, 4): 2}
    assert isinstance(graph.to_scipy(), sp.csr_array)


@pytest.mark.parametrize(
    ("text", "n", "expected"),
    [
        (ARRAY + "real general\n0 0\n", 0, {}),
        (ARRAY + "real symmetric\n% c\n2 2\n0\n\n7\n0\n", 2, {(1, 2): 7}),
        (ARRAY + "real skew-symmetric\n99 99\n7\n" + "0\n" * 4850, 99, {(2, 1): 7, (1, 2): -7}),
        (MTX + "\tinteger\tgeneral\n2 2 1\n1 2 1.5\n", 2, {(1, 2): 1.5}),
        (MTX + "unsigned-integer general\n2 2 1\n1 2 1.5\n", 2, {(1, 2): 1.5}),
    ],
    ids=["empty", "symmetric", "skew", "tabs", "unsigned"],
)
def test_rarer_forms_of_matrix_market(read, text, n, expected):
    graph = read(text)
    assert (graph.n_vertices, edges(graph)) == (n, expected)


def test_a_decimal_mark_without_weights(read):
    assert edges(read("a;b\nb;c\n", decimal=",")) == {("a", "b"): 1, ("b", "c"): 1}


def test_integers_of_thousands_of_digits_are_in_order(read):
    assert read(f"{'1' * 5000} 2\n").ids.tolist() == ["2", "1" * 5000]


def test_format_overrides_the_name(read):
    assert edges(read("3 1\n2\n1\n", format="metis")) == {(1, 2): 1}
    assert edges(read("3 1\n", "g.graph", format="edgelist")) == {(1, 3): 1}
    with pytest.raises(ValueError, match="format='dot' must be one of"):
        read("1 2\n", format="dot")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("g.txt", "", "no edges"),
        ("g.csv", "# nothing\nsource,target\n", "no edges"),
        ("g.txt", "# c\n1\n2\n", "line 2 has one field"),
        ("g.txt", "# c\n1 2\n\n3\n", "line 4 lacks an id"),
        ("g.csv", "1,2\n,3\n", "line 2 lacks an id"),
        ("g.txt", "# c\n1 2\n2 3 4\n", "line 3"),
        ("g.txt", "1 2\n2 3\n\n2 3 4\n", "line 4"),
        ("g.txt", "1 2 1\n2 3 heavy\n", "line 2: the weight is 'heavy'"),
        ("g.txt", "1 2 1\n2 3 nan\n", "line 2: the weight is 'nan'"),
        ("g.txt", "1 2 1\n2 3\n", "line 2: the weight is missing"),
        ("g.csv", 'a,b,"1,250"\n', "line 1: the weight '1,250' .* decimal="),
        ("g.csv", "a;b;2,5\nb;c;1.250\n", "line 2: the weight '1.250' .* decimal="),
        ("g.csv", "source,target,weight\na,b,1,5\n", "line 2 has 4 fields"),
        ("g.csv", "a,b,n/a\nb,c,1\nc,d,2\n", "line 1: the weight is 'n/a'"),
        ("g.csv", "a,b\nc,d,1\ne,f,2\n", "line 2 has 3 fields"),
        ("g.csv", "ann\nann,bo\nbo,cy\n", "line 1 has one field"),
        ("g.csv", "7\n1,2\n2,3\n", "line 1 .* skip_rows="),
        ("g.csv", 'a,"b\nc,d\ne,"f\n', "line 1 opens a quote"),
        ("g.csv", 'a,"b\nc"\nc,a\nx\n', "line 4 lacks an id"),
        ("g.csv", "a,b\nb,\xa0\n", "line 2 lacks an id"),
        ("g.csv", "source,target\n1,2\nsource,target\n2,3\n", "line 3 repeats the header"),
        ("g.csv", "#a,#b\n", "comments="),
        ("g.csv", "1,2\n#DIV/0!,3\n", "line 2 has the spreadsheet error #DIV/0!"),
        ("g.graph", f"2 {10**20}\n2\n1\n", "cut short"),
        ("g.txt", "1 2\n2 1 3 4\n", "line 2 .* format='adjlist'"),
        ("g.txt", "1:2\n", "delimiter="),
        ("g.csv", "a,#b\n#b,c\n", "double quotes"),
        ("g.csv", "é,b\n".encode("latin-1"), "UTF-8"),
        ("g.csv", "a,b\n".encode("utf-16-le"), "UTF-8"),
        ("g.txt.gz", gzip.compress(b"1 2\n" * 99, mtime=0)[:-9], "gzip"),
        ("g.xlsx", "PK", "not a whole workbook"),
        ("g.dot", "graph {}", r"\.dot files are not supported; .*from_networkx"),
        ("g.gml", "graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "undefined target 2"),
        ("g.gml", "graph [\nnode [ id", "not valid GML"),
        ("g.graphml", "<graphml>\n<graph>", "not valid GraphML.* line 2"),
        ("g.parquet", "a,b\n", "Parquet"),
        ("g.npz", "a,b\n", "save_npz"),
        *(
            (f"g.csv.{suffix}", "a,b\n", "unpacked")
            for suffix in ("bz2", "xz", "zst", "zip", "tar")
        ),
        ("g.gr", "p sp 2 2\na 1 2 1\nb 2 1 1\n", "line 3 must be"),
        ("g.gr", "p sp 2 1\na 1 x 1\n", "line 2: vertex x"),
        ("g.graph", "2 1\n2\nx\n", "line 3: a field is not a number"),
        ("g.mtx", MTX[1:] + "real general\n2 2 1\n1 2 1\n", "line 1"),
        ("g.txt", MTX[1:] + "real general\n2 2 1\n1 2 1\n", "line 1"),
        ("g.mtx", MTX + "real general\n2 3 1\n1 2 1\n", "square"),
        ("g.mtx", MTX + "complex general\n2 2 1\n1 2 1 1\n", "complex"),
        ("g.mtx", MTX + "real general\n2 2 1\n1 3 1\n", "(?i)line 3"),
        ("g.mtx", MTX + "real general\n2 2 2\n1 2 1\n", "(?i)truncated"),
        ("g.mtx", MTX + "real general\n2 2 1\n1 2 nan\n", r"\(1, 2\) is NaN"),
        ("g.mtx", MTX + "real general\n2 2 1\n1 2 1,5\n", "line 3"),
        ("g.mtx", MTX + "real general\n2 2 99999999999\n1 2 1\n", "too short"),
        ("g.mtx", MTX + "real general\n9999999999 9999999999 1\n1 2 1\n", "limit"),
        ("g.mtx", ARRAY + "real skew-symmetric\n1 1\n" + "5\n" * 40, "0 values.* has 40"),
        ("g.mtx", ARRAY + "real skew-symmetric\n2 2\n1\n2\n", "1 values.* has 2"),
        ("g.mtx", ARRAY + "real symmetric\n3 3\n1\n2\n", "6 values.* has 2"),
        ("g.gml", f"graph [ node [ id 1 ] edge [ source 1 target 1 weight {10**400} ] ]", "float"),
        ("g.gr", "p sp 2 1\na 1 \x1b[2J 1\n", r"vertex \\x1b\[2J is not"),
        ("g.gr", f"p sp 2 1\na 1 {'x' * 999} 1\n", r"vertex x{300,400} \.\.\. x+ is not one of"),
        ("g.graph", "3 1\n\n% c\n3\n4\n", "line 5: vertex 4"),
        ("g.graph", "two one\n", "line 1"),
        ("g.graph", "2 1\n2\n3\n", "line 3: vertex 3"),
        ("g.graph", "3 2\n2\n1\n", "cut short"),
        ("g.graph", "3 1\n2\n3\n", "line 2: vertex 1 lists 2"),
        ("g.graph", "2 1 1\n2\n1 5\n", "line 2: a neighbour lacks its weight"),
        ("g.graph", "2 1\n2\n1\n1\n", "line 4"),
        ("g.gr", "a 1 2 1\n", "p sp"),
        ("g.gr", "p sp 2 2\na 1 2 1\n", "cut short"),
        ("g.gr", "c\np sp 2 1\na 0 2 1\n", "line 3: vertex 0"),
        ("g.gr", "p sp 9999999999 0\n", "limit"),
    ],
)
def test_bad_files_name_the_cause(read, name, content, words):
    with pytest.raises(ValueError, match=words) as caught:
        read(content, name)
    assert name in str(caught.value)
