"""The built-in back ends, each a capability list, a printer and a runner."""
