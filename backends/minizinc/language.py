"""What MiniZinc has built in, and how tightly its operators bind."""

from modelgen.backend.listing import Native

LARGEST = 2_147_483_646
"""Gecode's largest integer, also for intermediate results."""
MOST_AXES = 6
"""Data is written with `array1d` to `array6d`."""

IFF, AND, COMPARE, SUM, PRODUCT, NOT = 0, 3, 4, 5, 6, 7
INFIX = {
    "implies": ("->", 1), "or": ("\\/", 2), "and": ("/\\", AND),
    "eq": ("=", COMPARE), "ne": ("!=", COMPARE), "lt": ("<", COMPARE), "le": ("<=", COMPARE),
    "gt": (">", COMPARE), "ge": (">=", COMPARE),
    "mul": ("*", PRODUCT), "div": ("div", PRODUCT), "mod": ("mod", PRODUCT),
}  # fmt: skip

NATIVE = {
    "sum": Native("sum", shortest=0),
    "min": Native("min"),
    "max": Native("max"),
    "any": Native("exists", shortest=0),
    "all": Native("forall", shortest=0),
    "all_different": Native("all_different"),
    "all_equal": Native("all_equal"),
    "lex_less": Native("lex_less"),
    "lex_lesseq": Native("lex_lesseq"),
    "distinct": Native("nvalue", nests=False),
    "circuit": Native("circuit", shortest=2, nests=False),
    "no_overlap": Native("disjunctive", nests=False),
    "table": Native("table", nests=False),
}

DEFINED = {
    "all_different": "pairwise_different",
    "all_equal": "pairwise_equal",
    "lex_less": "sorts_before",
    "lex_lesseq": "sorts_no_later",
    "distinct": "distinct_values",
    "circuit": "single_cycle",
    "no_overlap": "tasks_apart",
    "table": "is_row_of",
}
"""The functions of helpers.mzn.j2, for where the native one does not apply."""
