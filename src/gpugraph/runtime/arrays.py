"""Arrays that may lie on the host or on a GPU. This module imports neither CuPy nor PyTorch."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

Array: TypeAlias = Any  # NumPy's on the CPU, CuPy's on a GPU


def is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__cuda_array_interface__")


def is_tensor(given: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(given, torch.Tensor)


def is_gpu_matrix(given: Any) -> bool:
    """Whether it is one of CuPy's sparse matrices."""
    module = sys.modules.get("cupyx.scipy.sparse")
    return module is not None and module.issparse(given)


def to_host(given: Any) -> Any:
    """A tensor, or CuPy's array or matrix, as NumPy's or SciPy's. Anything else is left alone."""
    if is_tensor(given):
        return plain_tensor(given).cpu().numpy()
    return given.get() if is_on_gpu(given) or is_gpu_matrix(given) else given


def plain_tensor(tensor: Any) -> Any:
    """The tensor without gradients or PyTorch Geometric's wrapper, in a dtype that NumPy has."""
    tensor = getattr(tensor, "as_tensor", lambda: tensor)().detach()
    return tensor.float() if tensor.dtype == sys.modules["torch"].bfloat16 else tensor


def itemsize(*dtypes: DTypeLike) -> int:
    """The bytes for one item in each of several arrays, from which scratch sizes are worked out."""
    return sum(np.dtype(dtype).itemsize for dtype in dtypes)
