"""Using a model: completing partial examples, suggesting values and explaining clashes."""
