"""The paper's main method: from a table of subjects to their order of risk."""
