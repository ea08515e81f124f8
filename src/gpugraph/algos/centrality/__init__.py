"""Betweenness and flows, which count the shortest paths from many sources."""
