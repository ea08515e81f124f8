"""The scalar logic, for CUDA kernels to call. To mypy and editors these stay plain modules."""

from typing import TYPE_CHECKING

from gpugraph.kernels.communities import commits, gains, volumes
from gpugraph.kernels.frontier import operations
from gpugraph.kernels.frontier.cuda import operations as atomic_operations
from gpugraph.runtime.jit.cuda import device_function
from gpugraph.runtime.jit.shared import compiled

if not TYPE_CHECKING:
    commits = compiled(commits, device_function, {operations.__name__: atomic_operations})
    gains = compiled(gains, device_function)
    volumes = compiled(volumes, device_function)
