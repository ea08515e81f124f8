"""Messages between ranks: the changed values among the vertices that two ranks share.

Both ranks list those vertices in one order, so a message names none. It takes the smallest of four
forms, as in Gluon (Dathathri et al., PLDI 2018). The form follows from the number of changes, which
travels as `Message.items`. A field is an array with a value for each of a rank's vertices.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence

import numpy as np

from gpugraph.kernels.mirrors import mirror_kernels
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.comm import Message
from gpugraph.runtime.device import Device


class _Form(enum.Enum):
    NOTHING = enum.auto()
    ALL = enum.auto()  # every shared vertex's values, changed or not
    BITSET = enum.auto()  # the changed values, then a bit for each shared vertex
    OFFSETS = enum.auto()  # the changed values, then their places among the shared vertices


def empty_bitset(device: Device, count: int) -> Array:
    """A bitset of `count` zeros, with a spare word for kernels that read across two."""
    return device.xp.zeros(count // 32 + 2, np.uint32)


def as_bitset(device: Device, mask: Array) -> Array:
    """A bitset like `empty_bitset`'s, with the bits of a boolean array."""
    bits = empty_bitset(device, len(mask))
    if len(mask):
        packed = device.xp.packbits(mask, bitorder="little")
        bits.view(np.uint8)[: len(packed)] = packed
    return bits


def as_words(field: Array) -> Array:
    """The field viewed as unsigned integers. Values that are not negative keep their order."""
    return field.view(f"u{field.itemsize}")


def nothing(device: Device) -> Message:
    """The message that says that nothing has changed."""
    return Message(0, device.xp.empty(0, np.uint8))


def pack(
    device: Device, changed: Array, shared: Array, fields: Sequence[Array]
) -> tuple[Message, Array]:
    """The message about the vertices `shared`, and those of them whose values it holds.

    `changed` is a bitset of all this rank's vertices.
    """
    if not len(shared):
        return nothing(device), shared
    kernels = mirror_kernels(device)
    dtypes = [field.dtype for field in fields]
    bits = kernels.gather_bits(device, changed, shared)
    offsets = kernels.compact(device, bits)
    form = _smallest_form(len(offsets), len(shared), itemsize(*dtypes))
    if form is _Form.NOTHING:
        return nothing(device), shared[:0]
    vertices = shared if form is _Form.ALL else shared.take(offsets)
    index = {_Form.ALL: bits[:0], _Form.BITSET: bits, _Form.OFFSETS: offsets}[form]
    payload = device.xp.empty(len(vertices) * itemsize(*dtypes) + index.nbytes, np.uint8)
    packed_fields, packed_index = _split_payload(payload, len(vertices), dtypes)
    packed_index[:] = index
    for field, packed in zip(fields, packed_fields, strict=True):
        kernels.gather(device, as_words(field), vertices, as_words(packed))
    return Message(len(offsets), payload), vertices


def unpack(
    device: Device, message: Message, shared: Array, dtypes: Sequence[np.dtype]
) -> tuple[Array, list[Array]]:
    """The vertices whose values a message holds, and those values, with an array for each field."""
    form = _smallest_form(message.items, len(shared), itemsize(*dtypes))
    count = len(shared) if form is _Form.ALL else message.items
    values, index = _split_payload(message.payload, count, dtypes)
    if form is _Form.ALL:
        return shared, values
    offsets = mirror_kernels(device).compact(device, index) if form is _Form.BITSET else index
    return shared.take(offsets), values


def _smallest_form(n_changed: int, n_shared: int, value_bytes: int) -> _Form:
    if not n_changed:
        return _Form.NOTHING
    extra_bytes = {}  # besides the changed values; a tie goes to the first
    if value_bytes or n_changed == n_shared:  # without values, ALL would say that all changed
        extra_bytes[_Form.ALL] = (n_shared - n_changed) * value_bytes
    extra_bytes[_Form.BITSET] = -(-n_shared // 32) * itemsize(np.uint32)
    extra_bytes[_Form.OFFSETS] = n_changed * itemsize(np.uint32)
    return min(extra_bytes, key=extra_bytes.__getitem__)


def _split_payload(
    payload: Array, count: int, dtypes: Sequence[np.dtype]
) -> tuple[list[Array], Array]:
    """Views of `count` values of each dtype, and of the uint32 bitset or offsets after them."""
    views = {}
    start = 0
    widest_first = sorted(enumerate(dtypes), key=lambda item: -item[1].itemsize)  # all are aligned
    for field, dtype in widest_first:
        end = start + count * dtype.itemsize
        views[field] = payload[start:end].view(dtype)
        start = end
    return [views[field] for field in range(len(dtypes))], payload[start:].view(np.uint32)
