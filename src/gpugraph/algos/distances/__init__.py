"""Distances from many sources, and what follows from them."""
