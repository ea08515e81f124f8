"""An order of the vertices in which neighbours tend to share cache lines."""

import numpy as np

from gpugraph.kernels.locality import locality_kernels
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array

VOTING_ROUNDS = 8  # enough for communities to form
HUB_FACTOR = 4  # times the mean degree
PATCH_ROUNDS = (1, 2, 3, 5, 8, 16)  # a mesh is cut into nested patches of about these radii
CACHED_VERTICES = 1 << 15  # about how many values stay in a multiprocessor's cache
RENUMBER_ENTRIES = 1 << 22  # below this, a pass over the edges is too short to gain
RENUMBER_BYTES_PER_ENTRY = 48
SAMPLE = 4096  # edges


def gains_by_renumbering(pattern: DeviceGraph) -> bool:
    """Whether most edges join distant rows of a large graph."""
    if pattern.m < RENUMBER_ENTRIES:
        return False
    xp, (start, neighbour) = pattern.device.xp, pattern.outgoing
    entries = xp.arange(0, pattern.m, pattern.m // SAMPLE + 1).astype(np.uint32)
    distances = abs(xp.searchsorted(start, entries, side="right") - neighbour[entries])
    is_scattered = int((distances > CACHED_VERTICES).sum()) > len(entries) // 2
    return is_scattered and pattern.m * RENUMBER_BYTES_PER_ENTRY <= pattern.device.spare_bytes()


def by_shape(pattern: DeviceGraph) -> Array:
    return (by_community if pattern.depth_sample.is_shallow else by_patch)(pattern)


def by_community(pattern: DeviceGraph) -> Array:
    """For shallow graphs: communities from label propagation, and in each the hubs first."""
    (labels,) = _labels_after(pattern, (VOTING_ROUNDS,), by_vote=True)
    # Communities go by their first vertex, which keeps any locality of the given order.
    _, first, community = pattern.device.xp.unique(labels, return_index=True, return_inverse=True)
    return _sorted_by(pattern, [-pattern.degrees(), first[community]])


def by_nearest_hub(pattern: DeviceGraph) -> Array:
    """For sources: those beside the same hub reach most vertices at the same levels."""
    degrees = pattern.degrees()
    degrees[degrees < HUB_FACTOR * pattern.m // pattern.n] = 0
    spread = locality_kernels(pattern.device).spread
    return _sorted_by(pattern, [spread(pattern.device, pattern.outgoing, degrees, False)])


def by_patch(pattern: DeviceGraph) -> Array:
    """For meshes, where votes stall: patches of vertices that see the same largest label."""
    return _sorted_by(pattern, _labels_after(pattern, PATCH_ROUNDS, by_vote=False))


def _labels_after(pattern: DeviceGraph, rounds: tuple[int, ...], by_vote: bool) -> list[Array]:
    device = pattern.device
    spread = locality_kernels(device).spread
    # Distinct labels in no relation to the given order, or every patch would drift the same way.
    labels = device.xp.arange(pattern.n, dtype=np.uint32)
    for _ in range(2):
        labels = labels * np.uint32(0x9E3779B1)
        labels ^= labels >> np.uint32(15)
    labels, kept = labels.view(np.int32), []
    for round_number in range(1, rounds[-1] + 1):
        labels = spread(device, pattern.outgoing, labels, by_vote)
        if round_number in rounds:
            kept.append(labels)
    return kept


def _sorted_by(pattern: DeviceGraph, keys: list[Array]) -> Array:
    """The last key is the most significant."""
    xp = pattern.device.xp
    order = xp.arange(pattern.n)
    for key in keys:
        order = order[xp.argsort(key[order], kind="stable")]
    return order
