"""Lay solutions out for each kind of file."""
