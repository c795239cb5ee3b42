"""Other people's solvers as backends: objects, functions and executables, and what they claim."""
