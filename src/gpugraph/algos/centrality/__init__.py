"""Betweenness and closeness, which search from many sources."""
