"""The language in which users state rules: Python's expressions, and plain sentences."""
