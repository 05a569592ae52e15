import pytest

from modelgen.english import counted, plural, singular


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("nurse", "nurses"),
        ("day", "days"),
        ("city", "cities"),
        ("class", "classes"),
        ("bus", "buses"),
        ("status", "statuses"),
        ("person", "people"),
        ("shelf", "shelves"),
        ("axis", "axes"),
        ("series", "series"),
        ("time slot", "time slots"),
        ("time slice", "time slices"),
        ("Bonus", "Bonuses"),
        ("quota", "quotas"),
    ],
)
def test_both_forms_come_from_either(one, many):
    assert (plural(one), plural(many)) == (many, many)
    assert (singular(one), singular(many)) == (one, one)


@pytest.mark.parametrize("name", ["", "s", "xs", "GPS"])
def test_letters_and_abbreviations_are_no_plurals(name):
    assert singular(name) == name


def test_counts():
    assert [counted(n, "rule") for n in (1, 2000, "n")] == ["1 rule", "2,000 rules", "n rules"]
    assert counted(2, "x1") == "2 choices of x1"
