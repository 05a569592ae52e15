"""MiniZinc files: data, solutions and declarations, and how names are spelt in them."""
