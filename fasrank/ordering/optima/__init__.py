"""What the data decide: every optimal order, and the ranks that each item can have in one."""
