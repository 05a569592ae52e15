"""Features: typed expressions with free indices, and the operators that compose them."""
