import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kan2hls.emit.names import identifiers, top_name
from kan2hls.emit.rendering import c_string, comment


@pytest.mark.parametrize(
    ("name", "top"),
    [
        ("dry-bean-kan", "dry_bean_kan"),
        ("module", "module_top"),
        ("main", "main_top"),
        ("2 Crème/../brûlée", "model_2_creme_brulee_top"),
        ("酒", "model_top"),
    ],
)
def test_a_top_is_never_a_keyword(name, top):
    assert top_name(name) == top


@given(st.lists(st.text() | st.sampled_from(["a", "A", "a_1", "a 2", "1"])))
def test_identifiers_are_valid_and_distinct(names):
    made = identifiers("in", names)
    assert len(set(made)) == len(names)
    assert all(re.fullmatch("in(_[a-z0-9]+)+", identifier) for identifier in made)


@given(st.text(alphabet="*/\\?\n\r{}` a\u202e"))
def test_a_comment_cannot_end_early_or_run_on(text):
    assert not re.search(r"\*/|/\*|\?\?|[\\\n\r{}`\u202e]", comment(text))


def test_a_comment_is_no_directive():
    assert comment("synthesis translate_off") == '"synthesis translate off"'
    assert comment(comment("Verilator lint_off")) == '"Verilator lint_off"'
    assert comment("größe [mm]") == "größe [mm]"


def test_a_string_literal_escapes_bytes():
    assert c_string('é1 "??/" \\') == r'"\303\2511 \042\077\077/\042 \134"'
