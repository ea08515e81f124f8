"""Files that other libraries write, packed in every way, and files that lie about their size."""

import bz2
import gzip
import io
import lzma
import tarfile
import tracemalloc
import zipfile

import igraph
import networkx as nx
import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse as sp

import gpugraph as gg
from tests.reference import edges

pytestmark = pytest.mark.filterwarnings("error")
EXPECTED = {("007", "NA"): 0.1, ("NA", "Zoë & <b>"): 2, ("Zoë & <b>", "null"): 1e-9}
NAMED = nx.Graph([(*ends, {"weight": weight}) for ends, weight in EXPECTED.items()])
WRITERS = {
    "csv": lambda path: nx.to_pandas_edgelist(NAMED).to_csv(path),
    "tsv": lambda path: nx.to_pandas_edgelist(NAMED).to_csv(path, sep="\t", index=False),
    "parquet": lambda path: nx.to_pandas_edgelist(NAMED).to_parquet(path),
    "gml": lambda path: nx.write_gml(NAMED, path),
    "graphml": lambda path: nx.write_graphml(NAMED, path),
}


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
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="declares"):
            gg.read(tmp_path / name, device="cpu")
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_huge_ids_in_an_edge_list_are_only_names(read):
    assert read(f"{-(2**62)} {2**63 - 1}\n5 {10**12}\n").n_vertices == 4
