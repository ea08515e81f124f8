"""What the kernels that gather and apply messages are given."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from gpugraph.runtime.arrays import Array


class SharedVertices(NamedTuple):
    """The vertices that this rank shares with rank r are rows[start[r]:start[r + 1]]."""

    rows: Array  # uint32, on the device
    start: list[int]


# It returns a new buffer, and the number of changes for each rank. The message for rank r begins
# at the word start[r] * width, so each has room for all its records.
Gather: TypeAlias = Callable[[], tuple[Array, list[int]]]
# It takes every rank's message, end to end, and the number of changes in each.
Apply: TypeAlias = Callable[[Array, list[int]], None]
