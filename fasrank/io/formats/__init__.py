"""One module for each family of instance files.

A reader takes a file's bytes or its `Delimited` text, and returns a Tournament or raises ValueError. A writer takes a
Tournament and returns bytes.
"""
