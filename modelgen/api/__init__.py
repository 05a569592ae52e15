"""The Python API. The command line is a thin shell over it."""
