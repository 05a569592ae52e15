"""The stated limits. Input past one is refused before memory is spent on it."""

from modelgen.errors import LimitError

CELLS = 2_000_000
"""Variables in one instance."""
DOMAIN = 10_000_000
"""Values of one variable."""
EXAMPLES = 20_000_000
"""Examples in one input, and lines in one text file."""
GROUND = 30_000_000
"""Terms in one rule, once its loops are unrolled."""
MENTIONS = 10_000_000
"""Uses of variables in a file that unrolls its loops. This and the next three mean about 100 MB."""
LITERALS = 250_000
"""Literals for the values in a DIMACS file, which are known at once. Each takes some 16 clauses."""
CLAUSES = 4_000_000
"""Clauses in a DIMACS file."""
NUMBERS = 30_000_000
"""Numbers in the functions of a .wcsp or .cfn file."""
NESTING = 60
"""Depth of an expression, or of the lists in a data file."""
RULE_TEXT = 2_000
"""Characters in one rule that the user writes."""
RULES_TEXT = 1_000_000
"""Characters in a file of such rules."""
WEIGHT = 999_999_999
"""The weight of a soft rule, so that its sums stay far below `MAGNITUDE`."""
RANK = 12
"""Axes of one variable array."""
TABLE = 500_000_000
"""Values in one text file or array."""
SHEET = 50_000_000
"""Cells in one sheet of a workbook, from A1 to the last that is used."""
UNPACKED = 1024**3
"""Bytes in one input file, after decompression."""
MAGNITUDE = 2**62
"""Any value that an expression can take, so that 64-bit arithmetic never wraps."""


def require(amount: int, limit: int, what: str, advice: str = "use a smaller input") -> None:
    """Refuse `amount` if it is past `limit`; `what` names the place and the unit."""
    if amount > limit:
        raise LimitError(f"{what}: {amount:,} is past the limit of {limit:,}; {advice}")


def require_usable(amount: int, limit: int, what: str) -> None:
    """Decline a solver's file that would be too large to be of use."""
    require(amount, limit, what, "minizinc and cpmpy keep such a model small")
