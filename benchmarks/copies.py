"""Counting the bytes that cross the bus or are allocated, and timing the bus itself."""

import time
from contextlib import contextmanager

import cupy as cp
import cupyx
import numpy as np
import pytest

from gpugraph.kernels.communities import cuda as community_kernels
from gpugraph.kernels.intersections import cuda as scan_kernels
from gpugraph.runtime.gpu import Gpu
from gpugraph.runtime.transfers.prefetch import GpuPrefetchRing


class Peak(cp.cuda.MemoryHook):
    """The most bytes in use at once, from any of CuPy's pools."""

    def __init__(self):
        self.most, self._sizes = 0, {}

    def malloc_postprocess(self, mem_ptr, mem_size, **_):
        if mem_ptr:
            self._sizes[mem_ptr] = mem_size
            self.most = max(self.most, sum(self._sizes.values()))

    def free_postprocess(self, mem_ptr, **_):
        self._sizes.pop(mem_ptr, None)


def pinned_rate(size=1 << 29):
    """Bytes per second, from pinned memory to the GPU."""
    source, target, times = cupyx.zeros_pinned(size, np.uint8), cp.empty(size, np.uint8), []
    for _ in range(5):
        began = time.perf_counter()
        target.set(source)
        cp.cuda.Device().synchronize()
        times.append(time.perf_counter() - began)
    return size / min(times)


@contextmanager
def counted():
    """A list that receives the size of every copy, either way."""
    sizes = []

    def count(owner, name, size_of):
        def counting(*arguments, original=getattr(owner, name), **keywords):  # noqa: B008
            answer = original(*arguments, **keywords)
            sizes.append(size_of(answer, *arguments))
            return answer

        patch.setattr(owner, name, counting)

    def fetched(found, gpu, stored, *_):
        is_mapped = isinstance(stored.indices.data.mem, cp.cuda.UnownedMemory)
        return (found[1].nbytes + found[2].nbytes) * is_mapped

    with pytest.MonkeyPatch.context() as patch:
        count(Gpu, "upload", lambda array, *_: array.nbytes)
        count(Gpu, "download", lambda array, *_: array.nbytes)
        count(Gpu, "download_to", lambda _, gpu, target, array: array.nbytes)
        count(Gpu, "upload_run", lambda array, gpu, source, *_: array.nbytes * source.is_pinned)
        count(GpuPrefetchRing, "_fill", lambda arrays, *_: sum(array.nbytes for array in arrays))
        count(community_kernels, "fetch_rows", fetched)
        count(scan_kernels, "list_similar", lambda edges, *_: 12 * edges)
        yield sizes
