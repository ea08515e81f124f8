"""Tables that could be read in more than one way: the right reading, or advice that works."""

import ast
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from gpugraph.io import vertex_tables
from tests.reference import edges

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("error::UserWarning")]

CASES = Path(__file__).with_name("cases")
PATH = {("a", "b"): 1, ("b", "c"): 1}
RING = {("AAA", "BBB"): 1, ("AAA", "CCC"): 1, ("BBB", "CCC"): 1}


def case(name):
    return (CASES / name).read_text()


def rows(text, count=30):
    return "".join(
        text.format(k=k, u=k // 3, v=(7 * k + 11) % 29 + 10) + "\n" for k in range(count)
    )


SORTED = {(k // 3, (7 * k + 11) % 29 + 10): 1 for k in range(30)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (case("routes.dat"), RING),
        ("1,10,20\n2,20,30\n", {(10, 20): 1, (20, 30): 1}),
        ("1 1 2\n2 1 3\n3 3 2\n", {(1, 2): 1, (1, 3): 1, (2, 3): 1}),
        ("segment,a,b\n" + rows("{k},{u},{v}"), SORTED),
        (rows("{k} {u} {v} 0.5"), SORTED),
        ("e7,a,b\ne9,b,c\ne8,a,b\n", PATH),
        ("a knows b\nb knows c\n", PATH),
        ("2020,1,2\n2020,2,3\n2021,3,1\n", {(1, 2): 1, (1, 3): 1, (2, 3): 1}),
        ("round,venue,team1,team2\n1,x,a,b\n1,y,c,d\n", {("a", "b"): 1, ("c", "d"): 1}),
    ],
)
def test_the_advice_about_other_ends_works(read, text, expected):
    with pytest.warns(UserWarning, match="source=|weight=") as caught:
        read(text)
    advice = re.search(r"such as source=(.+), target=(.+)", str(caught[0].message))
    source, target = map(ast.literal_eval, advice.groups())
    assert edges(read(text, source=source, target=target, weight=None)) == expected


def test_a_frame_gets_the_same_doubts():
    frame = pd.read_csv(CASES / "routes.dat", header=None)
    with pytest.raises(TypeError, match="source= and target="):
        gg.Graph.from_pandas(frame, weight=None)
    with pytest.warns(UserWarning, match="source='2', target='4'"):
        gg.Graph.from_pandas(frame.astype(str), weight=None)
    assert edges(gg.Graph.from_pandas(frame, "2", "4", None)) == RING


@pytest.mark.parametrize(
    "text",
    [
        "0 1 5\n1 2 7\n2 0 3\n",
        "1 2 3\n2 3 4\n3 4 5\n",
        "0 1 1\n0 2 2\n0 3 3\n",
        "0 1 1\n1 2 1\n2 3 1\n",
        rows("{u} {v} {k}", 12) + rows("{v} {u} {k}", 12),
        "user,item,rating\nann,1,5\nbo,2,3\n",
        "ann,tea,person,drink\nann,milk,person,drink\n",
        "% sym positive\n1 2 5 1\n2 3 4 2\n",
        "osmid,u,v\n77,1,2\n99,2,3\n",
    ],
)
def test_plain_tables_get_no_warning(read, text):
    assert read(text).n_edges > 1


@pytest.mark.parametrize(
    ("text", "second"),
    [
        ("a b 1 5\nb c 2 6\n", 3),
        ("source,target,km,when,cost\na,b,1,1700000000,5\nb,c,2,1700000001,6\n", "cost"),
        ("from,to,weight,Weight (kg)\na,b,1,5\nb,c,2,6\n", "Weight (kg)"),
    ],
)
def test_several_columns_could_be_the_weight(read, text, second):
    with pytest.warns(UserWarning, match="holds numbers too.*weight="):
        assert edges(read(text)) == {("a", "b"): 1, ("b", "c"): 2}
    assert edges(read(text, weight=second)) == {("a", "b"): 5, ("b", "c"): 6}


def test_amounts_with_units_are_not_lost_silently(read):
    graph = read("from,to,price\na,b,$5\nb,c,$7\n")
    with pytest.warns(UserWarning, match="came with 'price'"):
        gg.sssp(graph, 0)


def test_the_header_of_a_string_export(read):
    text = case("commented_header.tsv")
    assert edges(read(text, weight="combined_score")) == {("AAA", "BBB"): 0.9, ("BBB", "CCC"): 0.4}
    with pytest.warns(UserWarning, match="'combined_score' holds numbers.*weight="):
        assert set(edges(read(text)).values()) == {1}


@pytest.mark.parametrize(
    "header",
    ["# p q n cost", "%p q n cost\n% ----", "# made today\n#p q n cost", "# Columns: p q n cost"],
)
@pytest.mark.parametrize("delimiter", " ,\t")
def test_a_header_in_a_comment_counts_whatever_its_names(read, header, delimiter):
    text = header.replace("p q n cost", delimiter.join(["p", "q", "n", "cost"]))
    text += "\na b 1 5\nb c 2 6\n".replace(" ", delimiter)
    assert edges(read(text, weight="cost")) == {("a", "b"): 5, ("b", "c"): 6}
    assert edges(read(text, source="q", target="p", weight=None, directed=True)) == {
        ("b", "a"): 1,
        ("c", "b"): 1,
    }


def test_prose_is_no_header(read):
    assert edges(read("# sorted by id\na b 5\nb c 6\n")) == {("a", "b"): 5, ("b", "c"): 6}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (case("tuple_ids.txt"), {}),
        ("(0, 0),(0, 1),2.5\n(0, 1),(1, 1),2.5\n", {}),
        ("(0, 0) (0, 1) {'weight': 2.5}\n(0, 1) (1, 1) {}\n", {}),
        ("(0, 1) (0, 0) (1, 1)\n(1, 1)\n", {"format": "adjlist"}),
    ],
)
def test_tuples_are_ids(read, text, options):
    assert list(edges(read(text, **options))) == [("(0, 0)", "(0, 1)"), ("(0, 1)", "(1, 1)")]


