"""Rules from rows with no shape: the hidden grid if there is one, and ground rules."""
