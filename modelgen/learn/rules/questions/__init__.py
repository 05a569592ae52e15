"""Settle what the examples leave in doubt, by asking whether some assignments are valid."""
