"""The rules by which the frontier engine finds a spanning forest."""
