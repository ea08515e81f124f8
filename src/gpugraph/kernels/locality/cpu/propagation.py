"""A round of label propagation, from which `layouts.locality` orders the vertices."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.locality.labels import VOTERS, next_label
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


_next_label = serial(next_label)


def propagate_labels(device: Device, rows: Csr, labels: Array, by_vote: bool) -> Array:
    next_labels = np.empty_like(labels)
    _propagate(cores.threads_for(len(rows.indices)), rows, labels, by_vote, next_labels)
    return next_labels


@parallel
def _propagate(thread: Thread, rows: Csr, labels: Array, by_vote: bool, next_labels: Array) -> None:
    votes = np.empty(VOTERS, np.int32)
    for vertex in own_range(thread, len(labels)):
        next_labels[vertex] = _next_label(rows, labels, np.int64(vertex), by_vote, votes)
