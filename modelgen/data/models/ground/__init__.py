"""Build a model with loops from ground constraints, such as those of FlatZinc and XCSP3.

Here a ground expression has no loop. A cell is a `Ref` with constant indices.
"""
