"""Gathering and applying the values that ranks exchange. NumPy is quick enough for all of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.mirrors import forms
from gpugraph.kernels.mirrors.types import Apply, Gather, SharedVertices
from gpugraph.runtime.arrays import Array

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def prepare_gather(
    device: Device,
    shared: SharedVertices,
    fields: Sequence[Array],
    changed: Array,
    reset_to: Sequence[np.generic],
    clears: bool,
) -> Gather:
    record, width = _record_of(fields)

    def gather() -> tuple[Array, list[int]]:
        buffer = np.empty(len(shared.rows) * width, np.uint32)
        has_changed = np.unpackbits(changed.view(np.uint8), bitorder="little").view(bool)
        counts = []
        for first, end in pairwise(shared.start):
            rows = shared.rows[first:end]
            flags = has_changed.take(rows)
            counts.append(int(np.count_nonzero(flags)))
            form, length = forms.smallest_form(counts[-1], len(rows), width)
            message = buffer[first * width :][:length]
            sent = rows if form == forms.ALL else rows[flags]
            records = message[: len(sent) * width].view(record)
            for name, field in zip(record.names or (), fields, strict=True):
                records[name] = field.take(sent)
            for field, value in zip(fields, reset_to, strict=False):
                field[sent] = value
            index = message[len(sent) * width :]
            if form == forms.BITSET:
                index[-1] = 0
                index.view(np.uint8)[: -(-len(rows) // 8)] = np.packbits(flags, bitorder="little")
            elif form == forms.OFFSETS:
                index[:] = np.flatnonzero(flags)
        if clears:
            changed.fill(0)
        return buffer, counts

    return gather


def prepare_store(device: Device, shared: SharedVertices, fields: Sequence[Array]) -> Apply:
    def store(messages: Array, counts: list[int]) -> None:
        for rows, columns in _received(shared, fields, messages, counts):
            for field, values in zip(fields, columns, strict=True):
                field[rows] = values

    return store


def prepare_lower(
    device: Device, shared: SharedVertices, field: Array, marks: tuple[Array, Array]
) -> Apply:
    def lower(messages: Array, counts: list[int]) -> None:
        for rows, (values,) in _received(shared, [field], messages, counts):
            is_lower = values < field.take(rows)
            lowered = rows[is_lower]
            field[lowered] = values[is_lower]
            for bits in marks:
                np.bitwise_or.at(bits, lowered >> 5, np.uint32(1) << (lowered & 31))

    return lower


def _record_of(fields: Sequence[Array]) -> tuple[np.dtype, int]:
    """The type of a vertex's record, and its words."""
    record = np.dtype([("", field.dtype) for field in fields])
    return record, record.itemsize // 4


def _received(
    shared: SharedVertices, fields: Sequence[Array], messages: Array, counts: list[int]
) -> Iterator[tuple[Array, list[Array]]]:
    """For each message, the rows that it holds, and their values in each field."""
    record, width = _record_of(fields)
    for (first, end), count in zip(pairwise(shared.start), counts, strict=True):
        rows = shared.rows[first:end]
        form, length = forms.smallest_form(count, len(rows), width)
        message, messages = messages[:length], messages[length:]
        index = message[count * width :]
        if form == forms.BITSET:
            flags = np.unpackbits(index.view(np.uint8), count=len(rows), bitorder="little")
            rows = rows[flags.view(bool)]
        elif form != forms.ALL:
            rows = rows.take(index)
        records = message[: len(rows) * width].view(record)
        yield rows, [records[name] for name in record.names or ()]
