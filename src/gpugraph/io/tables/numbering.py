"""Giving rows to the ids that the scanner found. Lines that are not edges get any row."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numba import get_num_threads

from gpugraph.io.tables.scanner import EDGE, LENGTH_BITS, byte
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import on_cores, shares, threaded, uncounted

MAX_PARTS = 4  # for each end. A part has its own table, and one core merges their contents
_BATCH = 64  # keys whose slots are fetched from memory together
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
_KEY, _ONE, _TWO, _CODE = range(4)  # a slot: an id's key, its first two words, and its code + 1


class _Text(NamedTuple):
    """Where names lie. If it is empty, a key is the id itself."""

    letters: Array
    words: Array  # the eight bytes from each offset

    @classmethod
    def of(cls, data: bytes) -> _Text:
        padded = data.ljust(16, b"\0")
        words = np.ndarray(len(padded) - 7, np.uint64, padded, strides=(1,))
        return cls(np.frombuffer(data, np.uint8), words)


def number_integers(keys: Array, states: Array) -> tuple[Array, Array]:
    """The distinct keys in order, and the row of each key."""
    parts = [(end, part) for end in (0, 1) for part in shares(len(states), get_num_threads())]
    ranges = on_cores(lambda at: _range(keys[parts[at]], states[parts[at][1]]), len(parts))
    low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
    if not 0 <= high - low <= keys.size:
        slots, codes = _distinct(_Text.of(b""), keys, states)
        return slots[:, _KEY].copy(), codes
    present, codes = np.zeros(high - low + 1, bool), np.empty(keys.shape, np.int32)
    on_cores(
        lambda at: _mark(keys[parts[at]], states[parts[at][1]], low, present, codes[parts[at]]),
        len(parts),
    )
    if not present.all():
        renumber(codes, np.cumsum(present, dtype=np.int32) - np.int32(1))
    return np.flatnonzero(present) + low, codes


def number_names(data: bytes, keys: Array, states: Array) -> tuple[list[str], Array]:
    """The distinct names, in order of their first 16 bytes, and the position of each key's."""
    slots, codes = _distinct(text := _Text.of(data), keys, states)
    spans = slots[:, _KEY].copy()
    joined = np.full(np.sum((spans & (2**LENGTH_BITS - 1)) + 1), ord("\n"), np.uint8)
    _join(text, spans, joined)
    return list(map(str.strip, joined.tobytes().decode().split("\n")[:-1])), codes


def renumber(codes: Array, row_of: Array) -> None:
    flat, parts = codes.reshape(-1), shares(codes.size, get_num_threads())
    if not np.array_equal(row_of, np.arange(len(row_of))):
        on_cores(lambda at: _renumber(flat[parts[at]], row_of), len(parts))


