"""Finding a column within a row."""

from gpugraph.kernels.primitives import search
from gpugraph.runtime.jit.cpu import inline

first_from = inline(search.first_from)
