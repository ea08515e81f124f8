"""Files that other libraries write, packed in every way, and files that lie about their size."""

import bz2
import gzip
import io
import lzma
import tarfile
import tracemalloc
import zipfile
from contextlib import contextmanager

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp

import gpugraph as gg
from tests.reference import edges

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("error")]
EXPECTED = {("007", "NA"): 0.1, ("NA", "Zoë & <b>"): 2, ("Zoë & <b>", "null"): 1e-9}
NAMED = nx.Graph([(*ends, {"weight": weight}) for ends, weight in EXPECTED.items()])
WRITERS = {
    "csv": lambda path: nx.to_pandas_edgelist(NAMED).to_csv(path),
    "tsv": lambda path: nx.to_pandas_edgelist(NAMED).to_csv(path, sep="\t", index=False),
    "parquet": lambda path: nx.to_pandas_edgelist(NAMED).to_parquet(path),
    "gml": lambda path: nx.write_gml(NAMED, path),
    "graphml": lambda path: nx.write_graphml(NAMED, path),
}


@contextmanager
def peak_memory():
    """Gives a function that says, after the block, the most bytes that it held."""
    tracemalloc.start()
    try:
        yield lambda: peak
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()


def packed(data, name, suffix):
    buffer = io.BytesIO()
    if suffix == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for member in (name, f"__MACOSX/._{name}", "README.txt"):
                archive.writestr(member, data)
    elif suffix in ("tar.bz2", "tgz"):
        with tarfile.open(fileobj=buffer, mode=f"w:{suffix[-3:].lstrip('t')}") as archive:
            for member in map(tarfile.TarInfo, (f"set/{name}", "set/meta.set")):
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    elif suffix == "zst":
        return pa.compress(data, "zstd", asbytes=True)
    else:
        return {"gz": gzip, "bz2": bz2, "xz": lzma}[suffix].compress(data)
    return buffer.getvalue()


