"""As much of CuPy as our arrays stand on, made of NumPy. Fresh memory is filled with rubbish."""

import ctypes
import types

import numpy as np


def rubbish(shape, dtype=float):
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = 0x7B
    return array


class Memory:
    def __init__(self, ptr):
        self.ptr = ptr

    def memset_async(self, value, size):
        ctypes.memset(self.ptr, value, size)

    def copy_from_device_async(self, source, size):
        ctypes.memmove(self.ptr, source.ptr, size)


class ndarray(np.ndarray):
    __cuda_array_interface__ = None

    def __new__(cls, shape, dtype=float):
        return rubbish(shape, dtype).view(cls)

    @property
    def data(self):
        return Memory(self.ctypes.data)

    def get(self):
        return np.array(on_host(self))


def on_host(given):
    """The same memory as NumPy's own arrays, also within lists and tuples."""
    if isinstance(given, list):
        return list(map(on_host, given))
    if isinstance(given, tuple):
        return tuple.__new__(type(given), map(on_host, given))
    return given.view(np.ndarray) if isinstance(given, ndarray) else given


def on_device(given):
    if isinstance(given, tuple):
        return tuple(map(on_device, given))
    return given.view(ndarray) if isinstance(given, np.ndarray) else given


class Function:
    """One of NumPy's functions, or one of its methods, for these arrays."""

    def __init__(self, numpys):
        self._numpys = numpys

    def __call__(self, *arguments, **options):
        options = {name: on_host(value) for name, value in options.items()}
        return on_device(self._numpys(*on_host(arguments), **options))

    def __getattr__(self, name):
        return Function(getattr(self._numpys, name))


def device_scan(values, operation):
    np.cumsum(on_host(values), dtype=values.dtype, out=on_host(values))


def cub_reduction(values, operation):
    assert values.flags.c_contiguous
    assert values.dtype != bool if operation is not np.sum else values.dtype.char in "lLfd"
    return on_device(np.asarray(operation(on_host(values))))


def memcpy2D(target, target_step, source, source_step, width, height, kind):
    for row in range(height):
        ctypes.memmove(target + row * target_step, source + row * source_step, width)


def module():
    cupy = types.ModuleType("cupy")
    functions = {name: Function(one) for name, one in vars(np).items() if callable(one)}
    cub = types.SimpleNamespace(device_scan=device_scan, cub_reduction=cub_reduction)
    vars(cub).update(
        CUPY_CUB_CUMSUM=None, CUPY_CUB_SUM=np.sum, CUPY_CUB_MIN=np.min, CUPY_CUB_MAX=np.max
    )
    runtime = types.SimpleNamespace(memcpy2D=memcpy2D, memcpyDefault=None, CUDARuntimeError=OSError)
    cuda = types.SimpleNamespace(cub=cub, runtime=runtime)
    vars(cupy).update(functions, ndarray=ndarray, empty=ndarray, cuda=cuda)
    return cupy
