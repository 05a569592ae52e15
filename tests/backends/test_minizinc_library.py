"""The library that MiniZinc models are compiled against suits each version of MiniZinc."""

import json

from modelgen import Model
from modelgen.data.models.flatzinc import library

MODEL = """include "globals.mzn";
array[0..2] of var 0..2: x; var bool: b;
constraint regular(x, 2, 0..2, array2d(1..2, 0..2, [1, 2, 1, 2, 0, 2]), 1, {2}) /\\ circuit(x);
constraint b <-> table([x[0], x[1]], [|1, 2|0, 0|]);
solve satisfy;
"""


def test_globals_reach_flatzinc_whole(minizinc, tmp_path):
    solver = {"id": "own", "name": "own", "version": "1", "mznlib": "./", "executable": "m.mzn"}
    files = {f"{name}.mzn": text for name, text in library.files().items()}
    files |= {"own.msc": json.dumps(solver), "m.mzn": MODEL}
    flags = ["-c", "--solver", "./own.msc", "-O-", "--output-fzn-to-stdout", "m.mzn"]
    (flat,) = minizinc((files, flags))
    assert all(
        f"modelgen_{name}(" in flat.out for name in ("regular_set", "circuit", "table_int_reif")
    )
    (tmp_path / "m.fzn").write_text(flat.out)
    assert Model.load(tmp_path / "m.fzn").count().count == 2
