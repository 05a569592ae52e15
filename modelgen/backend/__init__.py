"""What every back end shares: the protocol, the registry, templates and child processes."""
