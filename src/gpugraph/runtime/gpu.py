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
import cupyx
import numpy as np
from numpy.typing import DTypeLike

from gpugraph.runtime import comm, nvidia, staging, tuning
from gpugraph.runtime.arrays import Array, is_on_gpu
from gpugraph.runtime.device import ALWAYS_PINNED, Device, HostBuffer, PrefetchRing
from gpugraph.runtime.host import host_bytes
from gpugraph.runtime.jit.cuda import Compiled, Kernel, array_words, cuda, load_compiler
from gpugraph.runtime.prefetch import GpuPrefetchRing
from gpugraph.runtime.tuning import Tuning

PINNED_RESULT_BYTES = range(1 << 16, 1 << 28)  # larger results would lock too much host memory
PINNED_SHARE = 1 / 16  # of the host's memory, for any one array
SHARE_OF_FREE_MEMORY = 0.8  # the default budget leaves room for other libraries
ROUNDING_SLACK = 8192  # the pool rounds each allocation up to 512 bytes
STATIC_SHARED_BYTES = 1024  # kept back for kernels that also use dynamic shared memory
THREADS_1D = 256
POLL_SECONDS = 2e-5
SPIN_SECONDS = 4e-3  # waking from the shortest sleep would add a tenth to a short call

Ts = TypeVarTuple("Ts")

_locks: dict[int, Any] = {}


def try_out(index: int) -> None:
    """Raise if the driver, CuPy or the kernel compiler cannot serve this GPU."""
    load_compiler()
    cp.cuda.nvrtc.getVersion()
    _survive_a_full_cache()
    with cp.cuda.Device(index), cuda.gpus[index]:
        cp.cuda.runtime.memGetInfo()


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


