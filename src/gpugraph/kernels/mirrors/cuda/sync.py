"""Gathering the messages for all ranks in one launch, and applying theirs in another.

A warp takes a *tile*: 32 of the vertices that are shared with one rank. A scan of the tiles' counts
gives each changed vertex its place in the message. Fields are reached by the addresses of their
words, so that one kernel serves any number of them, of any types.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.mirrors import forms
from gpugraph.kernels.mirrors.types import Apply, Gather, SharedVertices
from gpugraph.kernels.primitives.cuda import cooperative
from gpugraph.kernels.primitives.cuda.bitset import set_bit
from gpugraph.kernels.primitives.cuda.cooperative import Shared, each, scan, stage_of
from gpugraph.kernels.primitives.cuda.warp import WARP, ballot, lane
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function, kernel, pointer
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu
else:
    forms = compiled(forms, device_function)

# For each word of a record: where it lies for row 0, the words between rows, and its reset value.
_ADDRESS, _STRIDE, _RESET, _PER_WORD = range(4)
_NO_RESET = -1

Context = TypeVar("Context")


class Tiles(NamedTuple):
    """`SharedVertices` in tiles. Rank r's are first_tile[r]:first_tile[r + 1]."""

    rows: Array
    start: Array  # int64, as is the next
    first_tile: Array
    before: Array  # per tile, and one more: the changes in those before it
    words: Array  # int64: the description of each word of a record


