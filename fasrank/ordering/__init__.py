"""Minimum weight feedback arc set on its own: no survival data here."""
