"""What MiniZinc has built in, and the words that it keeps for itself."""

from modelgen.backend.listing import Native

LARGEST = 2_147_483_646
"""Gecode's largest integer, also for intermediate results."""
MOST_AXES = 6
"""Data is written with `array1d` to `array6d`."""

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

_KEYWORDS = """
    ann annotation any array bool case constraint default diff div else elseif endif enum false
    float function if in include infinity int intersect let list maximize minimize mod not of op
    opt output par predicate record satisfy set solve string subset superset symdiff test then
    true tuple type union var variant_record where xor show show_cond
"""
_LIBRARY = """
    NEURON_TYPE activity_max activity_min activity_size_max activity_size_min add_to_output afc_max
    afc_min afc_size_max afc_size_min annotated_expression anti_first_fail array_check_form bounds
    bounds_propagation cache_result complete ctx_mix ctx_neg ctx_pos ctx_root debug_mode dom_w_deg
    domain domain_change_constraint domain_propagation empty_annotation first_fail impact indomain
    indomain_interval indomain_max indomain_median indomain_middle indomain_min indomain_random
    indomain_reverse_split indomain_split indomain_split_random input_order is_defined_var
    is_reverse_map largest max_regret maybe_partial most_constrained no_cse no_output occurrence
    outdomain_max outdomain_median outdomain_min outdomain_random output_only output_var
    promise_commutative promise_ctx_antitone promise_ctx_monotone promise_total random restart_none
    smallest value_propagation var_is_introduced
"""
RESERVED = frozenset((_KEYWORDS + _LIBRARY).split())