def prepare_gather(
    gpu: Gpu,
    shared: SharedVertices,
    fields: Sequence[Array],
    changed: Array,
    reset_to: Sequence[np.generic],
    clears: bool,
) -> Gather:
    tiles = _tiles(gpu, shared, fields, reset_to)
    bits = gpu.xp.empty_like(tiles.before)
    counts = gpu.xp.empty(len(shared.start) - 1, np.int64)
    memory = cooperative.new_shared(gpu)
    blocks = cooperative.blocks_for(len(tiles.rows) + len(changed))

    def gather() -> tuple[Array, list[int]]:
        buffer = gpu.xp.empty(len(tiles.rows) * len(tiles.words) // _PER_WORD, np.uint32)
        arguments = tiles, changed, clears, bits, counts, buffer, memory
        gpu.launch_cooperative(_gather, blocks, cooperative.THREADS, *arguments)
        return buffer, gpu.download(counts).tolist()

    return gather


def prepare_store(gpu: Gpu, shared: SharedVertices, fields: Sequence[Array]) -> Apply:
    tiles = _tiles(gpu, shared, fields)
    return _prepare_apply(gpu, _store, tiles, tiles.words)


def prepare_lower(
    gpu: Gpu, shared: SharedVertices, field: Array, marks: tuple[Array, Array]
) -> Apply:
    keys = field.view(f"u{field.itemsize}")  # values that are not negative keep their order
    return _prepare_apply(gpu, _lower, _tiles(gpu, shared, [field]), (keys, marks))


def _prepare_apply(
    gpu: Gpu, applying: Kernel[Tiles, Array, Array, Context, Shared], tiles: Tiles, context: Context
) -> Apply:
    memory = cooperative.new_shared(gpu)
    on_device = gpu.xp.empty(len(tiles.start) - 1, np.int64)

    def apply(messages: Array, counts: list[int]) -> None:
        gpu.upload_to(on_device, np.array(counts, np.int64))
        blocks = cooperative.blocks_for(len(messages) + len(tiles.before))
        arguments = tiles, messages, on_device, context, memory
        gpu.launch_cooperative(applying, blocks, cooperative.THREADS, *arguments)

    return apply


def _tiles(
    gpu: Gpu, shared: SharedVertices, fields: Sequence[Array], reset_to: Sequence[np.generic] = ()
) -> Tiles:
    first_tile = [0, *accumulate(-((first - end) // WARP) for first, end in pairwise(shared.start))]
    words: list[int] = []
    for at, field in enumerate(fields):
        stride = field.itemsize // 4
        resets = np.array([reset_to[at]], field.dtype).view(u32) if reset_to else [_NO_RESET] * 2
        for word in range(stride):
            words += field.data.ptr + 4 * word, stride, resets[word]
    numbers = np.array([*shared.start, *first_tile, *words], np.int64)
    table = gpu.xp.empty(len(numbers), np.int64)
    gpu.upload_to(table, numbers)  # which is quicker than `upload`, for so few
    bounds = len(first_tile)
    before = gpu.xp.empty(first_tile[-1] + 1, np.uint32)
    return Tiles(
        shared.rows, table[:bounds], table[bounds : 2 * bounds], before, table[2 * bounds :]
    )


@kernel(max_registers=40)
def _gather(
    tiles: Tiles,
    changed: Array,
    clears: bool,
    bits: Array,
    counts: Array,
    buffer: Array,
    shared: Shared,
) -> None:
    width = len(tiles.words) // _PER_WORD
    for rank in range(len(counts)):
        start, n_shared, first_tile = _span(tiles, rank)
        for place in each(WARP * forms.bitset_words(n_shared)):
            is_shared = i64(place) < n_shared
            row = tiles.rows[start + i64(place)] if is_shared else u32(0)
            has_changed = ballot(is_shared and changed[row >> 5] >> (row & 31) & 1 != 0)
            if lane() == 0:
                bits[first_tile + i64(place >> 5)] = has_changed
                tiles.before[first_tile + i64(place >> 5)] = cuda.popc(has_changed)
    scan(stage_of(shared), tiles.before)
    for word in each(len(changed) if clears else 0):
        changed[word] = 0

    for rank in range(len(counts)):
        start, n_shared, first_tile = _span(tiles, rank)
        count = i64(u32(tiles.before[tiles.first_tile[rank + 1]] - tiles.before[first_tile]))
        if cuda.grid(1) == 0:
            counts[rank] = count
        form = forms.smallest_form(count, n_shared, width)[0]
        index = (start + count) * width
        for place in each(n_shared if count else 0):
            has_changed = bits[first_tile + i64(place >> 5)]
            if form == forms.BITSET and lane() == 0:
                buffer[index + i64(place >> 5)] = has_changed
            if form == forms.ALL or has_changed >> lane() & 1:
                at = i64(place)
                if form != forms.ALL:
                    at = _changes_before(tiles, first_tile, place, has_changed)
                _take_record(
                    tiles.words, tiles.rows[start + i64(place)], buffer, (start + at) * width
                )
                if form == forms.OFFSETS:
                    buffer[index + at] = place


@device_function
def _span(tiles: Tiles, rank: int) -> tuple[int, int, int]:
    """Where the vertices that are shared with the rank start, how many, and their first tile."""
    return tiles.start[rank], tiles.start[rank + 1] - tiles.start[rank], tiles.first_tile[rank]


@device_function
def _changes_before(tiles: Tiles, first_tile: int, place: Integer, has_changed: Integer) -> Integer:
    """Among a rank's vertices before this lane's `place`. `has_changed` has its tile's bits."""
    in_earlier_tiles = u32(tiles.before[first_tile + i64(place >> 5)] - tiles.before[first_tile])
    in_lower_lanes = cuda.popc(u32(has_changed & u32(u32(u32(1) << lane()) - 1)))
    return i64(in_earlier_tiles) + i64(in_lower_lanes)


@device_function
def _take_record(words: Array, row: Integer, buffer: Array, at: Integer) -> None:
    for word in range(len(words) // _PER_WORD):
        value = _word_of_row(words, word, row)
        buffer[at + word] = value[0]
        if words[word * _PER_WORD + _RESET] != _NO_RESET:
            value[0] = u32(words[word * _PER_WORD + _RESET])


@device_function
def _word_of_row(words: Array, word: int, row: Integer) -> Array:
    address, stride = words[word * _PER_WORD + _ADDRESS], words[word * _PER_WORD + _STRIDE]
    return pointer(address + 4 * stride * i64(row), u32)


@kernel(max_registers=40)
def _store(tiles: Tiles, messages: Array, counts: Array, words: Array, shared: Shared) -> None:
    _for_each_record(tiles, messages, counts, shared, _store_record, words)


@device_function
def _store_record(words: Array, row: Integer, messages: Array, at: Integer) -> None:
    for word in range(len(words) // _PER_WORD):
        _word_of_row(words, word, row)[0] = messages[at + word]


@kernel(max_registers=40)
def _lower(
    tiles: Tiles,
    messages: Array,
    counts: Array,
    context: tuple[Array, tuple[Array, Array]],
    shared: Shared,
) -> None:
    _for_each_record(tiles, messages, counts, shared, _lower_to_record, context)


@device_function
def _lower_to_record(
    context: tuple[Array, tuple[Array, Array]], row: Integer, messages: Array, at: Integer
) -> None:
    keys, marks = context
    high = i64(messages[at + 1]) << 32 if keys.itemsize == 8 else 0
    key = keys.dtype.type(high | i64(messages[at]))
    if key < keys[row] and key < cuda.atomic.min(keys, row, key):
        set_bit(marks[0], row)
        set_bit(marks[1], row)


@device_function
def _for_each_record(
    tiles: Tiles,
    messages: Array,
    counts: Array,
    shared: Shared,
    visit: Callable[[Context, Integer, Array, Integer], None],
    context: Context,
) -> None:
    """Call `visit(context, row, messages, where the row's record starts)`, with the whole grid."""
    stage = stage_of(shared)
    width = len(tiles.words) // _PER_WORD
    has_bitsets = False
    message = 0
    for rank in range(len(counts)):
        _, n_shared, first_tile = _span(tiles, rank)
        form, length = forms.smallest_form(counts[rank], n_shared, width)
        index = message + counts[rank] * width
        has_bitsets |= form == forms.BITSET
        for tile in each(forms.bitset_words(n_shared) if form == forms.BITSET else 0):
            tiles.before[first_tile + i64(tile)] = cuda.popc(messages[index + i64(tile)])
        message += length
    if has_bitsets:  # whatever the other ranks' tiles hold cancels in `_changes_before`
        scan(stage, tiles.before)

    message = 0
    for rank in range(len(counts)):
        start, n_shared, first_tile = _span(tiles, rank)
        form, length = forms.smallest_form(counts[rank], n_shared, width)
        index = message + counts[rank] * width
        for item in each(n_shared if form in (forms.ALL, forms.BITSET) else counts[rank]):
            place = at = i64(item)
            if form == forms.OFFSETS:
                place = i64(messages[index + at])
            elif form == forms.BITSET:
                has_changed = messages[index + (place >> 5)]
                if not has_changed >> lane() & 1:
                    continue
                at = _changes_before(tiles, first_tile, item, has_changed)
            visit(context, tiles.rows[start + place], messages, message + at * width)
        message += length
