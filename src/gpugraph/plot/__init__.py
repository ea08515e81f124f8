"""Pictures of graphs and results. Each function draws on a Matplotlib `Axes`, and returns it."""

from gpugraph.runtime.libraries import optional as _optional

_optional("matplotlib", "gpugraph.plot")

from gpugraph.plot._charts import distribution, sweep  # noqa: E402
from gpugraph.plot._graph import graph  # noqa: E402

__all__ = ["distribution", "graph", "sweep"]
