"""The CUDA launchers of the Protocols in `kernels.intersections`."""

from gpugraph.kernels.intersections.cuda.bitmap import count_by_bitmap
from gpugraph.kernels.intersections.cuda.merge import count_by_merge
from gpugraph.kernels.intersections.cuda.oriented import degrees, orient, spread
from gpugraph.kernels.intersections.cuda.scan import bridges, cluster, first_possible, judge
from gpugraph.kernels.intersections.cuda.streamed import bitmaps, count_pair, credit
from gpugraph.kernels.intersections.cuda.streamed_scan import join, list_similar
from gpugraph.kernels.intersections.cuda.triangles import count_at_vertices, count_by_triangles

__all__ = [
    "bitmaps",
    "bridges",
    "cluster",
    "count_at_vertices",
    "count_by_bitmap",
    "count_by_merge",
    "count_by_triangles",
    "count_pair",
    "credit",
    "degrees",
    "first_possible",
    "join",
    "judge",
    "list_similar",
    "orient",
    "spread",
]
