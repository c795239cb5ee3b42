"""Check a certificate against an instance in exact arithmetic. Nothing here comes from the solver.

`check` reads the claims and follows the steps. `tally` adds up the bound from the instance's `weights`, and `branching`
checks the bound that each part states. `fields` trusts nothing that it reads.
"""
