"""Pictures of graphs and results. Each function draws on a Matplotlib `Axes`, and returns it."""

try:
    from gpugraph.plot._charts import distribution, sweep
    from gpugraph.plot._graph import graph
except ModuleNotFoundError as error:
    raise ImportError("gpugraph.plot needs matplotlib: pip install matplotlib") from error

__all__ = ["distribution", "graph", "sweep"]
