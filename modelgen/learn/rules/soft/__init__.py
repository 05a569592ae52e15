"""Soft rules: what the examples do less often than the hard rules allow, and at what weight."""
