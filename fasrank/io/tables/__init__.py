"""Cohort files: CSV, TSV, Excel and Parquet, read as people save them and written safely."""

from fasrank.io.tables.coding import OutcomeCoding
from fasrank.io.tables.cohort import Cohort, read_cohort
from fasrank.io.tables.scores import read_scores
from fasrank.io.tables.study import Study, read_study
from fasrank.io.tables.table import read_table
from fasrank.io.tables.write import check_table_output, write_table

__all__ = [
    "Cohort",
    "OutcomeCoding",
    "Study",
    "check_table_output",
    "read_cohort",
    "read_scores",
    "read_study",
    "read_table",
    "write_table",
]
