"""What several families share: CSR types, warp and grid idioms, the frontier, union-find."""
