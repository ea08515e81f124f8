"""mypy follows a call from its public function to its kernel, and catches a slip anywhere."""

import re
import subprocess
import sys

import pytest

from tests.paths import ROOT

pytest.importorskip("mypy")

PREAMBLE = """
import gpugraph as gg
from gpugraph.algos.call import Call
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.kernels.components import component_kernels
from gpugraph.kernels.primitives.cuda.warp import ballot
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.gpu import Gpu
from gpugraph.runtime.jit.cpu import serial
from gpugraph.runtime.jit.cuda import kernel

@kernel()
def on_gpu(rows: Csr, count: int) -> None: ...

@serial
def on_cpu(rows: Csr, count: int) -> None: ...

def driver(call: Call, gpu: Gpu, graph: GraphLike, built: gg.Graph, rows: Csr) -> None:
    kernels = component_kernels(call.device)
"""
RIGHT = [
    "kernels.roots(call.device, call.device_graph.outgoing, call.graph.directed)",
    "as_placed(graph).n_vertices + built.n_vertices",
    "gpu.launch_1d(on_gpu, 1, rows, 2)",
    "on_cpu(rows, 2)",
    "gg.bfs(graph, 0)",
    "gg.plot.graph(graph)",
]
WRONG = {
    "a misspelt launcher": "kernels.rootz(call.device, rows, True)",
    "a launcher given a graph for its rows": "kernels.roots(call.device, call.device_graph, True)",
    "a launcher given no device": "kernels.roots(1, rows, True)",
    "a launcher given too few arguments": "kernels.roots(call.device, rows)",
    "a misspelt attribute of the call's graph": "call.graph.n_verticez",
    "a misspelt attribute of the device's graph": "call.device_graph.outgoin",
    "a misspelt attribute of a Graph": "built.n_verticez",
    "an attribute of an unchecked argument": "graph.n_vertices",
    "a CUDA kernel given swapped arguments": "gpu.launch_1d(on_gpu, 1, 2, rows)",
    "a CUDA kernel given too few": "gpu.launch(on_gpu, 1, 32, rows)",
    "a device function given too many": "ballot(True, 1)",
    "a CPU kernel given swapped arguments": "on_cpu(2, rows)",
    "a misspelt public function": "gg.bfz(graph, 0)",
}


@pytest.fixture(scope="module")
def refused(tmp_path_factory):
    """The statements at which mypy reports an error."""
    lines = PREAMBLE.splitlines() + [f"    {line}" for line in (*RIGHT, *WRONG.values())]
    (script := tmp_path_factory.mktemp("types") / "slips.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "src", script]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    return {lines[int(at) - 1].strip() for at in re.findall(r"slips\.py:(\d+): error", report)}


@pytest.mark.parametrize("slip", WRONG)
def test_mypy_catches(slip, refused):
    assert WRONG[slip] in refused


def test_mypy_passes_the_same_calls_without_the_slips(refused):
    assert refused <= set(WRONG.values())
