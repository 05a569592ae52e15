"""The operators. Each takes the algebra and one feature, and gives the features built on it."""
