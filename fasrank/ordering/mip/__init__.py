"""The integer program for other people's solvers, and the process that they run in."""
