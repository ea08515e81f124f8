"""Compiling Python functions for either device, and caching the result on disk."""