@pytest.mark.parametrize("suffix", ["", "gz", "bz2", "xz", "zst", "zip", "tar.bz2", "tgz"])
@pytest.mark.parametrize("kind", WRITERS)
def test_names_and_weights_survive(tmp_path, kind, suffix):
    WRITERS[kind](path := tmp_path / f"graph.{kind}")
    if suffix:
        data, path = (
            packed(path.read_bytes(), path.name, suffix),
            tmp_path / f"g.{kind}.{suffix}".upper(),
        )
        path.write_bytes(data)
    graph = gg.read(path, device="cpu")
    assert not graph.directed
    assert edges(graph) == EXPECTED
    assert set(edges(gg.read(path, weight=None, device="cpu")).values()) == {1}
    with pytest.raises(ValueError, match=r"weight='wieght' is not among .*'weight'"):
        gg.read(path, weight="wieght")
    if suffix and suffix != "zip":
        path.write_bytes(data[: len(data) // 2])
        with pytest.raises(ValueError, match="cannot be unpacked"):
            gg.read(path)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dia", "bsr"])
def test_scipy_matrices(read, layout, device):
    matrix = sp.csr_array(np.array([[0, 2, 0], [0, 0, 0], [0, 0, 0]], np.float32))
    for given, is_directed in ((matrix, True), (matrix + matrix.T, False)):
        sp.save_npz(buffer := io.BytesIO(), given.asformat(layout))
        graph = read(gzip.compress(buffer.getvalue()), "g.npz.gz", device=device)
        assert (graph.directed, graph.ids.tolist()) == (is_directed, [0, 1, 2])
        assert edges(graph) == {(0, 1): 2}
        assert graph.to_scipy().dtype == np.float32


@pytest.mark.parametrize("is_directed", [False, True])
def test_igraph_and_adjacency_lists(tmp_path, is_directed):
    other = igraph.Graph([(0, 1), (1, 2), (1, 2)], is_directed)
    other.vs["name"], other.es["km"] = ["c", "b", "a"], [1, 2, 3]
    for name in ("g.gml", "g.graphml"):
        other.write(str(tmp_path / name))
        graph = gg.read(tmp_path / name, label="name", weight="km", duplicates="sum")
        assert edges(graph) == (
            {("b", "a"): 5, ("c", "b"): 1} if is_directed else {("a", "b"): 5, ("b", "c"): 1}
        )
        with pytest.raises(ValueError, match=r"label='nmae' .* 'name'"):
            gg.read(tmp_path / name, label="nmae")
    nx.write_adjlist(nx.DiGraph({10: [2, 3], 2: [], 7: []}), tmp_path / "g.adjlist")
    graph = gg.read(tmp_path / "g.adjlist", directed=is_directed)
    assert (graph.ids.tolist(), graph.n_edges) == ([2, 3, 7, 10], 2)


def test_gml_as_newman_writes_it(read):
    nodes = 'node [ id 0 label "Å" ] node [ id 1 label "%s" ] node [ id 2 label "x" ]'
    text = f'Creator "M"\ngraph\n[\n{nodes}\nedge [ source 1 target 0 value 2.5 ]\n]'
    assert edges(read(text % "A&M")) == {("A&M", "Å"): 2.5}
    with pytest.warns(UserWarning, match="not distinct.* label="):
        assert read(text % "x").ids.tolist() == [0, 1, 2]


def test_open_files(tmp_path):
    (path := tmp_path / "g.graph.gz").write_bytes(gzip.compress(b"2 1\n2\n1\n"))
    with path.open("rb") as raw, gzip.open(path) as unpacked, gzip.open(path, "rt") as text:
        for file in (raw, unpacked, text, io.StringIO("1 2")):
            assert edges(gg.read(file, device="cpu")) == {(1, 2): 1}


def test_an_archive_of_several_graphs_is_refused(read):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "1,2")
        archive.writestr("b.csv", "1,2")
    with pytest.raises(ValueError, match=r"2 files .*a\.csv"):
        read(buffer.getvalue(), "g.zip")


def zipped(data, method):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        archive.writestr("g.txt", data)
    return buffer.getvalue()


def tarred(**extended):
    member = tarfile.TarInfo("g.txt")
    member.size, member.pax_headers = 4, extended
    return member.tobuf() + b"1 2\n".ljust(2048, b"\0")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("g.zip", zipped("1 2\n", zipfile.ZIP_BZIP2)),
        ("g.zip", zipped("1 2\n", zipfile.ZIP_LZMA)),
        *(("g.tar", packer.compress(tarred())) for packer in (gzip, bz2, lzma)),
        ("g.gz", gzip.compress(b"1 ") + gzip.compress(b"2\n")),
    ],
    ids=["zip of bzip2", "zip of LZMA", "gzip as tar", "bzip2 as tar", "xz as tar", "two members"],
)
def test_rarer_packings(read, name, content):
    assert edges(read(content, name)) == {(1, 2): 1}


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("g.bz2", lambda: bz2.compress(bytes(10**7)) * 100),
        ("g.tar", lambda: bz2.compress(bytes(10**7)) * 100),
        ("g.zst", lambda: pa.compress(bytes(10**7), "zstd", asbytes=True) * 15),
        ("g.zip", lambda: zipped(bytes(12 * 10**7), zipfile.ZIP_BZIP2)),
        ("g.tar", lambda: tarred(**{"GNU.sparse.map": "0,4", "GNU.sparse.size": str(10**12)})),
    ],
)
def test_what_unpacks_without_bound_is_refused_within_little_memory(tmp_path, name, make):
    (tmp_path / name).write_bytes(make())
    with peak_memory() as peak, pytest.raises(ValueError, match="grow to over 10,000 times"):
        gg.read(tmp_path / name)
    assert peak() < 100e6


def test_a_tar_that_leads_back_to_its_start(read):
    """Some releases of Python take the damaged header for the end of the archive."""
    try:
        outcome = read(tarred()[:1024] + tarred(size="-1536"), "g.tar").ids.tolist()
    except ValueError as error:
        outcome = str(error)
    assert outcome == [1, 2] or "cannot be unpacked" in outcome


