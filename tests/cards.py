"""Cards that the tests stand in for: `pytest --card t4` holds a larger GPU to a T4's limits.

It gets that card's multiprocessors, shared memory, threads and memory, and runs PTX for sm_75 as
the driver assembles it. So this tests the launches' shapes, not the card's own hardware.
"""

import ctypes
from typing import NamedTuple

from gpugraph.runtime import launching, nvidia
from gpugraph.runtime.jit import binaries

REGISTERS = 65536  # of a multiprocessor, and of a block, on every card
STATIC_SHARED_BYTES = 48 * 1024  # the most that a kernel can declare
_STATIC_SHARED = 1  # the driver's number for that attribute of a function


class Profile(NamedTuple):
    card: nvidia.Card
    threads: int  # on a multiprocessor
    blocks: int  # likewise
    memory: int


PROFILES = {
    "t4": Profile(nvidia.Card("T4", 75, 40, 64 * 1024, 320e9, False, 13), 1024, 16, 15 * 10**9),
    "laptop": Profile(
        nvidia.Card("laptop RTX", 86, 20, 99 * 1024, 192e9, True, 13), 1536, 16, 6 * 10**9
    ),
}


def blocks_that_fit(profile, threads, shared_bytes):
    by_memory = profile.card.shared_bytes // max(shared_bytes, 1)
    return min(profile.threads // threads, profile.blocks, by_memory)


def impose(profile, monkeypatch):
    import cupy

    def fitting(loaded, threads, shared_bytes):
        static = ctypes.c_int()
        nvidia.call("cuFuncGetAttribute", ctypes.byref(static), _STATIC_SHARED, loaded._function)
        blocks = blocks_that_fit(profile, threads, static.value + shared_bytes)
        assert blocks, f"a block of {threads} threads and {shared_bytes} bytes does not fit"
        return blocks

    def per_multiprocessor(loaded, *shape):
        return min(real_per_multiprocessor(loaded, *shape), fitting(loaded, *shape))

    def launch(loaded, blocks, threads, shared_bytes, words):
        fitting(loaded, threads, shared_bytes)
        real_launch(loaded, blocks, threads, shared_bytes, words)

    real_per_multiprocessor = launching.Loaded._blocks_per_multiprocessor
    real_launch, real_compiled = launching.Loaded.launch, binaries.compiled
    monkeypatch.setattr(launching.Loaded, "_blocks_per_multiprocessor", per_multiprocessor)
    monkeypatch.setattr(launching.Loaded, "launch", launch)
    monkeypatch.setattr(binaries.Binary, "images", lambda binary, _: list(binary.ptx.values()))
    monkeypatch.setattr(binaries, "compiled", lambda *given: real_compiled(*given, with_ptx=True))
    monkeypatch.setattr(nvidia, "card", lambda index: profile.card)
    cupy.get_default_memory_pool().set_limit(size=profile.memory)
