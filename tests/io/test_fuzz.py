"""Whatever a file holds, `read` gives a sound graph or a ValueError, within a cap on memory.

To catch the scanner reading out of bounds, set NUMBA_BOUNDSCHECK=1 and a new NUMBA_CACHE_DIR.
"""

import faulthandler
import io
import json
import re
import sys
from typing import NamedTuple

import networkx as nx
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import gpugraph as gg
from tests.io.test_formats import NAMED, packed, peak_memory
from tests.reference import edges

pytestmark = pytest.mark.filterwarnings("ignore")
MAX_BYTES, BYTES_PER_VERTEX, HANG_SECONDS = 100e6, 200, 300
MATRIX = sp.csr_array([[0, 2.5, 0], [2.5, 0, 1], [0, 1, 4]])
NUMBERS = [*"0123", "-1", "007", "1.5", "1,5", "1e999", "nan", "²", "9" * 400]
NUMBERS += map(str, [2 * 10**9, 2**31, 2**32 + 1, 10**12, 2**63 - 1, 2**63, -(2**63)])
WORDS = [*' \t\n\r,;|"#%{}[<\0\xa0é', "\r\n", " # ", "->", "source", "weight", "a" * 17]
numbers, words = (st.sampled_from([one.encode() for one in pool]) for pool in (NUMBERS, WORDS))


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


TABLES = [
    b"# Directed graph\n# Nodes: 3 Edges: 3\n1\t2\n2\t3\n3\t1\n",
    b'Trips\n\nFrom;To;km\r\n"a;x";b;1,5\r\nb;"c\nd";2\r\n',
    b"Source,Target,Type,Weight\n1,2,Directed,0.5\n2,3,Undirected,2e3\n",
    b"% bip\na b {'weight': 2}\nb c {}\n",
]
BANNER = b"%%MatrixMarket matrix "
SCANNED = {"txt": TABLES, "gr": [b"c\np sp 4 2\na 1 3 7\na 3 4 2\n", b"p edge 2 1\ne 1 2\n"]}
OTHERS = {
    "adjlist": [b"# c\n1 2 3\n2 3\n4\n"],
    "graph": [b"% c\n4 2 1\n3 7\n\n1 7 4 2\n3 2\n", b"2 1 10 2\n9 9 2\n9 9 1\n"],
    "mtx": [
        BANNER + b"coordinate real general\n3 3 2\n1 2 1.5\n3 1 2\n",
        BANNER + b"array integer skew-symmetric\n3 3\n1\n2\n3\n",
    ],
    "npz": [
        written(lambda file, layout=layout: sp.save_npz(file, MATRIX.asformat(layout), False))
        for layout in ("csr", "coo", "dia", "bsr")
    ],
    "gml": [written(lambda file: nx.write_gml(NAMED, file))],
    "graphml": [written(lambda file: nx.write_graphml(NAMED, file))],
    "gexf": [written(lambda file: nx.write_gexf(NAMED, file))],
    "json": [json.dumps(nx.node_link_data(NAMED)).encode()],
    "net": [
        b'*Vertices 3\n1 "a b"\n2 c\n*Arcs\n1 2 1.5\n*Edgeslist\n1 2 3\n',
        b"*Vertices 3 1\n*Matrix\n1 2\n",
    ],
    "csv": [b",a,b,c\na,,1,2\nb,1,0,NA\nc,2,0,0\n", b"0,1,0\n1,0,1\n0,1,0\n"],
    "sif": [b"a pp b c\nd\n"],
    "tntp": [b"<NUMBER OF NODES> 3\n<NUMBER OF LINKS> 1\n~ a b length ;\n1 2 5 ;\n"],
    "xlsx": [written(lambda file: nx.to_pandas_edgelist(NAMED).to_excel(file, index=False))],
    "parquet": [nx.to_pandas_edgelist(NAMED).to_parquet(compression=None)],
    **{one: [packed(TABLES[0], "g.txt", one)] for one in ("gz", "bz2", "xz", "zst", "zip", "tgz")},
}


@pytest.fixture(autouse=True)
def hang_guard():
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


