"""The CUDA launchers of the Protocols in `kernels.programs`."""

from gpugraph.kernels.programs.cuda.shards import largest_shard, prepare_shards, shard_room
from gpugraph.kernels.programs.cuda.steps import Steps
from gpugraph.kernels.programs.cuda.streamed import (
    fold,
    is_finished,
    reduce_by_shards,
    reduce_by_teams,
    update,
)
from gpugraph.kernels.programs.cuda.virtual_warps import most_hot, prepare_teams

__all__ = [
    "Steps",
    "fold",
    "is_finished",
    "largest_shard",
    "most_hot",
    "prepare_shards",
    "prepare_teams",
    "reduce_by_shards",
    "reduce_by_teams",
    "shard_room",
    "update",
]
