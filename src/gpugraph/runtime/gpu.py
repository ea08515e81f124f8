"""A CUDA device: its memory pool, staged transfers, launching and interrupting."""

from __future__ import annotations

import functools
import gc
import os
import threading
import time
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVarTuple

import cupy as cp
import numpy as np
from numpy.typing import DTypeLike

from gpugraph.runtime import comm, nvidia, tuning
from gpugraph.runtime.arrays import Array, is_on_gpu, itemsize
from gpugraph.runtime.device import ALWAYS_PINNED, Device, HostBuffer, PrefetchRing
from gpugraph.runtime.gpu_arrays import xp
from gpugraph.runtime.gpu_arrays.ndarray import own, plain
from gpugraph.runtime.gpu_arrays.operations import launching_with
from gpugraph.runtime.host import host_bytes
from gpugraph.runtime.jit.cuda import Kernel
from gpugraph.runtime.launching import bind, max_shared_bytes
from gpugraph.runtime.transfers import host_memory, staging
from gpugraph.runtime.transfers.prefetch import GpuPrefetchRing
from gpugraph.runtime.tuning import Tuning

PINNED_RESULT_BYTES = range(1 << 16, 1 << 28)  # larger results would lock too much host memory
REPORT_BYTES = 1 << 12  # so few come through pinned memory too, but do not keep it
PINNED_SHARE = 1 / 16  # of the host's memory, for any one array
SHARE_OF_FREE_MEMORY = 0.8  # the default budget leaves room for other libraries
ROUNDING_SLACK = 8192  # the pool rounds each allocation up to 512 bytes
THREADS_1D = 256
POLL_SECONDS = 2e-5
SPIN_SECONDS = 0.05  # on a busy virtual machine, waking from any sleep can take a millisecond

Ts = TypeVarTuple("Ts")

_locks: dict[int, Any] = {}


def cuda_version() -> int:
    """The major version of CUDA that this CuPy needs. Raises if it lacks its compiler."""
    return cp.cuda.nvrtc.getVersion()[0]


@functools.cache
def _survive_a_full_cache() -> None:
    """Once CuPy cannot write to its own cache of kernels, have it compile in memory."""
    compiler = cp.cuda.compiler
    if (compile_module := getattr(compiler, "_compile_module_with_cache", None)) is None:
        return

    def on_disk_or_in_memory(*arguments: Any, **options: Any) -> Any:
        try:
            return compile_module(*arguments, **options)
        except OSError:
            os.environ["CUPY_CACHE_IN_MEMORY"] = "1"
            return compile_module(*arguments, **options)

    compiler._compile_module_with_cache = on_disk_or_in_memory


def _queue_download(target: np.ndarray, array: Array) -> None:
    """Copy to pinned memory as soon as the kernels started so far have finished."""
    runtime = cp.cuda.runtime
    runtime.memcpyAsync(target.ctypes.data, array.data.ptr, array.nbytes, runtime.memcpyDefault, 0)


