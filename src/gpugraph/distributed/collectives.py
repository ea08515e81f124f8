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
    shares = [values[share] for share in cores.shares(len(values), comm.size)]
    total, *others = from_each_rank(comm, comm.exchange(device, [shares]).columns[0])
    for other in others:
        total += other
    return allgather(device, comm, total)[0]


def for_each_rank(values: Array, bounds: Sequence[int]) -> list[Array]:
    return [values[first:end] for first, end in pairwise(bounds)]


def from_each_rank(comm: Comm, received: Array) -> list[Array]:
    """What each rank sent, if all sent equally much."""
    return [received[share] for share in cores.shares(len(received), comm.size)]