@st.composite
def mutated(draw, data):
    """With a few numbers changed, or a few bytes replaced, added or removed."""
    for _ in range(draw(st.integers(1, 3))):
        spans = [number.span() for number in re.finditer(rb"\d+", data)]
        if spans and draw(st.booleans()):
            (start, end), new = draw(st.sampled_from(spans)), draw(numbers)
        else:
            start, new = draw(st.integers(0, len(data))), draw(words | st.binary(max_size=4))
            end = start + draw(st.sampled_from([len(new), len(new), 0, 5, len(data)]))
        data = data[:start] + new + data[end:]
    return data


class Outcome(NamedTuple):
    """Empty if the file is refused."""

    ids: list
    directed: bool | None
    edges: dict | None


def outcome(path):
    try:
        graph = gg.read(path, device="cpu")
        graph.to_scipy().check_format()
    except UnicodeError:  # a ValueError, but one that names neither the file nor a remedy
        raise
    except ValueError:
        return Outcome([], None, None)
    assert len(set(graph.ids.tolist())) == graph.n_vertices
    return Outcome(graph.ids.tolist(), graph.directed, edges(graph))


def capped(path):
    with peak_memory() as peak:
        found = outcome(path)
    assert peak() < MAX_BYTES + BYTES_PER_VERTEX * len(found.ids)
    return found


@pytest.fixture
def fuzz(tmp_path):
    """Passes mutations of some valid files to `check`."""

    def fuzz(suffix, valid, check, count):
        path = tmp_path / f"g.{suffix}"
        for data in valid:
            path.write_bytes(data)
            assert gg.read(path, device="cpu").n_edges  # compiling is slow under tracemalloc

        @settings(max_examples=count)
        @given(st.sampled_from(valid).flatmap(mutated))
        def run(data):
            path.write_bytes(data)
            check(path)

        run()

    return fuzz


@pytest.mark.parametrize("suffix", SCANNED)
def test_the_scanner_takes_damaged_files_as_the_parser_does(fuzz, tune, suffix):
    def check(path):
        tune("io.tables.rows.SCAN_BYTES", 10**9)
        expected = capped(path)
        tune("io.tables.rows.SCAN_BYTES", 0)
        assert capped(path) == expected

    tune("io.tables.rows.SCAN_BYTES", 0)
    fuzz(suffix, SCANNED[suffix], check, 120)


@pytest.mark.parametrize("suffix", OTHERS)
def test_damaged_files(fuzz, suffix):
    # tracemalloc does not see Arrow's memory, and is not safe to stop while Arrow's threads run.
    fuzz(suffix, OTHERS[suffix], outcome if suffix == "parquet" else capped, 40)


@pytest.mark.parametrize("part", ["graph", "ids"])
def test_damaged_folders(tmp_path, monkeypatch, part):
    """The other arrays are left out, since each new dtype would compile the checks again."""
    monkeypatch.setattr("secrets.token_hex", lambda size: "ab" * size)  # the same header each run
    gg.Graph(MATRIX, ids=list("abc"), device="cpu").save(tmp_path)
    assert gg.read(tmp_path, device="cpu").to_scipy().nnz == MATRIX.nnz
    (file,) = tmp_path.glob(f"{part}*")

    @given(mutated(file.read_bytes()))
    def run(data):
        file.write_bytes(data)
        capped(tmp_path)

    run()


@pytest.mark.parametrize(
    ("format", "start", "repeated", "end", "n"),
    [
        ("edgelist", "a,b\nb,c", " {'", "}.\n", 3),
        ("adjlist", "a b", " # ", '"c"\n', 4),
        ("edgelist", "a,b\nb,c", "\u0301\u0316", "\n", 3),
        ("edgelist", "from,to,weight", "(((", "x\na,b,1\n", 2),
        ("adjlist", "(0,1) (0,2)\n(0,1)", " (0,", "\n", 4),
        ("gml", "graph [", "\n", "node [ id 1 ] ]\n", 1),
    ],
)
def test_long_repeats_do_not_hang(format, start, repeated, end, n):
    """Each would take many minutes if its time grew with the square of its length."""
    text = start + repeated * 500_000 + end
    assert gg.read(io.StringIO(text), format=format, device="cpu").n_vertices == n
