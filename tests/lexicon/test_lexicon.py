"""Predicate lookup by inflection, and the reading of irregular forms."""

import json
from collections import Counter

import pytest

from supar_eds.errors import InputError
from supar_eds.lexicon.lookup import Lexicon, ListedPredicate, read_predicates

VERBS = [
    *["tap", "tape", "hop", "hope", "plan", "plant", "die", "dye"],
    *["find", "found", "screen", "scroll", "pair", "repair", "open", "see", "seed"],
    *["bath", "bathe"],
]
LABELS = [f"_{verb}_v_1" for verb in VERBS] + ["_tap_v_into", "_hat_n_1", "_hate_n_1", "_northeast_a_1", "_re-_a_again"]
OCCURRENCE_COUNTS = {
    ("taps", "_tap_v_1"): 50,
    ("hops", "_hop_v_1"): 50,
    ("plans", "_plan_v_1"): 50,
    ("hats", "_hat_n_1"): 50,
    ("dyes", "_dye_v_1"): 50,
    ("scroll", "_scroll_v_1"): 50,
    ("screen", "_scroll_v_1"): 1,
    ("found", "_find_v_1"): 9,
    ("founded", "_found_v_1"): 50,
}


@pytest.fixture(scope="module")
def lexicon():
    """A fitted lexicon after a round trip through JSON. The wrong lemma of each pair is the more frequent one."""
    fitted = Lexicon()
    fitted.learn_entries(
        Counter(OCCURRENCE_COUNTS),
        [ListedPredicate(label, ["dying"] if label == "_die_v_1" else []) for label in LABELS],
    )
    return Lexicon(**json.loads(json.dumps(fitted.serialize_state())))


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("taped", {"w_v_1": "_tape_v_1"}),
        ("tapped", {"w_v_1": "_tap_v_1", "w_v_into": "_tap_v_into"}),
        ("hoping", {"w_v_1": "_hope_v_1"}),
        ("Hopping", {"w_v_1": "_hop_v_1"}),
        ("bathed", {"w_v_1": "_bathe_v_1", "r_v_1": "_bath_v_1"}),
        ("bathing", {"w_v_1": "_bathe_v_1", "r_v_1": "_bath_v_1"}),
        ("planted", {"w_v_1": "_plant_v_1"}),
        ("hate", {"w_n_1": "_hate_n_1"}),
        ("dying", {"w_v_1": "_die_v_1"}),
        ("screen", {"w_v_1": "_screen_v_1"}),
        ("found", {"w_v_1": "_find_v_1", "r_v_1": "_found_v_1"}),
        ("seed", {"w_v_1": "_seed_v_1"}),
        ("repaired", {"w_v_1": "_repair_v_1"}),
        ("reopened", {"s_v_1": "_open_v_1", "p_re-_a_again": "_re-_a_again"}),
    ],
)
def test_candidates_have_the_lemma_of_the_word(lexicon, word, expected):
    assert lexicon.find_candidates([word]) == [expected]


def test_hyphenated_words_match_an_unhyphenated_lemma(lexicon):
    assert lexicon.find_candidates(["north", "-", "east"])[0] == {"m_a_1": "_northeast_a_1"}


def test_state_without_form_counts_ranks_by_frequency_alone():
    lexicon = Lexicon(predicates={"_tap_v_1": 5, "_tape_v_1": 1}, suffixes={"ed": ["_v", "e_v"]})
    assert Lexicon(**lexicon.serialize_state()).find_candidates(["taped"]) == [
        {"w_v_1": "_tap_v_1", "r_v_1": "_tape_v_1"}
    ]


def test_fine_tuning_keeps_the_ranking_of_a_state_without_form_counts():
    lexicon = Lexicon(predicates={"_see_v_1": 50, "_saw_v_1": 1}, irregular={"saw": ["see_v"]})
    lexicon.learn_entries(Counter({("otters", "_otter_n_1"): 1}), [])
    assert lexicon.find_candidates(["saw", "otters"]) == [
        {"w_v_1": "_see_v_1", "r_v_1": "_saw_v_1"},
        {"w_n_1": "_otter_n_1"},
    ]


@pytest.fixture
def semi_path(tmp_path):
    path = tmp_path / "erg.smi"
    path.write_text("variables:\n  e.\n\nroles:\n  ARG0 : e.\n\npredicates:\n  _go_v_1 : ARG0 e.\n")
    return path


def test_irregular_forms_are_read_from_the_semi_directory(semi_path):
    assert read_predicates(str(semi_path)) == [("_go_v_1", ())]
    rows = ['"', "went V_PST_OLR go", "", "Gone v_psp_olr go", "nevermatchform V_V-RE_DLR go", '"']
    semi_path.with_name("irregs.tab").write_text("\r\n".join(rows), encoding="utf-8-sig")
    assert read_predicates(str(semi_path)) == [("_go_v_1", ["went", "gone"])]


@pytest.mark.parametrize(("content", "cause"), [(b'"\nwent go\n', "irregs.tab:2: expected 3"), (b"\xff", "not UTF-8")])
def test_invalid_irregular_forms_raise_input_error(semi_path, content, cause):
    semi_path.with_name("irregs.tab").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_predicates(str(semi_path))
