"""Giving rows to the ids that the scanner found. Lines that are not edges get any row.

Integers in a narrow range are marked in an array. Other ids go into hash tables, one for each
thread, which are then merged. An id's code is its number within one such table or range.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from gpugraph.io.tables.scanner import EDGE, LENGTH_BITS, byte
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import threaded, uncounted

MAX_PARTS = 4  # for each end. A part has its own table, and one core merges their contents
_BATCH_KEYS = 64  # keys whose slots are fetched from memory together
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([256**count - 1 for count in range(9)], np.uint64)
# A slot holds an id's key, its first two words of eight bytes, and its code + 1 (0 if it is free).
_KEY, _WORD_0, _WORD_1, _CODE = range(4)


class _Text(NamedTuple):
    """The text in which names lie. If it is empty, a key is the id itself."""

    letters: Array
    words: Array  # the eight bytes from each offset

    @classmethod
    def of(cls, data: bytes) -> _Text:
        padded = data.ljust(16, b"\0")
        words = np.ndarray(len(padded) - 7, np.uint64, padded, strides=(1,))
        return cls(np.frombuffer(data, np.uint8), words)


def number_integers(keys: Array, states: Array) -> tuple[Array, Array]:
    """The distinct keys in order, and the row of each key."""
    parts = [(end, part) for end in (0, 1) for part in cores.shares(len(states), cores.count())]
    ranges = cores.per_part(
        lambda at: _min_and_max(keys[parts[at]], states[parts[at][1]]), len(parts)
    )
    low = min(low for low, _ in ranges)
    high = max(high for _, high in ranges)
    if not 0 <= high - low <= keys.size:
        slots, codes = _distinct(_Text.of(b""), keys, states)
        return slots[:, _KEY].copy(), codes
    present = np.zeros(high - low + 1, bool)
    codes = np.empty(keys.shape, np.int32)
    cores.per_part(
        lambda at: _mark(keys[parts[at]], states[parts[at][1]], low, present, codes[parts[at]]),
        len(parts),
    )
    if not present.all():
        renumber(codes, np.cumsum(present, dtype=np.int32) - np.int32(1))
    return np.flatnonzero(present) + low, codes


def number_names(data: bytes, keys: Array, states: Array) -> tuple[list[str], Array]:
    """The distinct names, in order of their first 16 bytes, and the position of each key's."""
    text = _Text.of(data)
    slots, codes = _distinct(text, keys, states)
    spans = slots[:, _KEY].copy()
    joined = np.full(np.sum((spans & (2**LENGTH_BITS - 1)) + 1), ord("\n"), np.uint8)
    _join(text, spans, joined)
    return list(map(str.strip, joined.tobytes().decode().split("\n")[:-1])), codes


def renumber(codes: Array, row_of: Array) -> None:
    """Replace each code by its row, in place."""
    flat = codes.reshape(-1)
    parts = cores.shares(codes.size, cores.count())
    if not np.array_equal(row_of, np.arange(len(row_of))):
        cores.per_part(lambda at: _renumber(flat[parts[at]], row_of), len(parts))


