"""Run many tasks on local processes or a Dask cluster, so that no crash loses finished work."""

from fasrank.batch.solving import BatchInterrupted, solve_many

__all__ = ["BatchInterrupted", "solve_many"]
