"""Placing vertices on the page."""
