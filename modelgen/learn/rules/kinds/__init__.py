"""The kinds of rule. Each module has `propose(grammar)`, and is found by being here."""
