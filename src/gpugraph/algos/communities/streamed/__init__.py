"""Levels of which a device has only some rows, as a graph is streamed or split among ranks."""
