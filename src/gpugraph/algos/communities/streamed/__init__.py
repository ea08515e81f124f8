"""Levels whose edges are on the host, for a graph that is streamed or split among ranks."""
