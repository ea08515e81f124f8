"""Cores and trusses: how deep in the graph each vertex or edge lies."""
