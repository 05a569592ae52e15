import re

from hypothesis import given
from hypothesis import strategies as st

from modelgen.backend.names import comment, file_stems, identifiers


def test_names_that_are_fine_keep_their_spelling():
    found = identifiers(["a b", "a_b", "var", "1st", "é", "items.weight"], {"var"})
    assert list(found.values()) == ["a_b_", "a_b", "var_", "v1st", "e", "items_weight"]


@given(st.lists(st.text(max_size=4), unique=True))
def test_any_text_gives_different_identifiers(names):
    found = list(identifiers(names, {"v"}).values())
    assert len({"v", *found}) == len(names) + 1
    assert all(re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) for name in found)


def test_a_comment_stays_a_comment():
    assert comment("a\nb\r\x00\u2028 --> c") == "a b - -> c"


def test_instances_get_their_own_files_inside_the_folder():
    stems = file_stems(["../a", "A", "Model", ""])
    assert stems == ["a", "A_2", "Model_2", "instance"]