class Gpu(Device):
    kind = "cuda"
    xp = cp

    def __init__(self, index: int, memory: int | None) -> None:
        super().__init__(memory)
        self.name = f"cuda:{index}"
        self._index = index
        self._lock = _locks.setdefault(index, threading.RLock())
        self._is_reserving = False
        self._pinned_pool = cp.cuda.PinnedMemoryPool()
        self._pool = cp.get_default_memory_pool() if memory is None else cp.cuda.MemoryPool()
        self.multiprocessors: int = _attributes(index)["MultiProcessorCount"]
        self.shared_bytes = _shared_bytes(index)
        if memory is not None:
            with cp.cuda.Device(index):
                self._pool.set_limit(size=memory)
        with self.active():
            # Kernels that can run long poll this, and return when it is not zero.
            self.stop_flag = cp.zeros(1, np.int32)

    @property
    def tuning(self) -> Tuning:
        return tuning.for_gpu(self.multiprocessors)

    def describe(self) -> str:
        properties = cp.cuda.runtime.getDeviceProperties(self._index)
        return f"{properties['name'].decode()}, {properties['totalGlobalMem'] / 2**30:.0f} GiB"

    @contextmanager
    def active(self) -> Iterator[None]:
        nvidia.check_not_inherited()
        with self._lock, cp.cuda.Device(self._index), cuda.gpus[self._index]:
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
            return cp.ascontiguousarray(cp.asarray(array), dtype)
        if array.nbytes <= staging.PIECE_BYTES:
            return cp.asarray(np.ascontiguousarray(array, dtype))
        target = cp.empty(len(array), dtype or array.dtype.newbyteorder("="))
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
        is_pinned = may_pin and array.nbytes in PINNED_RESULT_BYTES
        target = (cupyx.empty_pinned if is_pinned else np.empty)(array.shape, array.dtype)
        self.wait()
        if is_pinned or array.nbytes <= staging.PIECE_BYTES or array.strides != (array.itemsize,):
            return array.get(out=target)
        return self.stage(array, target)

    def download_each(self, arrays: Iterable[Array]) -> list[np.ndarray]:
        stream = staging.own_stream(self._index)
        travelling = []  # their memory must outlast the copy
        targets: list[np.ndarray] = []
        try:
            for array in arrays:
                # Together, they lock no more host memory than one result may.
                if array.nbytes * (len(targets) + 1) in PINNED_RESULT_BYTES:
                    travelling.append(array)
                    targets.append(cupyx.empty_pinned(array.shape, array.dtype))
                    self.wait()
                    array.get(stream, out=targets[-1], blocking=False)
                else:
                    targets.append(self.download(array, may_pin=False))
        finally:
            stream.synchronize()
        return targets

    def upload_run(self, source: HostBuffer, run: slice, dtype: DTypeLike) -> Array:
        if not source.is_pinned:
            return self.upload(source.values[run], dtype)
        target = cp.empty(len(source.values[run]), dtype)
        target.set(source.values[run])
        return target

    def upload_to(self, target: Array, values: np.ndarray) -> None:
        target.set(values)

    def download_to(self, target: np.ndarray, array: Array) -> None:
        self.wait()
        array.get(out=target)

    def copy_of(self, array: Array) -> Array:
        target = cp.empty_like(array)
        target.data.copy_from_device(array.data, array.nbytes)  # a peer copy, between two GPUs
        return target

    def may_pin(self, size: int) -> bool:
        return 0 < size <= max(PINNED_SHARE * host_bytes() / comm.current().size, ALWAYS_PINNED)

    def host_array(self, count: int, dtype: DTypeLike, is_lasting: bool = False) -> np.ndarray:
        size = count * np.dtype(dtype).itemsize
        if not self.may_pin(size):
            return np.empty(count, dtype)
        if is_lasting:  # the pool would round it up to a power of two
            memory = cp.cuda.PinnedMemoryPointer(cp.cuda.PinnedMemory(size), 0)
        else:
            memory = self._pinned_pool.malloc(size)
        return np.frombuffer(memory, dtype, count)

    def mapped(self, pinned: np.ndarray) -> Array:
        memory = cp.cuda.UnownedMemory(pinned.ctypes.data, pinned.nbytes, pinned, self._index)
        return cp.ndarray(pinned.shape, pinned.dtype, cp.cuda.MemoryPointer(memory, 0))

    def prefetch_ring(self, dtypes: Sequence[np.dtype], capacity: int) -> PrefetchRing:
        return GpuPrefetchRing(dtypes, capacity, self.wait, self.stage)

    def wait(self, event: Any = None) -> None:
        """Wait in Python rather than in the driver, where Ctrl-C would go unheard."""
        awaited = event or cp.cuda.Stream.null
        spin_until = time.perf_counter() + SPIN_SECONDS
        while not awaited.done:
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

    def launch(
        self, kernel: Kernel[*Ts], blocks: int, threads: int, *arguments: *Ts, shared_bytes: int = 0
    ) -> None:
        """Start a kernel. Arguments are scalars, CuPy arrays, None, or tuples of those."""
        compiled, words = _bind(self._index, kernel, arguments)
        compiled.launch(blocks, threads, shared_bytes, words)

    def launch_cooperative(
        self, kernel: Kernel[*Ts], blocks: int, threads: int, *arguments: *Ts, shared_bytes: int = 0
    ) -> None:
        """Start at most `blocks`, and only as many as run at once, so they can share a barrier."""
        compiled, words = _bind(self._index, kernel, arguments)
        blocks = min(blocks, compiled.blocks_at_once(threads, shared_bytes, self.shared_bytes))
        compiled.launch(blocks, threads, shared_bytes, words)

    def launch_1d(self, kernel: Kernel[*Ts], count: int, *arguments: *Ts) -> None:
        """Start at least `count` threads."""
        if count:
            self.launch(kernel, -(-count // THREADS_1D), THREADS_1D, *arguments)

    def stage(self, source: Array, target: Array) -> Array:
        """Copy between the host and this GPU through pinned memory, beside any running kernels."""
        return staging.copy(self._index, source, target)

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
        if not cp.cuda.Stream.null.done:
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


def _bind(index: int, kernel: Any, arguments: tuple[Any, ...]) -> tuple[Compiled, list[Any]]:
    """The kernel compiled for these arguments' types, and the arguments as the driver's words."""
    words: list[Any] = []
    kinds: list[Any] = [index]
    _flatten(arguments, words, kinds)
    key = tuple(kinds)
    known = vars(kernel).setdefault("_by_kind", {})
    if (compiled := known.get(key)) is None:
        compiled = known[key] = Compiled(kernel, _example(arguments), words)
    return compiled, words


def _flatten(arguments: tuple[Any, ...], words: list[Any], kinds: list[Any]) -> None:
    """Add to `words`, and to `kinds` whatever tells the arguments' types apart."""
    kinds += type(arguments), len(arguments)
    for argument in arguments:
        if isinstance(argument, cp.ndarray):
            assert argument.flags.c_contiguous
            words += array_words(argument)
            kinds += argument.dtype.char, argument.ndim
        elif isinstance(argument, tuple):
            _flatten(argument, words, kinds)
        else:
            words.append(0 if argument is None else argument)
            kinds.append(type(argument))


def _example(argument: Any) -> Any:
    """An argument of the same type with host arrays, from which Numba infers a signature."""
    if isinstance(argument, tuple):
        return tuple.__new__(type(argument), map(_example, argument))
    is_array = isinstance(argument, cp.ndarray)
    return np.empty((2,) * argument.ndim, argument.dtype) if is_array else argument


@functools.cache
def _attributes(index: int) -> dict[str, int]:
    return cp.cuda.Device(index).attributes


def _shared_bytes(index: int) -> int:
    """The most dynamic shared memory that a block can have."""
    return _attributes(index)["MaxSharedMemoryPerBlockOptin"] - STATIC_SHARED_BYTES
