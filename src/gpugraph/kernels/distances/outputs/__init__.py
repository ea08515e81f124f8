"""What becomes of each finished search. Every module here is compiled for both devices.

It has a named tuple of arrays, and a function `collect(output, found, job)`. That reads the search
with the functions of `reading.py`, and may run on many threads, which share the work with those of
`operations.py`.
"""
