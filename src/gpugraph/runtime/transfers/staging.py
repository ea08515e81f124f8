"""Copying between pageable host memory and a GPU, through pinned buffers, on every core."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import cupy as cp
import numpy as np

from gpugraph.runtime.arrays import Array, is_on_gpu
from gpugraph.runtime.transfers.host_memory import try_pinned

MAX_THREADS = 16  # one copies at 3 to 5 GB/s, and the bus carries 40 to 55
PIECE_BYTES = 4 << 20  # with less, the threads queue for the interpreter's lock

_own = threading.local()


def copy(index: int, source: Array, target: Array) -> Array:
    """Copy to or from GPU `index`, beside running kernels. An upload also converts the type."""
    step = PIECE_BYTES // target.itemsize
    pieces = [slice(start, start + step) for start in range(0, len(source), step)]
    waiting = iter(pieces)  # shared by the threads
    work = functools.partial(_copy_pieces, index, source, target, waiting)
    helpers = []
    try:
        for _ in range(min(len(pieces), MAX_THREADS, os.cpu_count() or 1) - 1):
            helpers.append(_threads().submit(work))
        work()
    finally:  # after Ctrl-C too, the copies must end before their memory is used again
        list(waiting)
        wait(helpers)
    for helper in helpers:
        helper.result()
    return target


def holds_nan(values: np.ndarray) -> bool:
    """Whether any value is NaN. Reading on every core is three times as fast as uploading."""
    if values.dtype.kind != "f":
        return False
    parts = np.array_split(values, min(-(-values.nbytes // PIECE_BYTES), MAX_THREADS))
    return bool(np.isnan(list(_threads().map(np.min, parts))).any())


def own_stream(index: int) -> Any:
    """This thread's stream on the current GPU, `index`, which does not wait for running kernels."""
    streams = vars(_own).setdefault("streams", {})
    if index not in streams:
        streams[index] = cp.cuda.Stream(non_blocking=True)
    return streams[index]


def _copy_pieces(index: int, source: Array, target: Array, pieces: Iterator[slice]) -> None:
    """Copy through the runtime: CuPy's `get` and `set` trade the interpreter's lock too often."""
    runtime = cp.cuda.runtime
    is_download = is_on_gpu(source)
    host, on_gpu = (target, source) if is_download else (source, target)
    with cp.cuda.Device(index):
        stream = own_stream(index).ptr
        size = on_gpu.itemsize
        buffer = try_pinned(PIECE_BYTES // size, on_gpu.dtype).values
        host_at = buffer.ctypes.data
        try:
            for piece in pieces:
                pinned = buffer[: len(host[piece])]
                gpu_at = on_gpu.data.ptr + piece.start * size
                if is_download:
                    runtime.memcpyAsync(
                        host_at, gpu_at, pinned.nbytes, runtime.memcpyDefault, stream
                    )
                    runtime.streamSynchronize(stream)
                    host[piece] = pinned
                else:
                    runtime.streamSynchronize(stream)
                    np.copyto(pinned, host[piece], casting="unsafe")
                    runtime.memcpyAsync(
                        gpu_at, host_at, pinned.nbytes, runtime.memcpyDefault, stream
                    )
        finally:
            runtime.streamSynchronize(stream)


@functools.cache
def _threads() -> ThreadPoolExecutor:
    """The copying threads, which stay because starting them takes longer than copying 50 MB."""
    return ThreadPoolExecutor(MAX_THREADS, "gpugraph-copy")