def test_an_open_file_that_is_cut_short():
    stream = io.BytesIO(gzip.compress(b"1 2\n")[:-9])
    with gzip.open(stream) as file, pytest.raises(ValueError, match=r"read: .* ended before"):
        gg.read(file)


def test_parquet_with_odd_columns(read):
    frame = pd.DataFrame({"from": ["ann"], "to": ["Zoë"], "place": [[0.5, 2.0]], "number": [7]})
    data = frame.to_parquet(compression=None)
    assert edges(read(data, "g.parquet", weight="number")) == {("Zoë", "ann"): 7}
    for content, options, words in (
        (data, {"target": "number"}, "cannot be sorted"),
        (data, {"target": "place"}, "cannot serve as edges"),
        (data.replace("ë".encode(), b"\xff\xff"), {}, "not a whole Parquet file"),
    ):
        with pytest.raises(ValueError, match=words):
            read(content, "g.parquet", weight=None, **options)


def test_parquet_whose_index_has_the_name_of_its_column(read):
    frame = pd.DataFrame({"person": ["bo"]}, pd.Index(["ann"], name="person"))
    assert edges(read(frame.to_parquet(), "g.parquet")) == {("ann", "bo"): 1}


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"indices": [1.5]}, "indices.npy holds float64, not integers"),
        ({"format": True}, "save_npz"),
        ({"format": "bsr", "data": np.ones((1, 0, 0))}, "save_npz"),
        ({"data": [1j]}, "complex128"),
    ],
)
def test_an_npz_of_the_wrong_arrays(read, arrays, words):
    usual = {"format": "csr", "shape": (2, 2), "indptr": [0, 1, 1], "indices": [1], "data": [1]}
    np.savez(buffer := io.BytesIO(), **usual | arrays)
    with pytest.raises(ValueError, match=words):
        read(buffer.getvalue(), "g.npz")


def test_an_npz_that_was_zipped_again(read):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as again:
        archive = zipfile.ZipFile(io.BytesIO(npz()))
        for name in archive.namelist():
            again.writestr(name, archive.read(name))
    assert edges(read(buffer.getvalue(), "g.npz")) == {(0, 1): 0}


def test_isolated_vertices_in_metis_take_little_memory(tmp_path):
    for n in 3, 100_000:  # the first compiles
        (tmp_path / "g.graph").write_text(f"{n} 1\n2\n1\n" + "\n" * (n - 2))
        with peak_memory() as peak:
            graph = gg.read(tmp_path / "g.graph", device="cpu")
    assert (graph.n_vertices, edges(graph)) == (n, {(1, 2): 1})
    assert peak() < 60 * n


def npz(shape=(2, 2), claimed=1):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, value in {"format": b"coo", "shape": shape, "row": [0], "col": [1]}.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, value)
        with archive.open("data.npy", "w") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (claimed,)}
            np.lib.format.write_array_header_1_0(file, header)
            file.write(bytes(8))
    return buffer.getvalue()


@pytest.mark.parametrize("count", [10**8, 2 * 10**9, 10**18])
@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n{0} {0} 1\n1 {0} 1\n".format),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 {}\n1 2 1\n".format),
        ("g.mtx", "%%MatrixMarket matrix array real general\n{0} {0}\n1\n".format),
        ("g.graph", "{} 1\n2\n1\n".format),
        ("g.graph", "2 {}\n2\n1\n".format),
        ("g.gr", "p sp {0} 1\na 1 {0} 1\n".format),
        ("g.gr", "p sp 2 {}\na 1 2 1\n".format),
        ("g.npz", lambda count: npz(shape=(count, count))),
        ("g.npz", lambda count: npz(claimed=count)),
    ],
)
def test_a_false_count_is_refused_within_little_memory(tmp_path, name, make, count):
    content = make(count)
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with peak_memory() as peak, pytest.raises(ValueError, match="declares"):
        gg.read(tmp_path / name, device="cpu")
    assert peak() < 20e6


def test_huge_ids_in_an_edge_list_are_only_names(read):
    assert read(f"{-(2**62)} {2**63 - 1}\n5 {10**12}\n").n_vertices == 4
