"""Shortest paths from one source, or from the nearest of several."""
