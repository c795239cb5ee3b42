"""Reading and writing instances, cohort tables and results."""