def _distinct(text: _Text, keys: Array, states: Array) -> tuple[Array, Array]:
    """A slot for each distinct id, in order, and the position of each key's id among them."""
    codes, count = np.zeros(keys.shape, np.int32), min(max(get_num_threads() // 2, 1), MAX_PARTS)
    parts = [(end, part) for end in (0, 1) for part in shares(len(states), count)]
    tables = on_cores(
        lambda at: _table(text, keys[parts[at]], states[parts[at][1]], codes[parts[at]]), len(parts)
    )
    found = on_cores(lambda at: _taken(tables[at]), len(parts))
    slots, sizes = np.concatenate(found), list(map(len, found))
    merged, table = np.empty(len(slots), np.int32), tables[0]
    table = _table(text, slots[:, _KEY].copy(), np.full(len(slots), EDGE, np.uint8), merged, table)
    distinct = _taken(table)
    if len(text.letters):
        order = np.lexsort(
            [distinct[:, word].view(">u8").astype(np.uint64) for word in (_TWO, _ONE)]
        )
    else:
        order = np.argsort(distinct[:, _KEY])
    distinct, rank = distinct.take(order, axis=0), np.empty(len(order), np.int32)
    rank[distinct[:, _CODE] - 1] = np.arange(len(order))
    splits = np.cumsum(sizes)[:-1]
    own_codes, rows = np.split(slots[:, _CODE] - 1, splits), np.split(rank[merged], splits)

    def finish(at: int) -> None:
        row_of = np.zeros(sizes[at] + 1, np.int32)
        row_of[own_codes[at]] = rows[at]
        _renumber(codes[parts[at]], row_of)

    on_cores(finish, len(parts))
    return distinct, codes


def _table(text: _Text, keys: Array, states: Array, codes: Array, slots: Any = None) -> Array:
    """A hash table of the ids, perhaps begun, which numbers them as they first appear."""
    slots = _free_slots(1024) if slots is None else slots
    done, count, batch = 0, int(np.count_nonzero(slots[:, _CODE])), np.zeros((_BATCH, 4), np.int64)
    while True:
        done, count = _insert(text, keys, states, done, count, batch, slots, codes)
        if done == len(keys):
            return slots
        slots, smaller = _free_slots(2 * len(slots)), slots
        _move(text, smaller, slots)


def _free_slots(count: int) -> Array:
    """Aligned, so that no slot lies across two cache lines."""
    words = np.zeros(4 * count + 8, np.int64)
    return words[-words.ctypes.data % 64 // 8 :][: 4 * count].reshape(count, 4)


def _taken(slots: Array) -> Array:
    return slots.compress(slots[:, _CODE] > 0, axis=0)


@threaded
def _range(keys: Array, states: Array) -> tuple[int, int]:
    low, high = 2**63 - 1, 1 - 2**63
    for line in range(len(keys)):
        if states[line] == EDGE:
            low, high = min(low, keys[line]), max(high, keys[line])
    return low, high


@threaded
def _mark(keys: Array, states: Array, low: int, present: Array, codes: Array) -> None:
    for line in range(len(keys)):
        codes[line] = code = np.uint32(keys[line] - low if states[line] == EDGE else 0)
        if not present[code]:  # a needless store would take the line from the other cores
            present[code] = True


@threaded
def _renumber(codes: Array, row_of: Array) -> None:
    for at in range(len(codes)):
        codes[at] = row_of[np.uint32(codes[at])]


@threaded
def _insert(
    text: _Text,
    keys: Array,
    states: Array,
    done: int,
    count: int,
    batch: Array,
    slots: Array,
    codes: Array,
) -> tuple[int, int]:
    """Until the keys end or the table is over half full. Returns the new `done` and `count`."""
    while done < len(keys) and 5 * (count + _BATCH) < 3 * len(slots):
        size = min(_BATCH, len(keys) - done)
        for at in range(size):
            key = keys[done + at] if states[done + at] == EDGE else 0
            start, length = _span(text, key)
            one = _word(text, start, length) if len(text.letters) else key
            two = _word(text, start + 8, length - 8)
            batch[at, 0], batch[at, 1], batch[at, 2] = one, two, _hash(text, key, one, two)
        for at in range(size):
            batch[at, 3] = slots[np.uint64(batch[at, 2] & (len(slots) - 1)), _CODE]
        for at in range(size):
            if states[done + at] == EDGE:
                key, one, two = keys[done + at], batch[at, 0], batch[at, 1]
                slot = _find(text, slots, key, one, two, batch[at, 2])
                if not slots[slot, _CODE]:
                    count += 1
                    slots[slot, _KEY], slots[slot, _CODE] = key, count
                    slots[slot, _ONE], slots[slot, _TWO] = one, two
                codes[done + at] = slots[slot, _CODE] - 1
        done += size
    return done, count


@threaded
def _move(text: _Text, slots: Array, larger: Array) -> None:
    for slot in range(len(slots)):
        if slots[slot, _CODE]:
            key, one, two = slots[slot, _KEY], slots[slot, _ONE], slots[slot, _TWO]
            place = _find(text, larger, key, one, two, _hash(text, key, one, two))
            for at in range(4):
                larger[place, at] = slots[slot, at]


@threaded
def _join(text: _Text, keys: Array, joined: Array) -> None:
    """Leaves one byte after each name."""
    filled = 0
    for at in range(len(keys)):
        start, length = _span(text, keys[at])
        for letter in range(length):
            joined[filled + letter] = byte(text.letters, start + letter)
        filled += length + 1


@uncounted
def _span(text: _Text, key: int) -> tuple[int, int]:
    return (key >> LENGTH_BITS, key & (2**LENGTH_BITS - 1)) if len(text.letters) else (0, 0)


@uncounted
def _word(text: _Text, start: int, length: int) -> Any:
    """Up to eight bytes, the first one lowest."""
    within = min(start, len(text.words) - 1)
    word = text.words[np.uint64(within)] >> np.uint64(8 * (start - within) & 63)
    return np.int64(word & _LOW_BYTES[np.uint64(min(max(length, 0), 8))])


@uncounted
def _hash(text: _Text, key: int, one: int, two: int) -> Any:
    start, length = _span(text, key)
    mixed, at = _mixed(_mixed(np.uint64(0), one), two), 16
    while at < length:
        mixed, at = _mixed(mixed, _word(text, start + at, length - at)), at + 8
    return np.int64(_mixed(mixed, at))


@uncounted
def _mixed(state: Any, word: int) -> Any:
    product = (state ^ np.uint64(word)) * _MIXER
    return product ^ (product >> np.uint64(32))


@uncounted
def _find(text: _Text, slots: Array, key: int, one: int, two: int, place: int) -> Any:
    """The slot that holds this id, or the free one that should."""
    start, length = _span(text, key)
    while True:
        slot = np.uint64(place & (len(slots) - 1))
        if not slots[slot, _CODE]:
            return slot
        if (slots[slot, _ONE] == one) & (slots[slot, _TWO] == two):
            if length < 16:  # no name holds a zero byte, so the words say where it ends
                return slot
            (other, other_length), at = _span(text, slots[slot, _KEY]), 16
            while at < length == other_length:
                if _word(text, start + at, length - at) != _word(text, other + at, length - at):
                    break
                at += 8
            if at >= length == other_length:
                return slot
        place += 1
