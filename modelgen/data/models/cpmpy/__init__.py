"""Read CPMpy: live `objects`, and the `script` that modelgen writes, which is never run."""
