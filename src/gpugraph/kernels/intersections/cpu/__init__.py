"""The CPU launchers of the Protocols in `kernels.intersections`."""

from gpugraph.kernels.intersections.cpu.bitmap import count_by_bitmap
from gpugraph.kernels.intersections.cpu.merge import count_by_merge
from gpugraph.kernels.intersections.cpu.oriented import degrees, orient, spread
from gpugraph.kernels.intersections.cpu.scan import bridges, cluster, first_possible, judge
from gpugraph.kernels.intersections.cpu.streamed import bitmaps, count_pair, credit
from gpugraph.kernels.intersections.cpu.streamed_scan import join, list_similar
from gpugraph.kernels.intersections.cpu.triangles import count_at_vertices, count_by_triangles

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
