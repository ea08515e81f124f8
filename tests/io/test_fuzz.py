"""Whatever a file holds, a reader gives a sound answer or its own error, within a cap on memory.

To catch the scanner reading out of bounds, set NUMBA_BOUNDSCHECK=1 and a new NUMBA_CACHE_DIR.
"""

import faulthandler
import io
import sys
import traceback
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pytest

import gpugraph as gg
from gpugraph.io.formats import FORMATS
from gpugraph.io.layers import on_shared_rows
from gpugraph.io.vertex_tables.table import TableFile
from tests.io.damage import damaged, in_bytes, in_lines
from tests.io.samples import GRAPHS, MATRIX, PACKED, VERTEX_TABLES, Samples
from tests.io.test_formats import peak_memory
from tests.reference import edges

pytestmark = pytest.mark.filterwarnings("ignore")
MAX_BYTES, BYTES_PER_VERTEX, HANG_SECONDS = 100e6, 200, 300
CASES = 100  # for each reader; raise it for a longer search
ADD_A_NAME = "read_graph", "_blaming", "_parse_as", "_parse_workbook"  # to others' errors
SCANNED = "edgelist", "dimacs", "tntp"


@pytest.fixture(autouse=True)
def hang_guard():
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


class Outcome(NamedTuple):
    """Empty if the file is refused."""

    ids: list
    directed: bool | None
    edges: dict | None


def assert_is_ours(error, path):
    """It names the file, and is not a library's error with only that name added."""
    assert str(path) in str(error)
    while (last := traceback.extract_tb(error.__traceback__)[-1]).name in ADD_A_NAME:
        if error.__context__ is None:
            break
        error = error.__context__
    assert Path(last.filename).is_relative_to(Path(gg.__file__).parent), error
    assert last.line.startswith("raise "), error


def outcome(path, format=None):
    try:
        graph = gg.read(path, format=format, device="cpu")
        matrix = graph.to_scipy()
    except ValueError as error:
        assert_is_ours(error, path)
        return Outcome([], None, None)
    matrix.check_format()
    assert not np.isnan(matrix.data).any()
    assert len({str(one).encode() for one in graph.ids}) == graph.n_vertices
    return Outcome(graph.ids.tolist(), graph.directed, edges(graph))


def capped(path, format=None):
    with peak_memory() as peak:
        found = outcome(path, format)
    assert peak() < MAX_BYTES + BYTES_PER_VERTEX * len(found.ids)
    return found


def damaged_copies(samples, path, read, count=CASES):
    """Put one after another at `path`. The whole files come first, and must `read`."""
    for data in samples.files:
        path.write_bytes(data)
        read(path)  # which also compiles, since that is slow under tracemalloc
    for seed in range(count):
        random = Random(seed)
        path.write_bytes(damaged(random.choice(samples.files), samples.damage, random))
        yield path


def damaged_graphs(samples, folder, count=CASES):
    def read(path):
        assert gg.read(path, format=samples.format, device="cpu").n_edges

    return damaged_copies(samples, folder / f"g.{samples.suffix}", read, count)


def test_every_format_has_samples():
    assert {*GRAPHS, "tsv"} == set(FORMATS)


@pytest.mark.parametrize("name", SCANNED)
def test_the_scanner_takes_damaged_files_as_the_parser_does(tmp_path, tune, name):
    tune("io.tables.rows.SCAN_BYTES", 0)
    for path in damaged_graphs(GRAPHS[name], tmp_path):
        tune("io.tables.rows.SCAN_BYTES", 10**9)
        expected = capped(path)
        tune("io.tables.rows.SCAN_BYTES", 0)
        assert capped(path) == expected


@pytest.mark.parametrize("name", [name for name in GRAPHS | PACKED if name not in SCANNED])
def test_damaged_files(tmp_path, name):
    samples = (GRAPHS | PACKED)[name]
    # tracemalloc does not see Arrow's memory, and is not safe to stop while Arrow's threads run.
    check = outcome if name == "parquet" else capped
    is_slow = name == "excel" or name in PACKED
    for path in damaged_graphs(samples, tmp_path, CASES // 4 if is_slow else CASES):
        check(path, samples.format)


@pytest.mark.parametrize("reader", VERTEX_TABLES, ids=lambda reader: reader.__name__)
def test_damaged_tables_of_vertices(tmp_path, reader):
    def read(path):
        return reader(TableFile(path), np.array([1, 2, 3]))

    for path in damaged_copies(Samples("csv", VERTEX_TABLES[reader]), tmp_path / "t.csv", read):
        try:
            read(path)
        except ValueError as error:
            assert_is_ours(error, path)


def test_layers_keep_their_edges_whatever_their_ids(tmp_path):
    def by_name(graph):
        return {frozenset(map(str, ends)) for ends in edges(graph)}

    others = [gg.Graph.from_edges(ids, ids[::-1], device="cpu") for ids in ([2, 9], [(0, 1), (1,)])]
    for path in damaged_graphs(GRAPHS["edgelist"], tmp_path, CASES // 2):
        if outcome(path).ids:
            for other in others:
                given = [gg.read(path, device="cpu"), other]
                layers = on_shared_rows(given)
                assert layers[0].ids.tolist() == layers[1].ids.tolist()
                assert list(map(by_name, layers)) == list(map(by_name, given))


@pytest.mark.parametrize(("part", "damage"), [("graph", in_lines), ("ids", in_bytes)])
def test_damaged_folders(tmp_path, monkeypatch, part, damage):
    """The other arrays are left out, since each new dtype would compile the checks again."""
    monkeypatch.setattr("secrets.token_hex", lambda size: "ab" * size)  # the same header each run
    gg.Graph(MATRIX, ids=list("abc"), device="cpu").save(tmp_path)
    (file,) = tmp_path.glob(f"{part}*")
    samples = Samples(file.suffix, [file.read_bytes()], damage)
    for _ in damaged_copies(samples, file, lambda _: gg.read(tmp_path, device="cpu").to_scipy()):
        capped(tmp_path)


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


@pytest.mark.parametrize(
    ("template", "declaration"),
    [
        ("<graphml>{}<graph>{}</graph></graphml>", '<key id="{}"><default>1</default></key>'),
        (
            '<gexf><graph><attributes class="edge">{}</attributes>{}</graph></gexf>',
            '<attribute id="{}"><default>1</default></attribute>',
        ),
    ],
    ids=["graphml", "gexf"],
)
def test_defaults_are_not_copied_to_every_edge(tmp_path, template, declaration):
    def write(n):
        parts = declaration, '<edge source="{}" target="0"/>'
        path.write_text(template.format(*("".join(map(one.format, range(n))) for one in parts)))

    path = tmp_path / "g"
    write(3)
    outcome(path)  # which compiles
    write(3000)
    assert len(capped(path).edges) == 3000
