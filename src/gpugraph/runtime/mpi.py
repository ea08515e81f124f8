"""Ranks that are MPI processes. The one place that imports mpi4py.

Every collective step opens with a meeting, at which each rank says what it is about to do. A rank
that fails goes to the next meeting and says so, and all then raise its error. So no rank waits for
one that will not come, and the next call starts in step.
"""

from __future__ import annotations

import ctypes
import functools
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, cycle, pairwise
from typing import Any

import numpy as np

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.comm import ALONE, Aborted, Comm, Received
from gpugraph.runtime.device import Device

ALLTOALL, EXCHANGE, DONE, FAILED, ALARMED, LEFT = range(6)  # why a rank has come to a meeting
DATA_TAG, ALARM_TAG = range(2)
MESSAGE_BYTES = 1 << 30  # before MPI 4, counts have 32 bits
SPIN_SECONDS = 2e-3  # a longer wait sleeps, which leaves the core to ranks that share it
POLL_SECONDS = 1e-4

_attached: list[Mpi] = []


class _Shared(Aborted):
    """Carries the error that all ranks have agreed to raise."""


def attach(given: Any) -> Comm:
    """The ranks of an mpi4py communicator. They talk on a copy, so the user's messages are safe."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(given, mpi.Intracomm) or not given:
        raise TypeError(
            f"comm={given!r} must be an mpi4py communicator, such as MPI.COMM_WORLD; "
            "pip install 'gpugraph[mpi]' provides it"
        )
    if given.size == 1:
        return ALONE
    if given.Get_attr(_key()) is None:
        _attached.append(Mpi(given.Dup()))
        given.Set_attr(_key(), _attached[-1])
    return given.Get_attr(_key())


def world() -> Comm:
    try:
        return attach(_mpi().COMM_WORLD)
    except ImportError:
        raise ValueError("running under mpiexec needs pip install 'gpugraph[mpi]'") from None


def leave() -> None:
    """Tell the other ranks that this one is exiting, since they may be waiting for it."""
    if not _mpi().Is_initialized() or _mpi().Is_finalized() or _mpi().COMM_WORLD.size == 1:
        return
    if hasattr(sys, "last_value"):  # an uncaught error, which Python has printed
        _abort(1)
    for request, *_ in [last for comm in _attached for last in comm.announce_exit()]:
        _wait(request)


class Mpi(Comm):
    def __init__(self, comm: Any) -> None:
        self._mpi = comm
        self.rank, self.size = comm.rank, comm.size
        machine = comm.Split_type(_mpi().COMM_TYPE_SHARED)
        self.local_rank = machine.rank
        machine.Free()
        self._lock = threading.RLock()
        self._call: Callable[[], str] | None = None
        self._agreed: BaseException | None = None
        self._ended: str | None = None  # why there can be no more meetings

    def alltoall(self, items: Sequence[Any]) -> list[Any]:
        outgoing = self._pickled(items)
        sizes = self._meet(ALLTOALL, map(len, outgoing))
        with self._uninterrupted():
            incoming = [np.empty(size, np.uint8) for size in sizes]
        self._move(outgoing, incoming)
        return [
            items[rank] if rank == self.rank else pickle.loads(packed.data)
            for rank, packed in enumerate(incoming)
        ]

    def exchange(
        self, device: Device, columns: Sequence[Sequence[Array]], note: Any = None
    ) -> Received:
        is_direct = _reads_memory_of(device)
        letters = [(note, *(len(one[rank]) for one in columns)) for rank in range(self.size)]
        notes, *lengths = zip(*self.alltoall(letters), strict=True)
        wholes: list[Array] = []
        outgoing: list[Array] = []
        incoming: list[Array] = []
        for column, counts in zip(columns, lengths, strict=True):
            shape = sum(counts), column[0].dtype
            whole = device.xp.empty(*shape) if is_direct else device.host_array(*shape).values
            wholes.append(whole)
            incoming += [whole[a:b] for a, b in pairwise(accumulate(counts, initial=0))]
            outgoing += column if is_direct else _downloaded(device, column)
        device.wait()
        self._meet(EXCHANGE)  # everyone found the memory
        self._move(outgoing, incoming)
        return Received(wholes if is_direct else list(map(device.upload, wholes)), list(notes))

    @contextmanager
    def together(self, call: Callable[[], str] | None = None) -> Iterator[None]:
        with self._lock, self.current():
            outer_call = self._call  # one public call may make another, such as `Graph`
            self._call = call or outer_call
            try:
                try:
                    yield
                    self._meet(DONE)
                except _Shared:
                    raise
                except Aborted:
                    self._meet(ALARMED)
                except BaseException as error:
                    if error is self._agreed or self._ended:
                        raise
                    self._meet(FAILED, error=error)
            except _Shared as shared:
                (self._agreed,) = shared.args
                raise shared.args[0] from None
            finally:
                self._call = outer_call

    def require_same_call(self) -> None:
        self.require_alike(self._call and self._call(), "make the same call")

    def check_abort(self) -> None:
        if self._mpi.Iprobe(tag=ALARM_TAG):
            raise Aborted

    def announce_exit(self) -> list[Any]:
        """Start any last meeting. Lists its request, with the buffers that must outlive it."""
        if self._ended:
            return []
        said, heard = np.zeros((2, self.size, 2), np.int64)
        said[:, 0] = LEFT
        return [(self._mpi.Ialltoall(said, heard), said, heard)]

    def _meet(
        self, reason: int, sizes: Any = None, error: BaseException | None = None
    ) -> list[int]:
        """Meet the other ranks, and return how many bytes each has for this one."""
        if self._ended:
            raise RuntimeError(self._ended)
        said, heard = np.zeros((2, self.size, 2), np.int64)
        said[:, 0] = reason
        said[:, 1] = 0 if sizes is None else list(sizes)
        others = [rank for rank in range(self.size) if rank != self.rank]
        with self._uninterrupted():
            alarms = [self._mpi.Isend(b"", rank, ALARM_TAG) for rank in others if reason == FAILED]
            _wait(self._mpi.Ialltoall(said, heard))
            reasons = heard[:, 0].tolist()
            for rank in others:
                if reasons[rank] == FAILED:
                    self._mpi.Recv(bytearray(), rank, ALARM_TAG)
            if LEFT not in reasons:
                _mpi().Request.Waitall(alarms)
        if LEFT in reasons:
            self._ended = f"rank {reasons.index(LEFT)} has exited, but every rank must make a call"
            raise _Shared(error or RuntimeError(self._ended))
        if FAILED in reasons:
            raise _Shared(self._error_of(reasons.index(FAILED), error))
        if len(set(reasons)) > 1:
            raise _Shared(ValueError("the ranks are out of step; all must make the same calls"))
        return heard[:, 1].tolist()

    def _error_of(self, rank: int, own: BaseException | None) -> BaseException:
        error = self._mpi.bcast(_portable(own) if rank == self.rank else None, rank)
        if own is not None and (rank == self.rank or repr(own) == repr(error)):
            return own
        error.add_note(f"raised on rank {rank}")
        return error

    def _pickled(self, items: Sequence[Any]) -> list[np.ndarray]:
        theirs = {id(item): item for rank, item in enumerate(items) if rank != self.rank}
        packed = {key: pickle.dumps(item, 5) for key, item in theirs.items()}
        return [
            np.frombuffer(b"" if rank == self.rank else packed[id(item)], np.uint8)
            for rank, item in enumerate(items)
        ]

    def _move(self, outgoing: list[Array], incoming: list[Array]) -> None:
        """Both lists go round the ranks in order, any number of times."""
        with self._uninterrupted():
            _mpi().Request.Waitall(
                [
                    start([buffer[at : at + MESSAGE_BYTES], _mpi().BYTE], rank, DATA_TAG)
                    for start, arrays in ((self._mpi.Irecv, incoming), (self._mpi.Isend, outgoing))
                    for rank, array in zip(cycle(range(self.size)), arrays)
                    for buffer in [array.view(np.uint8)]
                    for at in range(0, len(buffer), MESSAGE_BYTES)
                ]
            )

    @contextmanager
    def _uninterrupted(self) -> Iterator[None]:
        """The others cannot be told of an error in the middle of a step, so it ends the job."""
        try:
            yield
        except BaseException as error:
            traceback.print_exception(error)
            _abort(130 if isinstance(error, KeyboardInterrupt) else 1)


def _reads_memory_of(device: Device) -> bool:
    return device.kind == "cpu" or _is_cuda_aware()


def _downloaded(device: Device, arrays: Sequence[Array]) -> list[np.ndarray]:
    """An array that goes to several ranks crosses the bus once."""
    distinct = {id(array): array for array in arrays}
    on_host = {key: device.download(array) for key, array in distinct.items()}
    return [on_host[id(array)] for array in arrays]


def _mpi() -> Any:
    from mpi4py import MPI

    return MPI


@functools.cache
def _key() -> int:
    return _mpi().Comm.Create_keyval()


def _abort(status: int) -> None:
    sys.stdout.flush()
    sys.stderr.flush()
    time.sleep(0.2)  # mpiexec drops the output that it has not yet passed on
    _mpi().COMM_WORLD.Abort(status)


def _wait(request: Any) -> None:
    """Wait in Python, where Ctrl-C is heard."""
    spin_until = time.perf_counter() + SPIN_SECONDS
    while not request.Test():
        time.sleep(POLL_SECONDS if time.perf_counter() > spin_until else 0)


def _portable(error: Any) -> BaseException:
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")


@functools.cache
def _is_cuda_aware() -> bool:
    """Whether MPI reads GPU memory. MPICH and Open MPI say so by a call that mpi4py lacks."""
    query = getattr(ctypes.CDLL(_mpi().__file__), "MPIX_Query_cuda_support", None)
    return bool(query and query())