class Gpu(Device):
    kind = "cuda"
    xp = xp

    def __init__(self, index: int, memory: int | None) -> None:
        super().__init__(memory)
        self.name = f"cuda:{index}"
        self._index = index
        self._lock = _locks.setdefault(index, threading.RLock())
        self._is_reserving = False
        self._arriving: np.ndarray | None = None
        self._recycler = host_memory.Recycler()
        self._pinned_pool = cp.cuda.PinnedMemoryPool()
        self._pool = cp.get_default_memory_pool() if memory is None else cp.cuda.MemoryPool()
        self.card = nvidia.card(index)
        self.multiprocessors = self.card.multiprocessors
        self.shared_bytes = max_shared_bytes(self.card)
        _survive_a_full_cache()
        if memory is not None:
            with cp.cuda.Device(index):
                self._pool.set_limit(size=memory)
        # Kernels that can run long poll this, and return when it is not zero.
        self.stop_flag: Array = None  # Ctrl-C may come before it is made
        with self.active():
            self.stop_flag = xp.zeros(1, np.int32)

    @property
    def tuning(self) -> Tuning:
        return tuning.for_gpu(self.card)

    def describe(self) -> str:
        properties = cp.cuda.runtime.getDeviceProperties(self._index)
        return f"{self.card.name}, {properties['totalGlobalMem'] / 2**30:.0f} GiB"

    @contextmanager
    def active(self) -> Iterator[None]:
        nvidia.check_not_inherited()
        with self._lock, cp.cuda.Device(self._index), launching_with(self.launch_1d):
            self._refused: tuple[int, int, int] | None = None
            self._was_interrupted = False
            cp.cuda.get_current_stream().synchronize()  # the caller's stream may be writing input
            with cp.cuda.Stream.null, cp.cuda.using_allocator(self._allocate):
                try:
                    yield
                except KeyboardInterrupt as error:
                    self._stop_kernels()
                    self._release(error)
                    raise
                except MemoryError as error:
                    gc.collect()  # compiling leaves cycles, which hold an earlier call's arrays
                    self._release(error)
                    if self._was_interrupted:
                        raise KeyboardInterrupt from None
                    if self._refused is None:
                        raise
                    raise MemoryError(self._out_of_memory(*self._refused)) from None

    @contextmanager
    def reserving(self, enough: int) -> Iterator[None]:
        """Take the budget as one block. Otherwise a small array can pin down a large idle one."""
        if self.memory is not None and enough:
            self._allocate(max(min(enough, self.spare_bytes()), 0))
            self._is_reserving = True
        try:
            yield
        finally:
            self._is_reserving = False

    def upload(self, array: Array, dtype: DTypeLike | None = None) -> Array:
        if is_on_gpu(array):
            is_here = isinstance(array, cp.ndarray) and array.data.device_id == self._index
            return xp.ascontiguousarray(array if is_here else cp.asarray(array), dtype)
        if array.nbytes <= staging.PIECE_BYTES:
            return own(cp.asarray(np.ascontiguousarray(array, dtype)))
        target = xp.empty(len(array), dtype or array.dtype.newbyteorder("="))
        if array.strides == (0,):
            target.fill(array[0])
            return target
        cp.cuda.Stream.null.synchronize()  # a running kernel may still use the recycled memory
        return self.stage(array, target)

    def stand_in_weights(self, weights: np.ndarray) -> np.ndarray:
        if weights.nbytes <= staging.PIECE_BYTES or staging.holds_nan(weights):
            return weights
        return np.broadcast_to(np.float32(1), weights.shape)

    def download(self, array: Array, may_pin: bool = True) -> np.ndarray:
        size, is_flat = array.nbytes, array.strides == (array.itemsize,)
        is_large = is_flat and size > staging.PIECE_BYTES
        is_brief = is_flat and 0 < size <= REPORT_BYTES
        if is_brief:
            target, is_pinned = host_memory.try_pinned(array.size, array.dtype)
        else:
            target, is_pinned = self._for_result(array.size, array.dtype, may_pin, is_large)
        if is_pinned and is_flat:
            self._arriving = target  # if the wait is cut short, the memory must outlast the copy
            _queue_download(target, array)
            self.wait()
            self._arriving = None
            return target.copy() if is_brief else target
        self.wait()
        if is_large and not is_pinned:
            return self.stage(array, target)
        return array.get(out=target if array.ndim == 1 else target.reshape(array.shape))

    def download_each(self, arrays: Iterable[Array]) -> list[np.ndarray]:
        stream = staging.own_stream(self._index)
        travelling = []  # their memory must outlast the copy
        targets: list[np.ndarray] = []
        try:
            for array in arrays:
                # Together, they lock no more host memory than one result may.
                if array.nbytes * (len(targets) + 1) in PINNED_RESULT_BYTES:
                    travelling.append(array)
                    targets.append(host_memory.try_pinned(len(array), array.dtype).values)
                    self.wait()
                    array.get(stream, out=targets[-1], blocking=False)
                else:
                    targets.append(self.download(array, may_pin=False))
        finally:
            stream.synchronize()
        return targets

    def download_joined(self, parts: Iterable[Array], count: int, dtype: DTypeLike) -> np.ndarray:
        stream = staging.own_stream(self._index)
        is_large = count * itemsize(dtype) > staging.PIECE_BYTES
        (whole, is_pinned), end = self._for_result(count, dtype, True, is_large), 0
        travelling = []  # each with the event of its arrival, which its memory must outlast
        try:
            for part in parts:
                start, end = end, end + len(part)
                if not is_pinned:
                    self.wait()
                    self.stage(part, whole[start:end])
                    continue
                stream.wait_event(cp.cuda.Stream.null.record())
                part.get(stream, out=whole[start:end], blocking=False)
                travelling.append((part, stream.record()))
                if len(travelling) > 1:
                    self.wait(travelling[0][1])
                    del travelling[0]
        finally:
            stream.synchronize()
        return whole

    def hand_over(self, array: Array) -> Array:
        with cp.cuda.using_allocator(cp.get_default_memory_pool().malloc):
            is_in_budget = is_on_gpu(array) and self.memory is not None
            array = array.copy() if is_in_budget else self.upload(array)
        self.wait()  # the user may read it on any stream
        return plain(array)

    def hand_over_matrix(self, values: Array, indices: Array, indptr: Array, width: int) -> Any:
        shape = len(indptr) - 1, width
        with cp.cuda.using_allocator(cp.get_default_memory_pool().malloc):
            try:
                from cupyx.scipy.sparse import csr_matrix

                matrix = csr_matrix(shape)  # given the arrays, it would compile kernels to check
            except (ImportError, RuntimeError) as error:
                raise ImportError(
                    f"CuPy's sparse matrices need cuSPARSE ({error}); pip install "
                    f"'cuda-toolkit[cusparse]=={cuda_version()}.*', or use results='host'"
                ) from error
            values = self.upload(values, np.float64)  # CuPy has no matrices of integers
        matrix.data, matrix.indices, matrix.indptr = map(self.hand_over, (values, indices, indptr))
        matrix.has_canonical_format = True
        return matrix

    def upload_run(self, source: HostBuffer, run: slice, dtype: DTypeLike) -> Array:
        if not source.is_pinned:
            return self.upload(source.values[run], dtype)
        target = xp.empty(len(source.values[run]), dtype)
        target.set(source.values[run])
        return target

    def upload_to(self, target: Array, values: np.ndarray) -> None:
        target.set(values)

    def download_to(self, target: np.ndarray, array: Array) -> None:
        self.wait()
        array.get(out=target)

    def joined(self, arrays: Sequence[Array]) -> Array:
        """Between two GPUs, such a copy waits for the work of both, and their later work for it."""
        whole = xp.empty(sum(map(len, arrays)), arrays[0].dtype)
        target = whole.data
        for array in filter(len, arrays):
            target.copy_from_device(array.data, array.nbytes)
            target = target + array.nbytes
        return whole

    def may_pin(self, size: int) -> bool:
        return 0 < size <= max(PINNED_SHARE * host_bytes() / comm.current().size, ALWAYS_PINNED)

    def host_array(self, count: int, dtype: DTypeLike, is_lasting: bool = False) -> HostBuffer:
        if not self.may_pin(count * np.dtype(dtype).itemsize):
            return HostBuffer(np.empty(count, dtype), is_pinned=False)
        allocate = host_memory.pinned_exactly if is_lasting else self._pinned_pool.malloc
        return host_memory.try_pinned(count, dtype, allocate)

    def mapped(self, pinned: np.ndarray) -> Array:
        memory = cp.cuda.UnownedMemory(pinned.ctypes.data, pinned.nbytes, pinned, self._index)
        return own(cp.ndarray(pinned.shape, pinned.dtype, cp.cuda.MemoryPointer(memory, 0)))

    def prefetch_ring(self, dtypes: Sequence[np.dtype], capacity: int) -> PrefetchRing:
        return GpuPrefetchRing(dtypes, capacity, self.wait, self.stage)

    def wait(self, event: Any = None) -> None:
        """Wait in Python rather than in the driver, where Ctrl-C would go unheard."""
        handle = None if event is None else event.ptr
        spin_until = time.perf_counter() + SPIN_SECONDS
        while not nvidia.is_done(handle):
            if time.perf_counter() > spin_until:
                comm.current().check_abort()
                time.sleep(POLL_SECONDS)

    def spare_bytes(self) -> int:
        if self._is_reserving:
            free = cp.cuda.runtime.memGetInfo()[0] * SHARE_OF_FREE_MEMORY
            usable = min(free + self._pool.total_bytes(), self._pool.get_limit() - ROUNDING_SLACK)
            return int(usable) - self._pool.used_bytes()
        if self.memory is not None:
            self._pool.free_all_blocks()  # idle blocks count against the limit
        free = cp.cuda.runtime.memGetInfo()[0] + self._pool.free_bytes()
        spare = int(free * SHARE_OF_FREE_MEMORY)
        if limit := self._pool.get_limit():
            held = self._pool.used_bytes() if self.memory is None else self._pool.total_bytes()
            spare = min(spare, limit - held - ROUNDING_SLACK)
        return spare

    def count_that_fit(self, bytes_each: int, wanted: int, what: str, besides: int = 0) -> int:
        """Asking the driver takes as long as several launches, so first look at idle blocks."""
        needed = bytes_each * max(wanted, 1) + besides
        if not self._pool.get_limit() and needed <= SHARE_OF_FREE_MEMORY * self._pool.free_bytes():
            return max(wanted, 1)
        return super().count_that_fit(bytes_each, wanted, what, besides)

    def launch(
        self, kernel: Kernel[*Ts], blocks: int, threads: int, *arguments: *Ts, shared_bytes: int = 0
    ) -> None:
        """Start a kernel. Arguments are scalars, CuPy arrays, None, or tuples of those."""
        assert threads <= kernel.max_threads
        loaded, words = bind(self._index, kernel, arguments)
        loaded.launch(blocks, threads, shared_bytes, words)

    def launch_cooperative(
        self, kernel: Kernel[*Ts], blocks: int, threads: int, *arguments: *Ts, shared_bytes: int = 0
    ) -> None:
        """Start at most `blocks`, and only as many as run at once, so they can share a barrier."""
        assert threads <= kernel.max_threads
        loaded, words = bind(self._index, kernel, arguments)
        loaded.launch_cooperative(blocks, threads, shared_bytes, words)

    def launch_1d(self, kernel: Kernel[*Ts], count: int, *arguments: *Ts) -> None:
        """Start at least `count` threads."""
        if count:
            self.launch(kernel, -(-count // THREADS_1D), THREADS_1D, *arguments)

    def stage(self, source: Array, target: Array) -> Array:
        """Copy between the host and this GPU through pinned memory, beside any running kernels."""
        return staging.copy(self._index, source, target)

    def _for_result(
        self, count: int, dtype: DTypeLike, may_pin: bool, is_large: bool
    ) -> HostBuffer:
        if may_pin and count * itemsize(dtype) in PINNED_RESULT_BYTES:
            return host_memory.try_pinned(count, dtype)
        if is_large:
            return self._recycler.empty(count, dtype)
        return HostBuffer(np.empty(count, dtype), is_pinned=False)

    def _allocate(self, size: int) -> Any:
        try:
            return self._pool.malloc(size)
        except cp.cuda.memory.OutOfMemoryError as error:
            self._refused = error.__reduce__()[1]  # a sort would pass on only "std::bad_alloc"
            raise
        except KeyboardInterrupt:
            self._was_interrupted = True  # likewise
            raise

    def _stop_kernels(self) -> None:
        if self.stop_flag is not None and not nvidia.is_done():
            stream = staging.own_stream(self._index)
            self.stop_flag.set(np.ones(1, np.int32), stream)
            try:
                stream.synchronize()
            finally:
                self.stop_flag.set(np.zeros(1, np.int32))  # queued behind the running kernels

    def _release(self, error: BaseException) -> None:
        # A notebook keeps the last traceback, and with it every array of the failed call.
        traceback.clear_frames(error.__traceback__)
        self._pool.free_all_blocks()

    def _out_of_memory(self, size: int, held: int, limit: int) -> str:
        allowed = limit or held + cp.cuda.runtime.memGetInfo()[0]
        return (
            f"this call needs at least {held + size:,} bytes on {self.name}, but {allowed:,} "
            f"bytes are allowed; {self._memory_remedy()}"
        )
