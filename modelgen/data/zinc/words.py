"""How MiniZinc writes one name, and the names that it keeps for itself."""

from __future__ import annotations

import re

_KEYWORDS = """
    ann annotation any array bool case constraint default diff div else elseif endif enum false
    float function if in include infinity int intersect let list maximize minimize mod not of op
    opt output par predicate record satisfy set solve string subset superset symdiff test then
    true tuple type union var variant_record where xor
"""
_OPERATORS = r"""
    diff div in intersect mod not subset superset symdiff union xor
    + - * / ^ = == != < <= > >= <-> -> <- .. ..< <.. <..< ++ <>
"""
_LIBRARY = """
    NEURON_TYPE NT_LINEAR NT_RELU NT_SOFTPLUS NT_STEP activity_max activity_min activity_size_max
    activity_size_min add_to_output afc_max afc_min afc_size_max afc_size_min annotated_expression
    anti_first_fail array_check_form bounds bounds_propagation cache_result complete
    computed_domain ctx_mix ctx_neg ctx_pos ctx_root debug_mode discard_explanations dom_w_deg
    domain domain_change_constraint domain_propagation empty_annotation explain_greedy
    explain_minimal first_fail impact indomain indomain_interval indomain_max indomain_median
    indomain_middle indomain_min indomain_random indomain_reverse_split indomain_split
    indomain_split_random input_order is_defined_var is_reverse_map largest largest_smallest
    max_regret maybe_partial most_constrained no_cse no_output occurrence outdomain_max
    outdomain_median outdomain_min outdomain_random output output_only output_var
    promise_commutative promise_ctx_antitone promise_ctx_monotone promise_total random
    random_order restart_none show show_cond smallest smallest_largest store_explanations
    value_propagation var_is_introduced
"""
KEYWORDS = frozenset(_KEYWORDS.split())
"""Words that are names only in quotes."""
RESERVED = frozenset((_OPERATORS + _LIBRARY).split())
"""Names that MiniZinc 2.6 or 2.10 refuses even in quotes."""

_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_INTERNAL = re.compile(r"_|mzn_|fzn_|X_INTRODUCED_")


def quoted(name: str) -> str:
    """`name` as an identifier: in quotes, unless it needs none."""
    return name if _PLAIN.fullmatch(name) and name not in KEYWORDS else f"'{name}'"


def legal(text: str) -> str:
    """`text`, changed only where quotes cannot hold it or MiniZinc's own names start so."""
    name = "".join(c if c.isprintable() else " " for c in text)
    name = name.replace("'", "\u2019").replace("\\", "/")
    return f"v{name}" if _INTERNAL.match(name) else name or "blank"


def string(text: str) -> str:
    """A printable text as a string literal."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def constructed(constructor: str, argument: int | str) -> str:
    """The member that an enum's constructor makes of a number or of another member."""
    made = isinstance(argument, int) or argument.endswith(")")
    return f"{quoted(constructor)}({argument if made else quoted(str(argument))})"


def anonymous(enum: str, number: int) -> str:
    """The member of an anonymous enum at this position, from 1."""
    return f"to_enum({quoted(enum)},{number})"
