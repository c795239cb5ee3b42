"""Run solvers side by side on instance files, one at a time and on one thread, and report."""
