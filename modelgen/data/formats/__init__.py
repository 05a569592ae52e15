"""File formats: bytes to tables and arrays, and back."""
