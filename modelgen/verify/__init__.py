"""Hold solvers against the evaluator, and use them to find the rules that others imply."""
