"""Models that release 0.1.0 saved, with the answers that it gave."""

import json

import pytest

from modelgen import Model


@pytest.fixture(params=[False, True], ids=["as saved", "saved again"])
def released(request, root, tmp_path):
    def load(name):
        model = Model.load(root / f"tests/ir/files/release-0.1.0/{name}.json")
        if request.param:
            model.save(tmp_path)
            assert json.loads((tmp_path / "model.json").read_text())["format"] == 2
            return Model.load(tmp_path)
        return model

    return load


def test_rules(released, root):
    model = released("rules")
    assert all(model.check(root / "tests/fortnights/past").valid)
    ((violation,),) = model.check(root / "tests/fortnights/draft.csv").violations
    assert violation.sentence == "No nurse has N followed by E."
    assert violation.where == "Nurse 4, 2026-12-14 and 2026-12-15"
    assert model.solve(root / "tests/fortnights/half-filled.csv").ok
    assert all(rule.evidence.support == 24 for rule in model.rules)


def test_rules_with_data(released, root):
    model = released("data")
    assert model.count().count == 1929
    (result,) = model.at(root / "samples/knapsack/16-items.json").solve().as_json()["results"]
    assert (result["status"], result["objective"]) == ("optimal", [252])


def test_flat_rows(released, root):
    model = released("flat")
    assert model.count().count == 4200
    assert all(model.check(root / "samples/open-day/programmes.csv").valid)


def test_costs(released, root):
    model = released("costs")
    assert model.count().count == 1080
    assert model.solve().as_json()["results"][0]["cost"] == [2.755]
    assert "gears: hub (90%)" in str(model.suggest(root / "samples/bikes/choices.csv"))


@pytest.mark.parametrize("name", ["rules", "data", "flat"])
@pytest.mark.parametrize("command", ["drop", "confirm"])
def test_witnesses_are_left_behind_and_other_evidence_is_kept(cli, root, tmp_path, name, command):
    source = root / f"tests/ir/files/release-0.1.0/{name}.json"
    before = [rule["evidence"] for rule in json.loads(source.read_text())["rules"]]
    assert all(evidence.pop("witness") and evidence.pop("instance") for evidence in before)
    assert cli(command, source, "r1", "-o", "new.json").status == 0
    after = json.loads((tmp_path / "new.json").read_text())["rules"]
    assert [rule["evidence"] for rule in after] == before
