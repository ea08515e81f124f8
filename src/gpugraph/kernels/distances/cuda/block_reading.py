"""`distances.reading` for a search that one block has run."""

import math
from typing import NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.distances.cuda.hash_table import UNSEEN, slot_of, vertex_in
from gpugraph.kernels.distances.cuda.labels import distance_in
from gpugraph.kernels.distances.types import Numbering
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import device_function


class Found(NamedTuple):
    numbering: Numbering
    keys: Array
    words: Array
    depths: Array
    parents: Array
    order: Array
    is_dense: bool  # then each vertex is a place, and otherwise each slot in `order`
    n_places: Integer
    thread: Integer
    threads: Integer


@device_function
def row_at(found: Found, place: Integer) -> Integer:
    return found.numbering.row_of[vertex_in(found.keys, _slot_at(found, place))]


@device_function
def distance_at(found: Found, place: Integer) -> float:
    return _distance(found.words, found.depths, _slot_at(found, place))


@device_function
def distance_to(found: Found, row: Integer) -> float:
    slot = _slot_of(found, row)
    return math.inf if slot == UNSEEN else _distance(found.words, found.depths, slot)


@device_function
def depth_to(found: Found, row: Integer) -> Integer:
    return found.depths[_slot_of(found, row)]


@device_function
def parent_of(found: Found, row: Integer) -> Integer:
    return found.parents[_slot_of(found, row)]


@device_function
def _slot_at(found: Found, place: Integer) -> Integer:
    return u32(place) if found.is_dense else found.order[u32(place)]


@device_function
def _slot_of(found: Found, row: Integer) -> Integer:
    return slot_of(found.keys, found.numbering.vertex_of[row], False)


@device_function
def _distance(words: Array, depths: Array, slot: Integer) -> float:
    if words is None:
        return _hops(depths, slot)
    distance = distance_in(words, slot)
    return math.inf if math.isnan(distance) else distance


@device_function
def _hops(depths: Array, slot: Integer) -> float:
    if depths is None:
        return math.inf
    return math.inf if depths[slot] == UNSEEN else float(depths[slot])
