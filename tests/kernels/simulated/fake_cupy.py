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


def module():
    def device_scan(values, operation):
        np.cumsum(on_host(values), dtype=values.dtype, out=on_host(values))

    cupy = types.ModuleType("cupy")
    functions = {name: Function(one) for name, one in vars(np).items() if callable(one)}
    cub = types.SimpleNamespace(device_scan=device_scan, CUPY_CUB_CUMSUM=None)
    vars(cupy).update(
        functions, ndarray=ndarray, empty=ndarray, cuda=types.SimpleNamespace(cub=cub)
    )
    return cupy
