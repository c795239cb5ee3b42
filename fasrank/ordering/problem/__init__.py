"""The problem as the user gives it, and the components in whole numbers that backends solve."""
