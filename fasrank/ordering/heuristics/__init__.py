"""Good orders without proof: constructions, descent, annealing and evolution."""
