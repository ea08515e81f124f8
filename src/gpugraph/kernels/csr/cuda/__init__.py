"""The CUDA launchers of the Protocol in `kernels.csr`."""

from gpugraph.kernels.csr.cuda.checks import check, first_unmirrored
from gpugraph.kernels.csr.cuda.convert import cast, merge_runs, tails

__all__ = ["cast", "check", "first_unmirrored", "merge_runs", "tails"]
