"""Union-find for one thread. A set's root is its lowest vertex."""

from gpugraph.kernels.primitives import union_find
from gpugraph.runtime.jit.cpu import inline

find = inline(union_find.find)
