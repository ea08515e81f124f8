"""Union-find over one chunk of rows at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda import union_find
from gpugraph.kernels.primitives.cuda.rows import row_of
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def unite_chunk(gpu: Gpu, chunk: Chunk, parent: Array) -> None:
    gpu.launch_1d(_unite, len(chunk.indices), chunk, parent)


def flatten(gpu: Gpu, parent: Array) -> Array:
    root = gpu.xp.empty_like(parent)
    gpu.launch_1d(union_find.flatten, len(parent), parent, root)
    return root


@kernel()
def _unite(chunk: Chunk, parent: Array) -> None:
    entry = u32(cuda.grid(1))
    if entry < len(chunk.indices):
        tail = u32(u32(chunk.first_row) + row_of(chunk.indptr, entry))
        head = chunk.indices[entry]
        if parent[tail] != parent[head]:
            union_find.unite(parent, tail, head)
