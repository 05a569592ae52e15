"""Build a model with loops from ground constraints, such as FlatZinc's and CPMpy's.

Here a ground expression has no loop. A cell is a `Ref` with constant indices.
"""
