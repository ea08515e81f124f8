"""Loading a kernel for the types of its arguments, and starting it through the driver.

Numba's own launch would need Numba, and looks at each argument for up to a millisecond, which is
longer than many kernels run.
"""

from __future__ import annotations

import ctypes
import struct
from contextlib import suppress
from typing import Any

import numpy as np

from gpugraph.runtime import nvidia
from gpugraph.runtime.jit.binaries import AnyKernel, Binary, binary_for
from gpugraph.runtime.jit.signatures import signature_of

STATIC_SHARED_BYTES = 1024  # kept back for kernels that also use dynamic shared memory
_MAX_DYNAMIC_SHARED_BYTES = 8  # the driver's number for that attribute of a function
_COMMON_SCALARS = {int, float, bool, np.uint32}


def max_shared_bytes(card: nvidia.Card) -> int:
    """The most dynamic shared memory that a block can have."""
    return card.shared_bytes - STATIC_SHARED_BYTES


def bind(index: int, kernel: AnyKernel, arguments: tuple[Any, ...]) -> tuple[Loaded, list[Any]]:
    """The kernel on GPU `index`, which must be current, and the arguments as the driver's words."""
    words: list[Any] = []
    kinds: list[Any] = [index]
    _flatten(arguments, words, kinds)
    key = tuple(kinds)
    if (loaded := kernel.loaded.get(key)) is None:
        card = nvidia.card(index)
        binary = binary_for(kernel, signature_of(arguments), card)
        loaded = kernel.loaded[key] = Loaded(binary, card, words)
    return loaded, words


class Loaded:
    """A kernel on one GPU, for arguments whose words have the types of `words`."""

    def __init__(self, binary: Binary, card: nvidia.Card, words: list[Any]) -> None:
        self._card = card
        *preferred, last_resort = binary.images(card.capability)
        for image in preferred:
            with suppress(nvidia.DriverError):  # as on a Jetson, which takes only its own cubins
                self._load(image, binary.entry)
                break
        else:
            self._load(last_resort, binary.entry)
        kinds = [np.dtype(type(word)) for word in words]
        self._layout = struct.Struct("".join(f"{kind.char}{8 - kind.itemsize}x" for kind in kinds))
        self._cells = np.zeros(len(words), np.uint64)
        self._pointers = self._cells.ctypes.data + 8 * np.arange(len(words), dtype=np.uint64)
        self._parameters = ctypes.c_void_p(self._pointers.ctypes.data)
        self._blocks_at_once: dict[tuple[int, int], int] = {}

    def launch(self, blocks: int, threads: int, shared_bytes: int, words: list[Any]) -> None:
        """Start the kernel on the null stream."""
        nvidia.call("cuLaunchKernel", *self._call(blocks, threads, shared_bytes, words), None)

    def launch_cooperative(
        self, blocks: int, threads: int, shared_bytes: int, words: list[Any]
    ) -> None:
        """Start at most `blocks`, and only as many as run at once."""
        if (shape := (threads, shared_bytes)) not in self._blocks_at_once:
            per_multiprocessor = self._blocks_per_multiprocessor(*shape)
            self._blocks_at_once[shape] = per_multiprocessor * self._card.multiprocessors
        blocks = min(blocks, self._blocks_at_once[shape])
        nvidia.call("cuLaunchCooperativeKernel", *self._call(blocks, *shape, words))

    def unload(self) -> None:
        if not nvidia.is_inherited():
            nvidia.call("cuLibraryUnload", self._library)

    def _load(self, image: bytes, entry: str) -> None:
        self._library, kernel, self._function = (ctypes.c_void_p() for _ in range(3))
        no_options = None, None, 0, None, None, 0
        nvidia.call("cuLibraryLoadData", ctypes.byref(self._library), image, *no_options)
        nvidia.call("cuLibraryGetKernel", ctypes.byref(kernel), self._library, entry.encode())
        nvidia.call("cuKernelGetFunction", ctypes.byref(self._function), kernel)

    def _call(
        self, blocks: int, threads: int, shared_bytes: int, words: list[Any]
    ) -> tuple[Any, ...]:
        self._layout.pack_into(self._cells.data, 0, *words)
        shape = int(blocks), 1, 1, int(threads), 1, 1, int(shared_bytes)
        return self._function, *shape, None, self._parameters

    def _blocks_per_multiprocessor(self, threads: int, shared_bytes: int) -> int:
        if shared_bytes:  # by default, a block gets at most 48 KB
            limit = _MAX_DYNAMIC_SHARED_BYTES, max_shared_bytes(self._card)
            nvidia.call("cuFuncSetAttribute", self._function, *limit)
        blocks = ctypes.c_int()
        shape = self._function, int(threads), ctypes.c_size_t(shared_bytes)
        nvidia.call("cuOccupancyMaxActiveBlocksPerMultiprocessor", ctypes.byref(blocks), *shape)
        return blocks.value


def _flatten(arguments: tuple[Any, ...], words: list[Any], kinds: list[Any]) -> None:
    """Add to `words`, and to `kinds` whatever tells the arguments' types apart."""
    kinds += type(arguments), len(arguments)
    for argument in arguments:  # the commonest cases first, since a launch has dozens
        kind = type(argument)
        if kind in _COMMON_SCALARS:
            words.append(argument)
            kinds.append(kind)
        elif isinstance(argument, tuple):
            _flatten(argument, words, kinds)
        elif argument is None or isinstance(argument, (np.generic, int, float)):
            words.append(0 if argument is None else argument)
            kinds.append(kind)
        else:
            known = getattr(argument, "__dict__", {})  # most arrays serve many launches
            if (flattened := known.get("_flattened")) is None:
                flattened = known["_flattened"] = _flattened_array(argument)
            words += flattened[0]
            kinds.append(flattened[1])


def _flattened_array(array: Any) -> tuple[tuple[int, ...], tuple[str, int]]:
    """A CuPy array's words in Numba's calling convention, and its kind."""
    dtype, shape, strides = array.dtype, array.shape, array.strides
    assert strides == (dtype.itemsize,) or array.flags.c_contiguous  # which is slow
    words = 0, 0, array.size, dtype.itemsize, array.data.ptr, *shape, *strides
    return words, (dtype.char, len(shape))
