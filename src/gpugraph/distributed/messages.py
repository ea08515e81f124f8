"""The changed values among the vertices that two ranks share, in the smallest of four forms.

Both ranks list those vertices in one order, so a message names none. It holds nothing, all their
values, a bitset with the changed values, or offsets in the list with the changed values.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from gpugraph.kernels.mirrors import mirror_kernels
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.comm import Message
from gpugraph.runtime.device import Device

NOTHING, ALL, BITSET, OFFSETS = range(4)


def empty_bitset(device: Device, count: int) -> Array:
    """With a spare word, for kernels that read across two."""
    return device.xp.zeros(count // 32 + 2, np.uint32)


def as_bitset(device: Device, mask: Array) -> Array:
    bits = empty_bitset(device, len(mask))
    if len(mask):
        packed = device.xp.packbits(mask, bitorder="little")
        bits.view(np.uint8)[: len(packed)] = packed
    return bits


def as_words(field: Array) -> Array:
    """Values travel as their bits. Those that are not negative keep their order too."""
    return field.view(f"u{field.itemsize}")


def form_of(changed: int, shared: int, value_bytes: int) -> int:
    if not changed:
        return NOTHING
    sizes = {BITSET: 4 * -(-shared // 32), OFFSETS: 4 * changed}
    if value_bytes or changed == shared:
        sizes = {ALL: (shared - changed) * value_bytes, **sizes}
    return min(sizes, key=sizes.__getitem__)


def nothing(device: Device) -> Message:
    return Message(0, device.xp.empty(0, np.uint8))


def pack(
    device: Device, changed: Array, shared: Array, fields: Sequence[Array]
) -> tuple[Message, Array]:
    """The message about the vertices `shared`, from a bitset of changes; and those it covers."""
    if not len(shared):
        return nothing(device), shared
    sync = mirror_kernels(device)
    bits = sync.pick(device, changed, shared)
    offsets = sync.compact(device, bits)
    form = form_of(len(offsets), len(shared), sum(field.itemsize for field in fields))
    if form == NOTHING:
        return nothing(device), shared[:0]
    covered = shared if form == ALL else shared.take(offsets)
    index = {ALL: bits[:0], BITSET: bits, OFFSETS: offsets}[form]
    size = len(covered) * sum(field.itemsize for field in fields) + index.nbytes
    payload = device.xp.empty(size, np.uint8)
    values, rest = _carved(payload, len(covered), [field.dtype for field in fields])
    rest[:] = index
    for field, packed in zip(fields, values, strict=True):
        sync.gather(device, as_words(field), covered, as_words(packed))
    return Message(len(offsets), payload), covered


def unpack(
    device: Device, message: Message, shared: Array, dtypes: Sequence[np.dtype]
) -> tuple[Array, list[Array]]:
    """The vertices that a message covers, and their values."""
    form = form_of(message.items, len(shared), sum(dtype.itemsize for dtype in dtypes))
    values, index = _carved(message.payload, len(shared) if form == ALL else message.items, dtypes)
    if form == BITSET:
        index = mirror_kernels(device).compact(device, index)
    return shared if form == ALL else shared.take(index), values


def _carved(payload: Array, count: int, dtypes: Sequence[np.dtype]) -> tuple[list[Array], Array]:
    """`count` values of each type, and the rest as uint32. Wide ones lie first, to be aligned."""
    values, at = [None] * len(dtypes), 0
    for field in sorted(range(len(dtypes)), key=lambda field: -dtypes[field].itemsize):
        end = at + count * dtypes[field].itemsize
        values[field], at = payload[at:end].view(dtypes[field]), end
    return values, payload[at:].view(np.uint32)
