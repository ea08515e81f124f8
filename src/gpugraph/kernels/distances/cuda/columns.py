"""Giving an output the searches that the whole GPU has run."""

from __future__ import annotations

import functools
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.distances.cuda import column_reading, operations
from gpugraph.kernels.distances.cuda.column_reading import Columns, Found
from gpugraph.kernels.distances.types import Numbering, Output, Searchable, module_of
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.closures import CompiledModule
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
BLOCKS_PER_MULTIPROCESSOR = 8
REGISTERS = 64


def collect_one(gpu: Gpu, graph: Searchable, output: Output, job: Array, distances: Array) -> None:
    columns = Columns(u32(1), distances, None, None, gpu.xp.zeros(1, np.int32))
    collect_columns(gpu, graph, output, job, columns)


def collect_columns(
    gpu: Gpu, graph: Searchable, output: Output, jobs: Array, columns: Columns
) -> None:
    """Column i has the search of `jobs[i]`."""
    to_fill_the_gpu = -(-gpu.multiprocessors * BLOCKS_PER_MULTIPROCESSOR // len(jobs))
    blocks = len(jobs) * min(to_fill_the_gpu, -(-graph.n // THREADS))
    gpu.launch(_collect(module_of(output)), blocks, THREADS, graph.numbering, columns, jobs, output)


@functools.cache
def _collect(module: ModuleType) -> Kernel[Numbering, Columns, Array, Output]:
    replacing = {
        "gpugraph.kernels.distances.operations": operations,
        "gpugraph.kernels.distances.reading": column_reading,
    }
    plugged: Any = CompiledModule(module, device_function, replacing)

    @kernel(REGISTERS)
    @plugged.named
    def collect(numbering: Numbering, columns: Columns, jobs: Array, output: Output) -> None:
        """Adjacent blocks read adjacent columns of the same vertices, and so share the cache."""
        if columns.last_level[0] < 0:
            return
        column = u32(cuda.blockIdx.x % len(jobs))
        thread = u32(cuda.blockIdx.x // len(jobs) * cuda.blockDim.x + cuda.threadIdx.x)
        threads = u32(cuda.gridsize(1) // len(jobs))
        found = Found(numbering, columns, column, u32(len(numbering.row_of)), thread, threads)
        plugged.collect(output, found, jobs[column])

    return collect
