"""The global constraints. Each module holds all that modelgen knows of one, in any language."""

from modelgen.ir.globals.all_different import ALL_DIFFERENT
from modelgen.ir.globals.all_different_except import ALL_DIFFERENT_EXCEPT
from modelgen.ir.globals.all_equal import ALL_EQUAL
from modelgen.ir.globals.bin_packing import BIN_PACKING
from modelgen.ir.globals.circuit import CIRCUIT
from modelgen.ir.globals.connected import CONNECTED
from modelgen.ir.globals.connected_grid import CONNECTED_GRID
from modelgen.ir.globals.cumulative import CUMULATIVE
from modelgen.ir.globals.definition import Global
from modelgen.ir.globals.diffn import DIFFN
from modelgen.ir.globals.element import ELEMENT
from modelgen.ir.globals.inverse import INVERSE
from modelgen.ir.globals.lex import LEX_LESS, LEX_LESSEQ
from modelgen.ir.globals.no_overlap import NO_OVERLAP
from modelgen.ir.globals.regular import REGULAR
from modelgen.ir.globals.subcircuit import SUBCIRCUIT

__all__ = ["GLOBALS", "Global"]

GLOBALS: dict[str, Global] = {
    each.name: each
    for each in (
        ALL_DIFFERENT,
        ALL_DIFFERENT_EXCEPT,
        ALL_EQUAL,
        BIN_PACKING,
        CIRCUIT,
        CONNECTED,
        CONNECTED_GRID,
        CUMULATIVE,
        DIFFN,
        ELEMENT,
        INVERSE,
        LEX_LESS,
        LEX_LESSEQ,
        NO_OVERLAP,
        REGULAR,
        SUBCIRCUIT,
    )
}
