"""Writes the folder `6e84d68`. It runs only against that release:

    git worktree add ../release 6e84d68
    PYTHONPATH=../release/src python -m tests.compatibility.record

That release pickled a graph with all its caches, so the graphs here are used first.
"""

import gzip
import json
import pickle
from pathlib import Path

import pytest

import gpugraph as gg
from tests.compatibility.subjects import (
    EPS,
    MU,
    TAILS,
    as_plain,
    build,
    command_flags,
    program,
    public_signatures,
    results_on,
)

FOLDER = Path(__file__).with_name("6e84d68")


def store(name, subject, protocol=pickle.DEFAULT_PROTOCOL):
    packed = gzip.compress(pickle.dumps(subject, protocol), mtime=0)
    (FOLDER / f"{name}.pickle.gz").write_bytes(packed)


def used(graph):
    results_on(graph)
    return graph


def main():
    device = type(build()._device)
    device.trivial_work, device.layout_cost = 0, 1  # so that searches keep their layouts too
    FOLDER.mkdir()
    build().save(FOLDER / "saved")
    store("graph-new", build())
    store("graph-mapped", gg.read(FOLDER.relative_to(Path.cwd()) / "saved", device="cpu"))
    for protocol in (0, 2, 5):
        store(f"graph-used-protocol-{protocol}", used(build()), protocol)
    split = {"device": ["cpu"] * 2, "memory": 10**8, "partition": "cvc", "balance": "vertices"}
    store("graph-split", used(build(**split)))
    store("graph-split-protocol-0", used(build(**split)), 0)
    store("digraph-used", used(build(directed=True)))
    store("digraph-split", used(build(directed=True, **split)))
    store("conflict", gg.Graph.from_edges([(0, 1), (0, 1)], [(2, 3), (2, 3)], [1, 2], device="cpu"))
    annotated = gg.Graph([[0, 1], [1, 0]], device="cpu")
    annotated.title = TAILS
    store("annotated", annotated)

    for name, graph in (("index", build()), ("index-split", build(**split))):
        index = gg.ScanIndex(graph, method="bitmap")
        index.sweep([EPS], MU)
        store(name, index)
    store("results", results_on(build()))
    store("program", program())
    store("functions", {name: getattr(gg, name) for name in gg.__all__})
    with pytest.raises(ValueError, match="converge") as failure:
        gg.pagerank(build(), max_iter=1)
    store("error", failure.value)

    answers = {kind: results_on(build(directed=kind == "digraph")) for kind in ("graph", "digraph")}
    records = {
        "answers": as_plain(answers),
        "signatures": public_signatures(),
        "flags": command_flags(),
    }
    for name, record in records.items():
        (FOLDER / f"{name}.json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main()