def test_half_a_bracket_is_doubted(read):
    with pytest.warns(UserWarning, match="opens a bracket"):
        read("(1,2)\n(1,3)\n")


TRIANGLE = {("P", "Q"): 7, ("P", "R"): 3, ("Q", "R"): 5}


@pytest.mark.parametrize(
    "text",
    [
        case("named_matrix.csv"),
        '"","P","Q","R"\n"P",NA,7,3\n"Q",7,NA,5\n"R",3,5,NA\n',
        '"P" "Q" "R"\n"P" 0 7 3\n"Q" 7 0 5\n"R" 3 5 0\n',
        ";P;Q;R;\nP;0;7,0;3;\nQ;7,0;0;5;\nR;3;5;0;\n",
        "\tP\tQ\tR\nP\t\t7\t3\nQ\t7\t\t5\nR\t3\t5\t\n",
        "P,Q,R,who\n0,7,3,P\n7,0,5,Q\n3,5,0,R\n",
        "# who,P,Q,R\nP,0,7,3\nQ,7,0,5\nR,3,5,0\n",
        "Distances,,,\n,,,\n,R,P,Q\nP,3,inf,7\nQ,5,7,inf\nR,inf,3,5\n",
    ],
)
@pytest.mark.parametrize("format", [None, "matrix"])
def test_a_matrix_with_names(read, text, format):
    graph = read(text, format=format)
    assert (edges(graph), graph.directed) == (TRIANGLE, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (case("bare_matrix.csv"), {(0, 1): 1, (1, 2): 1, (2, 3): 1}),
        ("0 7 3\n7 0 5\n3 5 0\n", {(0, 1): 7, (0, 2): 3, (1, 2): 5}),
        ("NA,7,NA\n7,NA,5\nNA,5,NA\n", {(0, 1): 7, (1, 2): 5}),
        (",7,\n7,,5\n,5,\n", {(0, 1): 7, (1, 2): 5}),
        ("P,Q,R\n0,7,3\n7,0,5\n3,5,0\n", TRIANGLE),
        ("# P,Q,R\n0,7,3\n7,0,5\n3,5,0\n", TRIANGLE),
        ("P,0,7,3\nQ,7,0,5\nR,3,5,0\n", TRIANGLE),
        ('"","P","Q","R"\n"1",0,7,3\n"2",7,0,5\n"3",3,5,0\n', TRIANGLE),
        ('"","V1","V2","V3"\n"1",0,7,0\n"2",7,0,5\n"3",0,5,0\n', {(1, 2): 7, (2, 3): 5}),
        (",0,1,2\n0,0,7,0\n1,7,0,5\n2,0,5,0\n", {(0, 1): 7, (1, 2): 5}),
        ("0,1,2\n0,7,0\n7,0,5\n0,5,0\n", {(0, 1): 7, (1, 2): 5}),
        (",x,y\na,1,\nb,1,2\nc,,\n", {("a", "x"): 1, ("b", "x"): 1, ("b", "y"): 2}),
        ("who,x,y,z\na,1,0,0\nb,0,0,2\n", {("a", "x"): 1, ("b", "z"): 2}),
        ("1 0 0 0\n0 0 1 0\n0 0 0 0\n", {("L0", "R0"): 1, ("L1", "R2"): 1}),
        (",b,c\na,1,0\nb,0,1\n", PATH),
    ],
)
def test_a_table_that_looks_like_a_matrix_names_the_format(read, text, expected):
    with pytest.raises((UserWarning, ValueError), match="format='matrix'"):
        read(text)
    assert edges(read(text, format="matrix")) == expected


