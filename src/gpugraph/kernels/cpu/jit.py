"""How CPU kernels are compiled: at first use, cached on disk, with IEEE division."""

from typing import Any

from numba import njit

parallel: Any = njit(cache=True, nogil=True, parallel=True, error_model="numpy")
serial: Any = njit(cache=True, nogil=True, error_model="numpy")
