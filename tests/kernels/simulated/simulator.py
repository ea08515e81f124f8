"""Runs the CUDA kernels as Python, under NUMBA_ENABLE_CUDASIM=1, with NumPy standing in for CuPy.

Numba's simulator supplies the atomics and bit operations. It has no warp operations or grid
barriers, and gives each CUDA thread an OS thread, so here threads are greenlets that run in a
shuffled order from one barrier to the next.
"""

import contextlib
import ctypes
import functools
import math
import random
import sys
import types
from collections import defaultdict

import numpy as np
from greenlet import getcurrent, greenlet
from numba import cloudpickle, njit
from numba.cuda.simulator.kernelapi import FakeCUDAAtomic, FakeCUDAModule

from gpugraph.graph import devices
from gpugraph.runtime import device, nvidia
from gpugraph.runtime.jit import cuda as language
from gpugraph.runtime.jit.arena import Arena
from gpugraph.runtime.jit.signatures import signature_of
from tests.kernels.simulated import fake_cupy
from tests.kernels.simulated.fake_cupy import on_device, on_host, rubbish

LAUNCHES = set()  # each as a line of `launches.jsonl`, and the pickled program if it is a user's

cuda = types.SimpleNamespace()


class Launch:
    def __init__(self, function, blocks, threads, arguments, shared_bytes, is_cooperative):
        assert threads % 32 == 0
        self.is_cooperative = is_cooperative
        self.dynamic = [rubbish(shared_bytes // 8, np.int64) for _ in range(blocks)]
        cuda.gridDim, cuda.blockDim = index(blocks), index(threads)
        self.shared, self.arrived = {}, defaultdict(dict)
        self.threads = [greenlet(lambda: function(*arguments)) for _ in range(blocks * threads)]
        self.ready = [(number, ()) for number in range(len(self.threads))]
        self.scheduler = getcurrent()

    def run(self):
        Launch.current, shuffle = self, random.Random(len(LAUNCHES)).shuffle
        while self.ready:
            batch, self.ready = self.ready, []
            shuffle(batch)
            for self.number, message in batch:
                block, thread = divmod(self.number, cuda.blockDim.x)
                cuda.blockIdx, cuda.threadIdx = index(block), index(thread)
                self.threads[self.number].switch(*message)
        assert all(thread.dead for thread in self.threads), "some threads never left a barrier"

    def meet(self, size, value=None, combine=list):
        """Wait for the rest of this run of `size` threads; return what they brought, combined."""
        caller = sys._getframe(2)
        key = size, self.number // size, id(caller.f_code), caller.f_lasti
        group = self.arrived[key]
        group[self.number] = value
        if len(group) == size:
            message = (combine(map(group.get, sorted(self.arrived.pop(key)))),)
            self.ready += [(number, message) for number in group]
        return self.scheduler.switch()

    def sleep(self, nanoseconds):
        """Only the grid's barrier sleeps. A test may pass 0 to let other threads overtake."""
        assert self.is_cooperative or not nanoseconds, "a barrier needs launch_cooperative"
        self.ready.append((self.number, ()))
        self.scheduler.switch()

    def shared_array(self, shape, dtype):
        if shape == 0:
            return self.dynamic[cuda.blockIdx.x].view(dtype)
        key = cuda.blockIdx.x, sys._getframe(2).f_code, sys._getframe(2).f_lasti
        if key not in self.shared:
            self.shared[key] = rubbish(shape, dtype)
        return self.shared[key]


def as_bits(votes):
    return sum(int(vote) << lane for lane, vote in enumerate(votes))


@functools.cache
def index(x):
    return types.SimpleNamespace(x=x)


def pointer(address, dtype):
    return np.frombuffer(
        (ctypes.c_char * np.dtype(dtype).itemsize).from_address(int(address)), dtype
    )


def install():
    """Make `device="cuda"` mean the simulator. Call before any CUDA kernel is imported."""

    def now():
        return Launch.current

    numbas = FakeCUDAModule((1, 1, 1), (1, 1, 1), 0)
    vars(cuda).update(
        atomic=FakeCUDAAtomic(),
        popc=lambda bits: int(bits).bit_count(),
        ffs=lambda bits: numbas.ffs(int(bits)),
        ldcs=lambda array, index: array[index],
        local=types.SimpleNamespace(array=rubbish),
        shared=types.SimpleNamespace(
            array=lambda shape, dtype, **_: now().shared_array(shape, dtype)
        ),
        grid=lambda _: now().number,
        gridsize=lambda _: len(now().threads),
        syncthreads=lambda: now().meet(cuda.blockDim.x),
        syncthreads_or=lambda vote: now().meet(cuda.blockDim.x, vote, any),
        threadfence=lambda: None,
        threadfence_block=lambda: None,
        nanosleep=lambda nanoseconds: now().sleep(nanoseconds),
        syncwarp=lambda: now().meet(32),
        any_sync=lambda _, vote: now().meet(32, vote, any),
        ballot_sync=lambda _, vote: now().meet(32, vote, as_bits),
        shfl_sync=lambda _, value, lane: now().meet(32, value)[lane],
        shfl_xor_sync=lambda _, value, step: now().meet(32, value)[now().number % 32 ^ step],
    )
    ldexp = math.ldexp  # compiled, it takes NumPy's integers too
    njit(lambda: None)()  # loads the compiler while `math` is still whole
    math.ldexp = lambda value, exponent: ldexp(value, int(exponent))
    vars(language).update(cuda=cuda, device_function=lambda function: function, pointer=pointer)
    language.reciprocal = np.reciprocal
    sys.modules["cupy"] = fake_cupy.module()
    _install_programs()
    _install_gpu()


def _install_programs():
    """The CPU's compiler works out the types of a user's program."""
    from gpugraph.kernels.programs.cpu.steps import Steps as CpuSteps
    from gpugraph.kernels.programs.cuda.steps import Steps

    Steps._compile = lambda steps, function, types: CpuSteps._compile(steps, njit(function), types)
    Steps._new_arena = lambda steps: Arena()


def _install_gpu():
    from gpugraph.cli.warm.launches import line_for
    from gpugraph.runtime import gpu
    from gpugraph.runtime.gpu_arrays.ndarray import own
    from gpugraph.runtime.gpu_arrays.operations import launching_with

    class SimulatedGpu(gpu.Gpu):
        name, multiprocessors, shared_bytes = "cuda:0", 2, 1000
        card = nvidia.Card("simulator", 75, multiprocessors, shared_bytes, 0, False, 13)
        may_pin, tuning = gpu.Gpu.may_pin, gpu.Gpu.tuning

        def __init__(self, index, memory):
            self.memory, self.stop_flag = memory, np.zeros(1, np.int32)

        @contextlib.contextmanager
        def active(self):
            with self._lock, launching_with(self.launch_1d):
                yield

        def upload(self, array, dtype=None):
            values = np.ascontiguousarray(on_host(array), dtype)
            return self.mapped(values if isinstance(array, fake_cupy.ndarray) else values.copy())

        def mapped(self, pinned):
            return own(on_device(pinned))

        def download(self, array, may_pin=True):
            return on_host(array)

        def download_each(self, arrays):
            return on_host(list(arrays))

        def joined(self, arrays):
            return self.mapped(np.concatenate(on_host(list(arrays))))

        def upload_to(self, target, values):
            on_host(target)[:] = values

        def launch(self, kernel, blocks, threads, *arguments, shared_bytes=0, is_cooperative=False):
            assert threads <= kernel.max_threads
            arguments, program = on_host(arguments), None
            if not kernel.is_cached:
                binding = kernel.function.__closure__[0].cell_contents.binding
                program = cloudpickle.dumps((binding.program, binding.inputs))
            LAUNCHES.add((line_for(kernel, signature_of(arguments)), program))
            function = np.errstate(all="ignore")(kernel.function)
            Launch(function, blocks, threads, arguments, shared_bytes, is_cooperative).run()

        def launch_cooperative(self, kernel, blocks, *others, shared_bytes=0):
            blocks = min(blocks, self.multiprocessors)
            self.launch(kernel, blocks, *others, shared_bytes=shared_bytes, is_cooperative=True)

    for name, method in vars(device.Device).items():
        if isinstance(method, types.FunctionType) and name not in vars(SimulatedGpu):
            setattr(SimulatedGpu, name, method)
    gpu.Gpu, devices.gpu_problem = SimulatedGpu, lambda index: None
