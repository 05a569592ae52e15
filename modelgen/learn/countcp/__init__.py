"""The published COUNT-CP grammar, as a baseline."""
