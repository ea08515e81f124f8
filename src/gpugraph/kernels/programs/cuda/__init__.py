"""The CUDA launchers of the Protocols in `kernels.programs`."""

from gpugraph.kernels.programs.cuda.frontiers import prepare_frontiers
from gpugraph.kernels.programs.cuda.shards import (
    concurrent_shards,
    max_automatic_shard_size,
    max_shard_size,
    prepare_shards,
)
from gpugraph.kernels.programs.cuda.steps import Steps
from gpugraph.kernels.programs.cuda.streamed import (
    is_finished,
    reduce_by_shards,
    reduce_by_teams,
    update_masters,
)
from gpugraph.kernels.programs.cuda.virtual_warps import max_hot_vertices, prepare_teams

__all__ = [
    "Steps",
    "concurrent_shards",
    "is_finished",
    "max_automatic_shard_size",
    "max_hot_vertices",
    "max_shard_size",
    "prepare_frontiers",
    "prepare_shards",
    "prepare_teams",
    "reduce_by_shards",
    "reduce_by_teams",
    "update_masters",
]