def test_a_spreadsheet_gap_does_not_start_a_comment(read):
    text = "#N/A,7,0\n7,#N/A,5\n#DIV/0!,5,#N/A\n"
    assert edges(read(text, format="matrix")) == {(0, 1): 7, (1, 2): 5}


@pytest.mark.parametrize(
    ("text", "words", "ids"),
    [
        ("who,sex,P,Q\nP,f,0,1\nQ,m,1,0\n", "text under 'sex'", "P Q"),
        (",P,Q,Total\nP,0,1,1\nQ,1,0,1\nTotal,1,1,2\n", "'Total' was read as a", "P Q Total"),
        (",P,Q,R\nP,0,7,3\nQ,7,0,5\nRr,3,5,0\n", "row 'Rr' and the column 'R'", "P Q R Rr"),
        (",P,Q\np,0,1\nq,1,0\n", "row 'p' and the column 'P'", "P Q p q"),
        (",P,Q,R\nP,0,7,3\nQ,7,0,5\n", "column for 'R', but no row", "P Q R"),
    ],
)
def test_doubtful_names_in_a_matrix(read, text, words, ids):
    with pytest.warns(UserWarning, match=words):
        assert read(text, format="matrix").ids.tolist() == ids.split()


def test_saying_edge_list_settles_it(read):
    assert read("0 1 1\n1 0 1\n1 1 0\n", format="edgelist").n_vertices == 2


def test_numbers_that_could_be_names(read):
    text = ",7,3\n7,,5\n3,5,\n"
    with pytest.warns(UserWarning, match="header="):
        assert read(text, format="matrix").n_edges == 3
    assert read(text, format="matrix", header=False).n_edges == 3
    assert edges(read(text, format="matrix", header=True)) == {(3, 7): 5}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (",a,b\na,0,1\nb,1\n", "line 1 has 3 fields, but line 3 has 2"),
        (",a,b\na,0,x\nb,1,0\n", "line 2: the weight is 'x'"),
        (",a,a\nb,0,1\nc,1,0\n", "'a' is there twice"),
        ("\n", "no rows"),
    ],
)
def test_bad_matrices(read, text, words):
    with pytest.raises(ValueError, match=words):
        read(text, format="matrix")


@given(
    st.integers(2, 7), st.integers(0, 99), st.sampled_from(",;\t"), st.sampled_from(["", "0", "NA"])
)
def test_matrices_from_pandas(read, n, seed, delimiter, gap):
    draw = np.random.default_rng(seed)
    names = [f"v {k}" for k in range(n)]
    dense = draw.integers(0, 3, (n, n)) * 1.5
    frame = pd.DataFrame(dense, names, names).replace(0, np.nan)[list(draw.permutation(names))]
    graph = read(frame.to_csv(sep=delimiter, na_rep=gap), directed=True)
    assert (graph.ids.tolist(), graph.to_scipy().toarray().tolist()) == (names, dense.tolist())


