"""The CPU launchers of the Protocol in `kernels.communities`."""

from gpugraph.kernels.communities.cpu.contract import contract_level
from gpugraph.kernels.communities.cpu.fetch import fetch_rows
from gpugraph.kernels.communities.cpu.groups import (
    cut,
    number_pairs,
    renumber_and_score,
    starting_state,
    sum_by_label,
)
from gpugraph.kernels.communities.cpu.links import degrees, inner_edges, rounded_weights
from gpugraph.kernels.communities.cpu.moves import hashing_kernels, hashing_steps, move_by_hashing
from gpugraph.kernels.communities.cpu.sorted_moves import move_by_sorting, sorting_kernels

__all__ = [
    "contract_level",
    "cut",
    "degrees",
    "fetch_rows",
    "hashing_kernels",
    "hashing_steps",
    "inner_edges",
    "move_by_hashing",
    "move_by_sorting",
    "number_pairs",
    "renumber_and_score",
    "rounded_weights",
    "sorting_kernels",
    "starting_state",
    "sum_by_label",
]
