"""The CPU launchers of the Protocol in `kernels.communities`."""

from gpugraph.kernels.communities.cpu.contract import contract_level
from gpugraph.kernels.communities.cpu.fetch import fetch_rows
from gpugraph.kernels.communities.cpu.groups import cut, pair_up, starting_moves, survey, totals
from gpugraph.kernels.communities.cpu.links import degrees, inside, rounded_weights
from gpugraph.kernels.communities.cpu.moves import hashing_steps, settle_by_hashing
from gpugraph.kernels.communities.cpu.sorted_moves import settle_by_sorting, sorting_steps

__all__ = [
    "contract_level",
    "cut",
    "degrees",
    "fetch_rows",
    "hashing_steps",
    "inside",
    "pair_up",
    "rounded_weights",
    "settle_by_hashing",
    "settle_by_sorting",
    "sorting_steps",
    "starting_moves",
    "survey",
    "totals",
]
