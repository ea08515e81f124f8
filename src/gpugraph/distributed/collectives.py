"""Joining and adding up the ranks' arrays without leaving their devices."""

from collections.abc import Sequence
from itertools import pairwise

from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.device import Device


def allgather(device: Device, comm: Comm, *columns: Array) -> list[Array]:
    """For each column, every rank's array, end to end. They must not change afterwards."""
    return comm.exchange(device, [[column] * comm.size for column in columns]).columns


def allreduce(device: Device, comm: Comm, values: Array) -> Array:
    """The sum of every rank's array, the same to the last bit on all. Each adds up a share."""
    (received,), _ = comm.exchange(device, [split_evenly(values, comm.size)])
    total, *others = split_evenly(received, comm.size)
    for other in others:
        total += other
    return allgather(device, comm, total)[0]


def split_at(values: Array, bounds: Sequence[int]) -> list[Array]:
    """A view of the values between each two consecutive bounds."""
    return [values[first:end] for first, end in pairwise(bounds)]


def split_evenly(values: Array, parts: int) -> list[Array]:
    """So many views, end to end, whose lengths differ by at most 1."""
    return [values[share] for share in cores.shares(len(values), parts)]