def _distinct(text: _Text, keys: Array, states: Array) -> tuple[Array, Array]:
    """A slot for each distinct id, in order, and the position of each key's id among them."""
    codes = np.zeros(keys.shape, np.int32)
    count = min(max(cores.count() // 2, 1), MAX_PARTS)
    parts = [(end, part) for end in (0, 1) for part in cores.shares(len(states), count)]
    tables = cores.per_part(
        lambda at: _hash_table(text, keys[parts[at]], states[parts[at][1]], codes[parts[at]]),
        len(parts),
    )
    found = cores.per_part(lambda at: _occupied(tables[at]), len(parts))
    slots = np.concatenate(found)
    sizes = list(map(len, found))
    merged = np.empty(len(slots), np.int32)
    table = tables[0]  # the others are merged into it
    table = _hash_table(
        text, slots[:, _KEY].copy(), np.full(len(slots), EDGE, np.uint8), merged, table
    )
    distinct = _occupied(table)
    if len(text.letters):
        order = np.lexsort(
            [distinct[:, word].view(">u8").astype(np.uint64) for word in (_WORD_1, _WORD_0)]
        )
    else:
        order = np.argsort(distinct[:, _KEY])
    distinct = distinct.take(order, axis=0)
    rank = np.empty(len(order), np.int32)
    rank[distinct[:, _CODE] - 1] = np.arange(len(order))
    splits = np.cumsum(sizes)[:-1]
    own_codes = np.split(slots[:, _CODE] - 1, splits)
    rows = np.split(rank[merged], splits)

    def finish(at: int) -> None:
        row_of = np.zeros(sizes[at] + 1, np.int32)
        row_of[own_codes[at]] = rows[at]
        _renumber(codes[parts[at]], row_of)

    cores.per_part(finish, len(parts))
    return distinct, codes


def _hash_table(
    text: _Text, keys: Array, states: Array, codes: Array, slots: Array | None = None
) -> Array:
    """A hash table that numbers the ids as they first appear: a new one, or `slots` extended."""
    slots = _free_slots(1024) if slots is None else slots
    done = 0
    count = int(np.count_nonzero(slots[:, _CODE]))
    batch = np.zeros((_BATCH_KEYS, 4), np.int64)  # for each key: two words, a hash, and a prefetch
    while True:
        done, count = _insert(text, keys, states, done, count, batch, slots, codes)
        if done == len(keys):
            return slots
        smaller = slots
        slots = _free_slots(2 * len(smaller))
        _rehash(text, smaller, slots)


def _free_slots(count: int) -> Array:
    """An empty table, aligned so that no slot lies across two cache lines."""
    words = np.zeros(4 * count + 8, np.int64)
    return words[-words.ctypes.data % 64 // 8 :][: 4 * count].reshape(count, 4)


def _occupied(slots: Array) -> Array:
    return slots.compress(slots[:, _CODE] > 0, axis=0)


@threaded
def _min_and_max(keys: Array, states: Array) -> tuple[int, int]:
    low, high = 2**63 - 1, 1 - 2**63
    for line in range(len(keys)):
        if states[line] == EDGE:
            low, high = min(low, keys[line]), max(high, keys[line])
    return low, high


@threaded
def _mark(keys: Array, states: Array, low: int, present: Array, codes: Array) -> None:
    """Give each key its offset from `low` as its code, and mark that code as present."""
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
    """Insert keys until they end or the table is 3/5 full. Returns the new `done` and `count`."""
    while done < len(keys) and 5 * (count + _BATCH_KEYS) < 3 * len(slots):
        batch_length = min(_BATCH_KEYS, len(keys) - done)
        for at in range(batch_length):
            key = keys[done + at] if states[done + at] == EDGE else 0
            start, length = _span(text, key)
            word_0 = _word(text, start, length) if len(text.letters) else key
            word_1 = _word(text, start + 8, length - 8)
            hashed = _hash(text, key, word_0, word_1)
            batch[at, 0], batch[at, 1] = word_0, word_1
            batch[at, 2] = hashed
        for at in range(batch_length):
            batch[at, 3] = slots[np.uint64(batch[at, 2] & (len(slots) - 1)), _CODE]
        for at in range(batch_length):
            if states[done + at] == EDGE:
                key = keys[done + at]
                word_0, word_1 = batch[at, 0], batch[at, 1]
                slot = _find(text, slots, key, word_0, word_1, batch[at, 2])
                if not slots[slot, _CODE]:
                    count += 1
                    slots[slot, _KEY] = key
                    slots[slot, _CODE] = count
                    slots[slot, _WORD_0], slots[slot, _WORD_1] = word_0, word_1
                codes[done + at] = slots[slot, _CODE] - 1
        done += batch_length
    return done, count


@threaded
def _rehash(text: _Text, slots: Array, larger: Array) -> None:
    for slot in range(len(slots)):
        if slots[slot, _CODE]:
            key = slots[slot, _KEY]
            word_0, word_1 = slots[slot, _WORD_0], slots[slot, _WORD_1]
            place = _find(text, larger, key, word_0, word_1, _hash(text, key, word_0, word_1))
            for at in range(4):
                larger[place, at] = slots[slot, at]


@threaded
def _join(text: _Text, keys: Array, joined: Array) -> None:
    """Copy the names end to end into `joined`, leaving one byte after each."""
    filled = 0
    for at in range(len(keys)):
        start, length = _span(text, keys[at])
        for letter in range(length):
            joined[filled + letter] = byte(text.letters, start + letter)
        filled += length + 1


@uncounted
def _span(text: _Text, key: int) -> tuple[int, int]:
    """Where a name starts, and its length. An integer has neither."""
    return (key >> LENGTH_BITS, key & (2**LENGTH_BITS - 1)) if len(text.letters) else (0, 0)


@uncounted
def _word(text: _Text, start: int, length: int) -> Any:
    """Up to eight bytes of the text as one integer, the first byte lowest."""
    within = min(start, len(text.words) - 1)
    word = text.words[np.uint64(within)] >> np.uint64(8 * (start - within) & 63)
    return np.int64(word & _LOW_BYTES[np.uint64(min(max(length, 0), 8))])


@uncounted
def _hash(text: _Text, key: int, word_0: int, word_1: int) -> Any:
    start, length = _span(text, key)
    mixed = _mixed(_mixed(np.uint64(0), word_0), word_1)
    at = 16
    while at < length:
        mixed = _mixed(mixed, _word(text, start + at, length - at))
        at += 8
    return np.int64(_mixed(mixed, at))


@uncounted
def _mixed(state: Any, word: int) -> Any:
    product = (state ^ np.uint64(word)) * _MIXER
    return product ^ (product >> np.uint64(32))


@uncounted
def _find(text: _Text, slots: Array, key: int, word_0: int, word_1: int, place: int) -> Any:
    """The slot that holds this id, or the free one that should."""
    start, length = _span(text, key)
    while True:
        slot = np.uint64(place & (len(slots) - 1))
        if not slots[slot, _CODE]:
            return slot
        if (slots[slot, _WORD_0] == word_0) & (slots[slot, _WORD_1] == word_1):
            if length < 16:  # no name holds a zero byte, so the words say where it ends
                return slot
            other, other_length = _span(text, slots[slot, _KEY])
            at = 16
            while at < length == other_length:
                if _word(text, start + at, length - at) != _word(text, other + at, length - at):
                    break
                at += 8
            if at >= length == other_length:
                return slot
        place += 1
