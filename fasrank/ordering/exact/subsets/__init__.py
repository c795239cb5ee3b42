"""The table of subsets behind the ``dp`` backend, and the bound that keeps it small."""
