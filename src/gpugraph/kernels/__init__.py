"""Private. The two sets of kernels, `cuda` and `cpu`, with the same file and function names."""

import importlib
from typing import Any

from gpugraph.device import Device


def load(device: Device, job: str) -> Any:
    """The module that does `job` on `device`, imported at first use to keep start-up short."""
    return importlib.import_module(f"{__name__}.{device.kind}.{job}")
