"""Parquet files of edges, read by Arrow."""

from __future__ import annotations

from gpugraph.graph.convert.listing import Listing
from gpugraph.io.reading import Reading
from gpugraph.io.source import check_growth
from gpugraph.runtime.libraries import failing_as, optional


def parse(data: bytes, reading: Reading) -> Listing:
    from gpugraph.graph.convert.frames import listing_of  # pandas is slow to import

    arrow = optional("pyarrow", "reading Parquet")
    parquet = optional("pyarrow.parquet", "reading Parquet")
    # Arrow's threads can outlive a read, so they get a copy that they can free without Python.
    copy = arrow.BufferOutputStream()
    copy.write(data)
    file = arrow.BufferReader(copy.getvalue())
    with failing_as("it is not a whole Parquet file"):
        check_growth(parquet.read_metadata(file).num_rows, len(data))
        table = parquet.read_table(file)
        table.validate(full=True)
        frame = table.to_pandas()
    try:
        return listing_of(frame, reading)
    except (TypeError, NotImplementedError) as error:
        raise ValueError(f"its columns cannot serve as edges: {error}") from None
