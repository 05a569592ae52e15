"""The four ways in which a table can hold examples."""
