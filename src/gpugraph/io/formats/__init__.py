"""A parser for each file format. Each returns a `Listing`."""
