import shutil
from pathlib import Path

import pytest


def names(ran, key):
    return [rule["name"] for rule in ran.json[key]]


def test_a_rule_can_be_dropped_and_confirmed_again(cli, latin):
    assert names(cli("drop", latin, "r2", "--json"), "dropped") == ["r2"]
    assert cli("count", latin, "--json").json["count"] == 6**3
    assert names(cli("confirm", latin, "r2", "--json"), "rules") == ["r1", "r2", "r3"]
    assert cli("count", latin, "--json").json["count"] == 12


def test_an_implied_rule_is_emitted_only_while_it_is_redundant(cli, latin):
    def redundant():
        cli("export", latin, "--emit", "minizinc", "--redundant")
        return Path("out/model.mzn").read_text().count("Redundant:")

    pruned = cli("prune", latin, "--json")
    assert (names(pruned, "rules"), names(pruned, "implied")) == (["r1", "r2"], ["r3"])
    assert redundant() == 1
    assert names(cli("drop", latin, "r1", "--json"), "possible") == ["r3"]
    assert redundant() == 0


def test_a_change_can_go_to_another_file(cli, latin):
    before = latin.read_text()
    cli("drop", latin, "r3", "-o", "other.json")
    assert latin.read_text() == before
    assert names(cli("show", "other.json", "--json"), "rules") == ["r1", "r2"]


@pytest.mark.skipif(not shutil.which("minizinc"), reason="needs MiniZinc")
def test_validate_catches_a_faulty_template_and_keeps_the_files(cli, latin, root):
    assert cli("validate", latin, "--backend", "cpmpy,cnf").status == 0
    assert not Path("out").exists()

    template = (root / "templates/minizinc/model.mzn.j2").read_text()
    Path("mine/minizinc").mkdir(parents=True)
    Path("mine/minizinc/model.mzn.j2").write_text(template + "\nconstraint false;\n")
    ran = cli("validate", latin, "--backend", "minizinc,cnf", "--templates", "mine")
    assert ran.status == 1 and "Disagreement (minizinc" in ran.out
    assert list(Path("out/disagreements").rglob("*.mzn"))


def test_doctor_says_how_to_install_a_missing_solver(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    ran = cli("doctor", "--json")
    found = {solver["backend"]: solver for solver in ran.json["backends"]}
    assert ran.status == 0 and found["cpmpy"]["available"]
    assert not found["xcsp3"]["available"] and "install" in found["xcsp3"]["detail"].lower()
