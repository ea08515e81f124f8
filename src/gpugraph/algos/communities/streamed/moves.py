"""Passes of moves over a level of which each rank has only its own rows.

In each batch, a rank's vertices choose, and every rank then makes all the moves. So all know every
label and volume. A move also activates neighbours, of which their owners hear when the pass ends.
"""

from __future__ import annotations

import numpy as np

from gpugraph.distributed import collectives
from gpugraph.kernels.communities import batched, gains
from gpugraph.kernels.communities.batched import PassSteps
from gpugraph.kernels.communities.types import MoveState, Plan, Proposals
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.device import Device


def move_vertices(
    device: Device, comm: Comm, bounds: list[int], state: MoveState, plan: Plan, steps: PassSteps
) -> np.ndarray:
    """Run all the passes, and return each one's gain. Rank r has bounds[r]:bounds[r + 1]."""
    own = slice(bounds[comm.rank], bounds[comm.rank + 1])
    nobody = Proposals(*[device.xp.empty(0, np.uint32)] * 3)
    _keep_own(state.active, own)

    def run_pass(pass_number: int) -> int:
        batches, gain = steps.start(pass_number)
        # A rank takes part in every batch in which any rank has vertices.
        for number in sorted(set().union(*comm.allgather(set(batches)))):
            proposals = batches[number]() if number in batches else nobody
            # Without amounts, the targets stand in for them, and are never read as such.
            sent = proposals if gains.needs_amounts(state) else proposals[:2]
            vertex, target, *amount = collectives.allgather(device, comm, *sent)
            steps.commit(pass_number, number, Proposals(vertex, target, *(amount or [target])))
            del proposals, sent, vertex, target, amount
        # Otherwise, a vertex activates only itself.
        if comm.size > 1 and not gains.is_refining(state) and pass_number >= plan.crowded_passes:
            flags = collectives.split_at(state.active.copy(), bounds)
            (received,), pass_gains = comm.exchange(device, [flags], gain())
            _keep_own(state.active, own)
            for of_rank in collectives.split_evenly(received, comm.size):
                state.active[own] |= of_rank
            return sum(pass_gains)
        return sum(comm.allgather(gain()))

    return batched.until_converged(plan, run_pass)


def _keep_own(active: Array, own: slice) -> None:
    """Deactivate the vertices of other ranks."""
    active[: own.start] = active[own.stop :] = 0
