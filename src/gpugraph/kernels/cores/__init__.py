"""The rules by which the frontier engine peels cores and trusses."""