@pytest.fixture
def workbook(tmp_path):
    pytest.importorskip("openpyxl")

    def workbook(**sheets):
        with pd.ExcelWriter(tmp_path / "g.xlsx") as writer:
            for name, cells in sheets.items():
                pd.DataFrame(cells).to_excel(writer, sheet_name=name, header=False, index=False)
        return tmp_path / "g.xlsx"

    return workbook


TRIPS = [
    ["Trips", None, None],
    [None] * 3,
    ["From", "To", "km"],
    ["#1", "NA", 1.125],
    ["NA", "Paris, TX", 2],
]


def test_a_workbook_is_read_as_its_csv_would_be(workbook):
    expected = {("#1", "NA"): 1.125, ("NA", "Paris, TX"): 2}
    assert edges(gg.read(workbook(trips=TRIPS, empty=[]))) == expected
    assert edges(gg.read(workbook(Nodes=[["Id"], ["NA"]], Edges=TRIPS))) == expected
    with workbook(trips=TRIPS).open("rb") as file:
        assert edges(gg.read(file, format="excel")) == expected
    assert edges(gg.read(workbook(ids=[[1, 2], [2, 30]]))) == {(1, 2): 1, (2, 30): 1}
    matrix = [["City", *"PQR"], ["P", None, 7, 3], ["Q", 7, None, 5], ["R", 3, 5, None]]
    for format in None, "matrix":
        assert edges(gg.read(workbook(km=matrix), format=format)) == TRIANGLE


def test_a_decimal_comma_applies_only_to_a_workbooks_text(workbook):
    file = workbook(trips=[["From", "To", "km"], ["a", "b", 1.125], ["b", "c", "2,5"]])
    assert edges(gg.read(file, decimal=",")) == {("a", "b"): 1.125, ("b", "c"): 2.5}


@pytest.mark.parametrize(
    ("n_rows", "row", "column", "words"),
    [
        (3, 2000, 2**14, "line 2000 lacks an id"),
        (2000, 2, 2**14, "16,384 columns, but only 4,001 values"),
        (3, 2001, 3, "a row beyond Excel's last"),
    ],
)
def test_a_stray_cell_does_not_fill_the_sheet(tmp_path, tune, n_rows, row, column, words):
    book = pytest.importorskip("openpyxl").Workbook()
    tune("io.workbooks.MAX_ROWS", 2000)
    for number in range(n_rows):
        book.active.append([number, number + 1])
    book.active.cell(row, column, "note")
    book.save(tmp_path / "g.xlsx")
    with pytest.raises(ValueError, match=words):
        gg.read(tmp_path / "g.xlsx")


def test_text_that_is_named_as_a_workbook(read):
    with pytest.raises(ValueError, match=r"not a workbook; .*\.csv"):
        read("a,b\n", "g.xls")


def test_choosing_a_sheet(workbook):
    file = workbook(spring=[["a", "b"]], autumn=[["a", "b"], ["b", "c"]])
    with pytest.warns(UserWarning, match="'spring' was read.*'autumn'.*sheet="):
        gg.read(file)
    assert edges(gg.read(file, sheet="Autumn")) == edges(gg.read(file, sheet=1)) == PATH
    with pytest.raises(ValueError, match="sheet='winter' is not among"):
        gg.read(file, sheet="winter")
    with pytest.raises(ValueError, match="sheet=1 does not apply"):
        gg.read(CASES / "payments.csv", sheet=1)


def test_a_late_decimal_comma_among_semicolons(tmp_path):
    path = tmp_path / "jobs.csv"
    path.write_text("id;jobs\n" + "".join(f"{row};1\n" for row in range(150)) + "150;1,250\n")
    found = vertex_tables.read_values(vertex_tables.TableFile(path), np.arange(151))
    assert found.content["jobs"].tolist() == [1] * 150 + [1.25]
