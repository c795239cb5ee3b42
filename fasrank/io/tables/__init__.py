"""Cohort files: CSV, TSV, Excel and Parquet, read as people save them and written safely."""

from fasrank.io.tables.scores import read_scores
from fasrank.io.tables.study import Cohort, Study, read_study, read_table
from fasrank.io.tables.write import check_table_output, write_table

__all__ = ["Cohort", "Study", "check_table_output", "read_scores", "read_study", "read_table", "write_table"]
