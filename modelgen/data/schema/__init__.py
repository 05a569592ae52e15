"""The schema of some files: their sets, the attributes of the members, and the types of values."""
