"""A check of messages against their definition, for real devices and for the simulator."""

import numpy as np

from gpugraph.distributed.mirrors import Channel
from gpugraph.distributed.routes import Route
from gpugraph.graph.devices import choose
from gpugraph.kernels.mirrors.types import SharedVertices
from gpugraph.runtime.threads import on_threads


def check_messages(device_name, n_shared, counts):
    """Rank 0 has changed counts[r] of the vertices that it shares with rank r + 1, and they reply.

    Returns the bytes that rank 0 sent.
    """
    size, random = len(counts) + 1, np.random.default_rng(0)
    n = n_shared * len(counts)
    hub_rows = random.permutation(n).astype(np.uint32)
    is_changed = np.concatenate([random.permutation(n_shared) < count for count in counts])
    values = random.random(n).astype(np.float32), random.integers(2**62, size=n)
    devices = [choose(device_name) for _ in range(size)]
    found = {}

    def work(comm):
        device, rank = devices[comm.rank], comm.rank
        rows = np.arange(n_shared, dtype=np.uint32) if rank else hub_rows
        start = [0, *[n_shared] * size] if rank else [0, *range(0, n + 1, n_shared)]
        own = slice((rank - 1) * n_shared, rank * n_shared) if rank else slice(n)
        changed = np.zeros(n // 32 * 32 + 64, bool)
        changed[rows] = is_changed[own]
        fields = [np.zeros(len(rows), column.dtype) for column in values]
        with device.active():
            shared = SharedVertices(device.upload(rows), start)
            nobody = SharedVertices(shared.rows[:0], [0] * (size + 1))
            for field, column in zip(fields, values, strict=True):
                field[rows] = 0 if rank else column
            fields = list(map(device.upload, fields))
            bits = np.packbits(changed, bitorder="little").view(np.uint32)
            outward = Route(nobody, shared) if rank else Route(shared, nobody)
            there = Channel(device, comm, outward, fields, device.upload(bits.copy()))
            assert there.run(lambda: rank) == list(range(size))

            lowest = fields[1] if rank else device.xp.full(n, 2**62)
            fell = device.xp.zeros(len(bits), np.uint32)
            inward = Route(*reversed(outward))
            Channel(device, comm, inward, [lowest], device.upload(bits), marks=(fell, fell)).run()
            arrays = (*fields, lowest, fell)
            found[rank] = [device.download(array) for array in arrays], there.sent_bytes

    on_threads(devices, work)
    for at, column in enumerate(values):
        received = np.concatenate([found[rank][0][at] for rank in range(1, size)])
        assert (received == column)[is_changed].all()
        assert ((received == column) | (received == 0)).all()
    (*_, lowest, fell), sent_bytes = found[0]
    assert (lowest[hub_rows] == values[1])[is_changed].all()
    has_fallen = np.unpackbits(fell.view(np.uint8), bitorder="little", count=n).view(bool)
    assert (has_fallen == (lowest < 2**62)).all()
    return sent_bytes
