"""The CPU launcher of the Protocol in `kernels.frontier`."""

from gpugraph.kernels.frontier.cpu.traversal import prepare

__all__ = ["prepare"]
