"""The time and memory of every command, and the targets for them."""
