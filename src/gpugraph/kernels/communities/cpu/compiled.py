"""`gains` for CPU kernels to call. To mypy and editors it is still the plain module."""

from typing import TYPE_CHECKING

from gpugraph.kernels.communities import gains
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.shared import compiled

if not TYPE_CHECKING:
    gains = compiled(gains, uncounted)
