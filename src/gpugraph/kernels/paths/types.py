"""What the kernels that find shortest paths are given."""

from typing import NamedTuple, Protocol

from gpugraph.runtime.arrays import Array

RELAX_ROW_BYTES = 16  # of scratch, in `relax_chunk`


class WeightSummary(Protocol):
    """What a search may ask of the weights; see `layouts.weights.Weights`."""

    values: Array

    @property
    def most(self) -> float: ...
    @property
    def typical(self) -> float: ...


class Spread(NamedTuple):
    """A search over chunks. The last two are bitsets of the vertices whose distance has fallen."""

    distance: Array
    pending: Array  # since their edges were last relaxed
    changed: Array  # since the other ranks last heard
