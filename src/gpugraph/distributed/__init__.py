"""Private. Splitting work among ranks, and keeping masters and mirrors in step."""
