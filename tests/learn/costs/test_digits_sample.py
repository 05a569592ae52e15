import runpy

import pytest


def test_images_of_digits_lead_to_the_solved_grid(root, capsys):
    pytest.importorskip("sklearn")
    assert runpy.run_path(str(root / "samples/digits/solve.py"))["main"]() == 0
    assert "Learned 27 rules" in capsys.readouterr().out
