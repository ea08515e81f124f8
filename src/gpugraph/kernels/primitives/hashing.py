"""Hashes of integers, for hash tables and seeded choices. Compiled for both devices.

They use only integer arithmetic, so every device gets the same bits.
"""

from numpy import int64 as i64
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.primitives.types import Integer

GOLDEN = 0x9E3779B1  # about 2**32 / the golden ratio: Knuth's multiplicative hash
GOLDEN_INVERSE = pow(GOLDEN, -1, 2**32)  # multiplying by it undoes that hash
SILVER = 0x6A09E667  # about 2**32 / the silver ratio: as even a hash, and unrelated to that


def scrambled(value: Integer) -> Integer:
    """A uint32 whose high bits look random, even for consecutive values."""
    value = u32(u32(value) * u32(GOLDEN))
    value = u32(u32(value ^ u32(value >> 16)) * u32(0x85EBCA6B))
    return u32(u32(value ^ u32(value >> 13)) * u32(0xC2B2AE35))


def mixed(bits: Integer) -> Integer:
    """A uint64 whose bits all look random: SplitMix64's finaliser."""
    bits = (bits ^ bits >> u64(30)) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> u64(27)) * u64(0x94D049BB133111EB)
    return bits ^ bits >> u64(31)


def draw(stream: Integer, number: Integer) -> Integer:
    """The uint64 with this number in a stream of random bits. Any uint64 names a stream."""
    return mixed(stream + u64(number + 1) * u64(0x9E3779B97F4A7C15))


def below(hashed: Integer, count: Integer) -> Integer:
    """A number in range(count), from the high bits of a 32-bit hash. `count` is under 2**31."""
    return u32(i64(hashed) * i64(count) >> 32)


def first_slot(key: Integer, slots: Integer) -> Integer:
    """Where to start looking for `key` in a table of so many slots."""
    return below(u32(key * u32(GOLDEN)), slots)


def other_first_slot(key: Integer, slots: Integer) -> Integer:
    """As `first_slot`, for keys in the order of such a table, which would crowd together."""
    return below(u32(key * u32(SILVER)), slots)


def first_slot_of_pair(key: Integer, other_key: Integer, slots: Integer) -> Integer:
    """Where to start looking for a pair of keys."""
    return below(scrambled(u32(scrambled(key) ^ other_key)), slots)


def next_slot(slot: Integer, slots: Integer) -> Integer:
    """Where to look next: linear probing, which wraps round."""
    return u32(slot + 1) if u32(slot + 1) < slots else u32(0)
