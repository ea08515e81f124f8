"""Runs the CUDA kernels as Python, under NUMBA_ENABLE_CUDASIM=1, with NumPy standing in for CuPy.

Numba's simulator supplies the atomics and bit operations. It has no warp operations or grid
barriers, and gives each CUDA thread an OS thread, so here threads are greenlets that run in a
shuffled order from one barrier to the next. Fresh memory is filled with rubbish.
"""

import math
import random
import sys
import types
from collections import defaultdict

import numpy as np
from greenlet import getcurrent, greenlet
from numba import cloudpickle, cuda, njit
from numba.cuda.simulator.kernelapi import FakeCUDAAtomic, FakeCUDAModule

from gpugraph.graph import devices
from gpugraph.runtime import device

LAUNCHES = {}  # (module, kernel, argument types): arguments and program, for compiling to PTX


def rubbish(shape, dtype=float):
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = 0x7B
    return array


class Launch:
    def __init__(self, function, blocks, threads, arguments, shared_bytes):
        assert threads % 32 == 0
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

    def meet(self, size, value=None):
        """Wait for the rest of this run of `size` threads; return what each one brought."""
        key = size, self.number // size, sys._getframe(2).f_code, sys._getframe(2).f_lasti
        group = self.arrived[key]
        group[self.number] = value
        if len(group) == size:
            values = [value for _, value in sorted(self.arrived.pop(key).items())]
            self.ready += [(number, (values,)) for number in group]
        return self.scheduler.switch()

    def shared_array(self, shape, dtype):
        if shape == 0:
            return self.dynamic[cuda.blockIdx.x].view(dtype)
        key = cuda.blockIdx.x, sys._getframe(2).f_code, sys._getframe(2).f_lasti
        if key not in self.shared:
            self.shared[key] = rubbish(shape, dtype)
        return self.shared[key]


def index(x):
    return types.SimpleNamespace(x=x)


def type_of(argument):
    if isinstance(argument, tuple):
        return tuple(map(type_of, argument))
    return (argument.dtype.str, argument.ndim) if hasattr(argument, "dtype") else type(argument)


def install():
    """Make `device="cuda"` mean the simulator. Call before any CUDA kernel is imported."""

    def now():
        return Launch.current

    numbas = FakeCUDAModule((1, 1, 1), (1, 1, 1), 0)
    vars(cuda).update(
        jit=lambda **options: lambda function: function,
        atomic=FakeCUDAAtomic(),
        popc=lambda bits: int(bits).bit_count(),
        ffs=lambda bits: numbas.ffs(int(bits)),
        local=types.SimpleNamespace(array=rubbish),
        shared=types.SimpleNamespace(
            array=lambda shape, dtype, **_: now().shared_array(shape, dtype)
        ),
        grid=lambda _: now().number,
        gridsize=lambda _: len(now().threads),
        syncthreads=lambda: now().meet(cuda.blockDim.x),
        syncthreads_or=lambda vote: any(now().meet(cuda.blockDim.x, vote)),
        threadfence=lambda: None,
        threadfence_block=lambda: None,
        nanosleep=lambda _: now().meet(1),
        syncwarp=lambda: now().meet(32),
        any_sync=lambda _, vote: any(now().meet(32, vote)),
        ballot_sync=lambda _, vote: sum(int(v) << i for i, v in enumerate(now().meet(32, vote))),
        shfl_sync=lambda _, value, lane: now().meet(32, value)[lane],
        shfl_xor_sync=lambda _, value, step: now().meet(32, value)[now().number % 32 ^ step],
    )
    ldexp = math.ldexp  # compiled, it takes NumPy's integers too
    njit(lambda: None)()  # loads the compiler while `math` is still whole
    math.ldexp = lambda value, exponent: ldexp(value, int(exponent))
    cupy = types.ModuleType("cupy")
    vars(cupy).update(vars(np), __name__="cupy", empty=rubbish)
    sys.modules.update(cupy=cupy, cupyx=types.ModuleType("cupyx"))
    from gpugraph.kernels.programs.cpu.steps import Steps as CpuSteps
    from gpugraph.kernels.programs.cuda.steps import Steps
    from gpugraph.runtime import gpu as _gpu

    Steps._compile = lambda steps, function, types: CpuSteps._compile(steps, njit(function), types)

    class SimulatedGpu(_gpu.Gpu):
        name, multiprocessors, shared_bytes = "cuda:0", 2, 1000
        may_pin = _gpu.Gpu.may_pin

        def __init__(self, index, memory):
            self.memory, self.stop_flag = memory, np.zeros(1, np.int32)

        def launch(self, kernel, blocks, threads, *arguments, shared_bytes=0):
            steps = kernel.__closure__ and kernel.__closure__[0].cell_contents
            program = steps and cloudpickle.dumps((steps.binding.program, steps.binding.inputs))
            name = kernel.__code__.co_qualname.partition(".")[0]
            key = kernel.__module__, name, type_of(arguments), kernel.__name__
            LAUNCHES[key] = arguments, program
            Launch(
                np.errstate(all="ignore")(kernel), blocks, threads, arguments, shared_bytes
            ).run()

        def launch_cooperative(self, kernel, blocks, threads, *arguments, shared_bytes=0):
            blocks = min(blocks, self.multiprocessors)
            self.launch(kernel, blocks, threads, *arguments, shared_bytes=shared_bytes)

    for name, method in vars(device.Device).items():
        if isinstance(method, types.FunctionType) and name not in vars(SimulatedGpu):
            setattr(SimulatedGpu, name, method)
    _gpu.Gpu, devices.gpu_problem = SimulatedGpu, lambda index: None
