"""A vertex program's steps, compiled for a GPU, with those that only a GPU needs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gpugraph.kernels.primitives.cuda.warp import ALL_LANES
from gpugraph.kernels.programs import steps
from gpugraph.kernels.programs.binding import Inputs, Program
from gpugraph.kernels.programs.steps import each
from gpugraph.runtime.jit.cuda import cuda, device_function

_SOURCE = """
def exchange(total, step): return {exchange}
def shared_arrays(size): return {totals}, {sent}, {changed}, {aids}
def shared_sent(size): return {hot}
def fold(totals, aids, at, total):{fold}
"""
_BY_ATOMIC = """
    cuda.atomic.{operation}(totals[{field}], at, total[{field}])"""
# Only integers have a native min and max. Negative floats sort in reverse of their bits.
_BY_BITS = """
    bits = float{width}(total[0]).view(int{width})
    if bits >= 0:
        cuda.atomic.{operation}(aids[0], at, bits)
    else:
        cuda.atomic.{opposite}(aids[1], at, uint{width}(bits))"""
_BY_SWAP = """
    seen = aids[0][at]
    while True:
        merged = combine((int{width}(seen).view({dtype}),), total)[0].view(int{width})
        found = seen if merged == seen else cuda.atomic.cas(aids[0], at, seen, merged)
        if found == seen:
            return
        seen = found"""
# The first field of a tuple's min or max moves only one way, so most messages need no lock.
_UNDER_LOCK = """
    waiting = {may_count}
    while waiting:
        if cuda.atomic.cas(aids[0], at, 0, 1) == 0:
            cuda.threadfence_block()
            store_total(totals, at, combine(load_total(totals, at), total))
            cuda.threadfence_block()
            cuda.atomic.exch(aids[0], at, 0)
            waiting = False"""
_MAY_COUNT: dict[Any, str] = {
    "min": "total[0] <= totals[0][at]",
    "max": "total[0] >= totals[0][at]",
}
_ATOMICS: dict[Any, str] = {"min": "min", "max": "max", "sum": "add", "or": "or_"}
SIZE_STEP = 8  # shared arrays have a multiple of this many slots, which keeps the next one aligned


class Steps(steps.Steps):
    """`exchange` shuffles a total. `fold` reduces one into a shard's `shared_arrays`.

    Its `aids` are the locks, or else the totals seen as signed and as unsigned integers.
    """

    def __init__(self, program: Program, inputs: Inputs) -> None:
        super().__init__(program, inputs)
        totals, sent, reduce = self.binding.total_types, self.binding.sent_types, program.reduce
        self.needs_locks = len(totals) > 1 and reduce not in ("sum", "or")
        shard, hot = _SharedMemory(), _SharedMemory()
        arrays = {
            "totals": each(map(shard.reserve, totals)),
            "sent": each(map(shard.reserve, sent)),
            "changed": shard.reserve(np.dtype(np.uint8)),
            "hot": each(map(hot.reserve, sent)),
        }
        width = 8 * totals[0].itemsize
        aids = each(_shared_array(f"{kind}{width}") for kind in ("int", "uint"))
        if self.needs_locks:
            fold = _UNDER_LOCK.format(may_count=_MAY_COUNT.get(reduce, "True"))
            aids = each([shard.reserve(np.dtype(np.int32))])
        elif reduce not in _ATOMICS:
            fold = _BY_SWAP.format(width=width, dtype=totals[0])
        elif reduce in ("min", "max") and totals[0].kind == "f":
            opposite = "max" if reduce == "min" else "min"
            fold = _BY_BITS.format(width=width, operation=reduce, opposite=opposite)
        else:
            fields = range(len(totals))
            fold = "".join(_BY_ATOMIC.format(operation=_ATOMICS[reduce], field=f) for f in fields)
        exchange = each(
            f"{dtype}(cuda.shfl_xor_sync({ALL_LANES}, {dtype.name.lstrip('u')}(total[{at}]), step))"
            for at, dtype in enumerate(totals)
        )
        source = _SOURCE.format(exchange=exchange, fold=fold, aids=aids, **arrays)
        self.define(source, cuda=cuda, uint8=np.uint8)
        self.shared_bytes, self.sent_bytes = shard.bytes_each, hot.bytes_each

    def _jit(self, function: Callable[..., Any]) -> Any:
        return device_function(function)

    def _compile(self, function: Any, argument_types: tuple[Any, ...]) -> Any:
        return function.compile_device(argument_types).signature.return_type


class _SharedMemory:
    """Arrays of `size` slots each, one after another."""

    bytes_each = 0

    def reserve(self, dtype: np.dtype) -> str:
        before, self.bytes_each = self.bytes_each, self.bytes_each + dtype.itemsize
        return f"{_shared_array(dtype.name)}[size * {before} // {dtype.itemsize}:]"


def _shared_array(dtype: str) -> str:
    """All of a block's dynamic shared memory."""
    return f"cuda.shared.array(0, {dtype}, alignment=8)"
