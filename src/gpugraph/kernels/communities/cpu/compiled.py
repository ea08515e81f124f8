"""The scalar logic, for CPU kernels to call. To mypy and editors these stay plain modules."""

from typing import TYPE_CHECKING

from gpugraph.kernels.communities import commits, gains, volumes
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.shared import compiled

if not TYPE_CHECKING:
    commits = compiled(commits, uncounted)
    gains = compiled(gains, uncounted)
    volumes = compiled(volumes, uncounted)
