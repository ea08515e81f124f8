"""The CUDA launchers of the Protocol in `kernels.communities`."""

from gpugraph.kernels.communities.cuda.contract import contract_level
from gpugraph.kernels.communities.cuda.fetch import fetch_rows
from gpugraph.kernels.communities.cuda.groups import cut, pair_up, starting_moves, survey, totals
from gpugraph.kernels.communities.cuda.links import degrees, inside, rounded_weights
from gpugraph.kernels.communities.cuda.moves import hashing_steps, settle_by_hashing
from gpugraph.kernels.communities.cuda.sorted_moves import settle_by_sorting, sorting_steps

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
