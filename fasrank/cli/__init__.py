"""The ``fasrank`` command: one module for each subcommand, which imports what is heavy only when it runs."""
