"""The parts of a report. Each function yields the elements of one section."""
