"""A vertex program's steps, compiled for a GPU, with those that only a GPU needs.

Many threads reduce messages into the same totals at once: a shard's, or an active program's. They
use a native atomic where the reduction has one, compare-and-swap for any other single field, and
else a lock.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from gpugraph.kernels.primitives.cuda import bitset
from gpugraph.kernels.primitives.cuda.warp import ALL_LANES
from gpugraph.kernels.primitives.types import Integer
from gpugraph.kernels.programs import steps
from gpugraph.kernels.programs.binding import Inputs, Program
from gpugraph.kernels.programs.cuda import draws
from gpugraph.kernels.programs.steps import tuple_of
from gpugraph.kernels.programs.types import FieldArrays, Fields, FlatData
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import compiler, cuda, device_function

if TYPE_CHECKING:
    from gpugraph.runtime.jit.arena import Arena

SLOT_MULTIPLE = 8  # shared arrays have a multiple of this many slots, so the next one is aligned

# `Steps` declares and describes each of these.
_SOURCE = """
def shuffle_xor(total, lane_mask): return {shuffle_xor}
def shard_arrays(size):
    slots = (size + {multiple} - 1) & -{multiple}
    return {totals}, {sent}, {is_new}, {atomic_words}
def hot_arrays(slots): return {hot}
def load_edge_once(data, entry): return {load_edge_once}
def combine_atomically(totals, atomic_words, slot, total):{in_block}
def combine_globally(totals, atomic_words, slot, total):{in_grid}
"""

# The bodies that `combine_atomically` can have.
_BY_ATOMIC = """
    cuda.atomic.{operation}(totals[{field}], slot, total[{field}])"""
# Only integers have a native min and max. Negative floats sort in reverse of their bits.
_BY_BITS = """
    bits = float{width}(total[0]).view(int{width})
    if bits >= 0:
        cuda.atomic.{operation}(atomic_words[0], slot, bits)
    else:
        cuda.atomic.{opposite}(atomic_words[1], slot, uint{width}(bits))"""
_BY_SWAP = """
    seen = atomic_words[0][slot]
    while True:
        merged = combine((int{width}(seen).view({dtype}),), total)[0].view(int{width})
        found = seen if merged == seen else cuda.atomic.cas(atomic_words[0], slot, seen, merged)
        if found == seen:
            return
        seen = found"""
_UNDER_LOCK = """
    waiting = {may_change}
    while waiting:
        if cuda.atomic.cas(atomic_words[0], slot, 0, 1) == 0:
            cuda.{fence}()
            store_total(totals, slot, combine(load_total(totals, slot), total))
            cuda.{fence}()
            cuda.atomic.exch(atomic_words[0], slot, 0)
            waiting = False"""
# The first field of a tuple's min or max moves only one way, so most messages need no lock.
_MAY_CHANGE: dict[object, str] = {
    "min": "total[0] <= totals[0][slot]",
    "max": "total[0] >= totals[0][slot]",
}
_ATOMICS: dict[object, str] = {"min": "min", "max": "max", "sum": "add", "or": "or_"}


class Steps(steps.Steps):
    set_bit = staticmethod(bitset.set_bit)

    if TYPE_CHECKING:  # these are generated from _SOURCE

        def shuffle_xor(self, total: Fields, lane_mask: Integer) -> Fields:
            """The `total` of the lane whose number is this one's xor `lane_mask`."""

        def shard_arrays(
            self, size: Integer
        ) -> tuple[FieldArrays, FieldArrays, Array, FieldArrays]:
            """The arrays in shared memory for a shard of `size` vertices.

            They hold the totals, what the vertices send, whether that is new, and the
            `atomic_words`. Those are the locks if the program `needs_locks`. Otherwise they are the
            first field of the totals again, viewed as signed and as unsigned integers.
            """

        def hot_arrays(self, slots: Integer) -> FieldArrays:
            """The arrays in shared memory for what the first `slots` vertices send."""

        def load_edge_once(self, data: FlatData, entry: Integer) -> Fields:
            """As `load_edge`, but the caches drop it first, and so keep what vertices send."""

        def combine_atomically(
            self, totals: FieldArrays, atomic_words: FieldArrays, slot: Integer, total: Fields
        ) -> None:
            """Reduce `total` into one slot of a shard's totals."""

        def combine_globally(
            self, totals: FieldArrays, atomic_words: FieldArrays, slot: Integer, total: Fields
        ) -> None:
            """The same, for totals in global memory."""

    def __init__(self, program: Program, inputs: Inputs) -> None:
        if any(function.draws_at_random for function in program.functions):
            draws.offer()
        super().__init__(program, inputs)
        total_types, sent_types = self.binding.total_types, self.binding.sent_types
        self.needs_locks = len(total_types) > 1 and program.reduce not in ("sum", "or")
        # Then a message that would not change a stale total cannot change the present one.
        self.is_selective = len(total_types) == 1 and program.reduce in ("min", "max", "or")

        shard = _SharedMemory()
        totals = tuple_of(map(shard.reserve, total_types))
        sent = tuple_of(map(shard.reserve, sent_types))
        is_new = shard.reserve(np.dtype(np.uint8))
        if self.needs_locks:
            atomic_words = [shard.reserve(np.dtype(np.int32))]
        else:
            width = 8 * total_types[0].itemsize
            atomic_words = [_shared_array(f"int{width}"), _shared_array(f"uint{width}")]
        self.shard_vertex_bytes = shard.slot_bytes

        shuffled = (_shuffled_field(k, dtype) for k, dtype in enumerate(total_types))
        source = _SOURCE.format(
            shuffle_xor=tuple_of(shuffled),
            multiple=SLOT_MULTIPLE,
            totals=totals,
            sent=sent,
            is_new=is_new,
            atomic_words=tuple_of(atomic_words),
            hot=tuple_of(map(_SharedMemory().reserve, sent_types)),
            load_edge_once=tuple_of(
                f"cuda.ldcs(data[{k}], entry)" for k in self.binding.edge_columns
            ),
            in_block=self._atomic_body("threadfence_block"),
            in_grid=self._atomic_body("threadfence"),
        )
        self._define(source, cuda=cuda, uint8=np.uint8)

    def atomic_words(self, xp: Any, totals: FieldArrays) -> FieldArrays:
        """Those that `combine_globally` needs for these totals."""
        if self.needs_locks:
            return (xp.zeros(len(totals[0]), np.int32),)
        return tuple(totals[0].view(f"{kind}{totals[0].itemsize}") for kind in "iu")

    def shard_bytes(self, size: int) -> int:
        """The shared memory that `shard_arrays(size)` takes."""
        slots = (size + SLOT_MULTIPLE - 1) & -SLOT_MULTIPLE
        return slots * self.shard_vertex_bytes

    def _new_arena(self) -> Arena:
        from gpugraph.runtime.jit.cuda_arena import GpuArena  # which imports Numba

        return GpuArena()

    def _inline(self, function: Callable[..., Any]) -> Any:
        return device_function(function)

    def _compile(self, function: Any, argument_types: tuple[Any, ...]) -> Any:
        return compiler().return_type(function.real, argument_types)

    def _atomic_body(self, fence: str) -> str:
        reduce = self.binding.program.reduce
        dtypes = self.binding.total_types
        width = 8 * dtypes[0].itemsize
        if self.needs_locks:
            return _UNDER_LOCK.format(may_change=_MAY_CHANGE.get(reduce, "True"), fence=fence)
        if reduce not in _ATOMICS:
            return _BY_SWAP.format(width=width, dtype=dtypes[0])
        if reduce in ("min", "max") and dtypes[0].kind == "f":
            opposite = "max" if reduce == "min" else "min"
            return _BY_BITS.format(width=width, operation=reduce, opposite=opposite)
        fields = range(len(dtypes))
        return "".join(_BY_ATOMIC.format(operation=_ATOMICS[reduce], field=k) for k in fields)


class _SharedMemory:
    """Lays out arrays of `slots` items each, one after another, in dynamic shared memory."""

    def __init__(self) -> None:
        self.slot_bytes = 0  # for one item in each of the arrays so far

    def reserve(self, dtype: np.dtype) -> str:
        """The source of the next array."""
        start = f"slots * {self.slot_bytes} // {dtype.itemsize}"
        self.slot_bytes += dtype.itemsize
        return f"{_shared_array(dtype.name)}[{start}:]"


def _shuffled_field(field: int, dtype: np.dtype) -> str:
    """The source of one field of `shuffle_xor`. A shuffle takes only signed numbers."""
    signed = f"{dtype.name.lstrip('u')}(total[{field}])"
    return f"{dtype}(cuda.shfl_xor_sync({ALL_LANES}, {signed}, lane_mask))"


def _shared_array(dtype: str) -> str:
    """The source of an array over all of a block's dynamic shared memory."""
    return f"cuda.shared.array(0, {dtype}, alignment=8)"
