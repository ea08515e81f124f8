"""Choosing devices from the arguments `device=` and `memory=`."""

from __future__ import annotations

import functools
import numbers
import os
import re
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeAlias

from gpugraph.runtime import nvidia
from gpugraph.runtime.device import Device

Devices: TypeAlias = str | Sequence[str] | None  # the argument `device=`
OLDEST_CAPABILITY = 70  # older cards cannot sleep in a barrier, or run a warp's threads apart
OLDEST_IN_CUDA_13 = 75


def choose_all(requested: Any, memory: float | None, local_rank: int = 0) -> list[Device]:
    """The device that `requested` names, or one for each name in a list."""
    if not isinstance(requested, list | tuple):
        return [choose(requested, memory, local_rank)]
    return [choose(name, memory) for name in canonical_names(requested, local_rank)]


def choose(requested: str | None, memory: float | None = None, local_rank: int = 0) -> Device:
    """The device that `device=` and `memory=` ask for. Ranks on a machine take its GPUs in turn."""
    budget = _checked_budget(memory)
    origin = "device"
    if requested is None:
        requested, origin = os.environ.get("GPUGRAPH_DEVICE") or None, "GPUGRAPH_DEVICE"
    if requested is None:
        requested = _default_name()
    name = canonical_name(requested, origin, local_rank)
    if name == "cpu":
        return Device(budget)
    nvidia.check_not_inherited()
    index = int(name.removeprefix("cuda:"))
    if problem := gpu_problem(index):
        raise ValueError(f"{origin}={requested!r} cannot be used: {problem}")
    from gpugraph.runtime.gpu import Gpu

    return Gpu(index, budget)


def canonical_names(requested: Any, local_rank: int) -> list[str]:
    listed = requested if isinstance(requested, list | tuple) else [requested]
    names = [canonical_name(name, "device", local_rank) for name in listed]
    if len({name == "cpu" for name in names}) != 1:
        raise ValueError(f"device={requested!r} must list one or more GPUs, or else only 'cpu'")
    return names


def canonical_name(requested: str, origin: str = "device", local_rank: int = 0) -> str:
    match = re.fullmatch(r"cpu|cuda(?::(\d+))?", requested) if isinstance(requested, str) else None
    if not match:
        error = ValueError if isinstance(requested, str) else TypeError
        raise error(f"{origin}={requested!r} is not a device; use 'cpu', 'cuda' or 'cuda:N'")
    if requested == "cpu":
        return "cpu"
    return f"cuda:{int(match[1] or (local_rank and local_rank % max(nvidia.count_gpus(), 1)))}"


def explain_choice() -> str:
    """Which device `device=None` gives, and why."""
    device = choose(None)
    if os.environ.get("GPUGRAPH_DEVICE"):
        reason = "GPUGRAPH_DEVICE asks for it"
    else:
        reason = gpu_problem(0) or "it is the first GPU, and it is usable"
    return f"device: {device.name} ({device.describe()})\nreason: {reason}"


@functools.cache
def gpu_problem(index: int) -> str | None:
    """Why this GPU cannot be used and what to do about it, or None if it can."""
    _start_up(index)
    count = nvidia.count_gpus()
    if nvidia.refuses_to_start():
        return f"the driver does not start, perhaps because {nvidia.INHERITED}"
    if count == 0:
        return "no NVIDIA GPU or driver was found; with one, install gpugraph[cuda13] or [cuda12]"
    if index >= count:
        return f"the last GPU here is 'cuda:{count - 1}'"
    if unfit := _why_unfit(nvidia.card(index)):
        return unfit
    try:
        # Where warnings are errors, one from loading the compiler must not cost the GPU.
        with warnings.catch_warnings(action="ignore"):
            return _try_out(index)
    except Exception as error:  # a broken CUDA install can raise almost anything
        cause = " ".join(str(error).split())
        is_full = isinstance(error, MemoryError) or "out of memory" in cause
        remedy = "free some of its memory, and restart" if is_full else _how_to_install(index)
        return f"{type(error).__name__}: {cause}; {remedy}"


def _start_up(index: int) -> None:
    """Start the driver while CuPy is imported: each takes 0.2 s. What fails is found out later."""

    def start_driver() -> None:
        with suppress(nvidia.DriverError):
            if index < nvidia.count_gpus() and not _why_unfit(nvidia.card(index)):
                nvidia.create_context(index)

    if nvidia.is_installed() and find_spec("cupy"):
        driver = threading.Thread(target=start_driver)
        driver.start()
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            import_module("gpugraph.runtime.gpu")
        driver.join()


def _why_unfit(card: nvidia.Card) -> str | None:
    """What no package could mend."""
    if card.capability < OLDEST_CAPABILITY:
        return (
            f"the {card.name} has compute capability {card.capability / 10}, and the oldest that "
            f"works is {OLDEST_CAPABILITY / 10}; use a V100, T4, GTX 16, RTX or later card"
        )
    if card.driver_version < 12:
        return f"the NVIDIA driver runs only CUDA {card.driver_version}; update it to 525 or later"
    return None


def _try_out(index: int) -> str | None:
    """Run a kernel on the GPU, and return or raise whatever is wrong."""
    if missing := [name for name in ("cupy", "numba_cuda") if not find_spec(name)]:
        return f"{missing[0]} is not installed; {_how_to_install(index)}"
    from gpugraph.kernels.primitives.cuda.trial import blocks_meet
    from gpugraph.runtime.gpu import Gpu, cuda_version

    version = cuda_version()
    if version > _latest_cuda(index):
        name = nvidia.card(index).name
        return f"CUDA {version} does not run on this {name} and driver; {_how_to_install(index)}"
    gpu = Gpu(index, None)
    with gpu.active():
        if not blocks_meet(gpu):
            return "the blocks of a test kernel did not meet at their barrier; update the driver"
    return None


def _latest_cuda(index: int) -> int:
    """The latest major version of CUDA that both the card and the driver run."""
    card = nvidia.card(index)
    return min(12 if card.capability < OLDEST_IN_CUDA_13 else 13, card.driver_version)


def _how_to_install(index: int) -> str:
    """The extra to install. Two CuPys would overwrite each other, so one that can serve stays."""
    from importlib.metadata import distributions

    present = {version for version in (12, 13) if any(distributions(name=f"cupy-cuda{version}x"))}
    latest = _latest_cuda(index)
    wanted = next(iter(present)) if len(present) == 1 and max(present) <= latest else latest
    install = f"pip install 'gpugraph[cuda{wanted}]'"
    if present <= {wanted}:
        return install
    packages = [f"cupy-cuda{version}x" for version in sorted(present)]
    packages += ["nvidia-nvvm", "nvidia-cuda-nvrtc", "nvidia-nvjitlink"] * (wanted == 12)
    return f"pip uninstall {' '.join(packages)}, and then {install}"


@functools.cache  # which also makes it warn only once
def _default_name() -> str:
    problem = gpu_problem(0)
    if problem and (nvidia.count_gpus() or nvidia.refuses_to_start()):
        warnings.warn(
            f"using the CPU, because the GPU cannot be used: {problem}",
            RuntimeWarning,
            stacklevel=2,
        )
    return "cpu" if problem else "cuda"


def _checked_budget(memory: float | None) -> int | None:
    if memory is None:
        return None
    if isinstance(memory, bool) or not isinstance(memory, numbers.Real):
        raise TypeError(f"memory={memory!r} must be a number of bytes, such as 2 * 1024**3")
    if not 1 <= memory < 2**63:
        raise ValueError(f"memory={memory!r} must be a positive, finite number of bytes")
    return int(memory)
