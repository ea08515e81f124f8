"""The CPU launchers of the Protocols in `kernels.intersections`."""

from gpugraph.kernels.intersections.cpu.bitmap import count_by_bitmap
from gpugraph.kernels.intersections.cpu.merge import count_by_merge
from gpugraph.kernels.intersections.cpu.oriented import degrees, orient, to_entries
from gpugraph.kernels.intersections.cpu.partners import list_partners
from gpugraph.kernels.intersections.cpu.scan import (
    classify,
    cluster,
    find_hubs,
    first_possible,
    join,
    name_clusters,
)
from gpugraph.kernels.intersections.cpu.streamed import (
    bitmap_pool,
    count_pair_by_bitmap,
    count_pair_by_merge,
)
from gpugraph.kernels.intersections.cpu.streamed_scan import list_similar
from gpugraph.kernels.intersections.cpu.triangles import (
    count_at_vertices,
    count_between,
    count_by_triangles,
)

__all__ = [
    "bitmap_pool",
    "classify",
    "cluster",
    "count_at_vertices",
    "count_between",
    "count_by_bitmap",
    "count_by_merge",
    "count_by_triangles",
    "count_pair_by_bitmap",
    "count_pair_by_merge",
    "degrees",
    "find_hubs",
    "first_possible",
    "join",
    "list_partners",
    "list_similar",
    "name_clusters",
    "orient",
    "to_entries",
]
