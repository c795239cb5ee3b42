"""Bounds and proofs: a linear relaxation, solved by ascent on its dual, with cuts and branching."""
