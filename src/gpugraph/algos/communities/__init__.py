"""Louvain, Leiden and modularity."""
