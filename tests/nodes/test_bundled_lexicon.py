"""The lemmas and noun lists of the bundled models."""

import pytest
from huggingface_hub import try_to_load_from_cache

import supar_eds
from supar_eds.storage.model_directory import ModelDirectory

NOUNS = ["maps", "boots", "nails", "pears", "kites", "bowls", "combs", "rugs", "bells", "brushes", "clocks", "pipes"]


@pytest.fixture(scope="module", params=["en-fast", "en-accurate"])
def parser(request):
    hub = ModelDirectory.open_model(request.param).metadata.get("hub")
    if hub and not try_to_load_from_cache(hub["repository"], "model.safetensors", revision=hub["revision"]):
        pytest.skip(f"{hub['repository']} is not in the Hugging Face cache")
    return supar_eds.load(request.param)


@pytest.mark.parametrize(
    ("text", "predicate"),
    [
        ("Hate speech is banned here.", "_hate_n_"),
        ("They planted two elms.", "_plant_v_"),
        ("She taped the box.", "_tape_v_"),
        ("She tapped the box.", "_tap_v_"),
        ("It could rain tomorrow.", "_could_v_modal"),
    ],
)
def test_a_word_keeps_its_lemma(parser, text, predicate):
    assert any(node.label.startswith(predicate) for node in parser.parse(text).nodes)


def test_en_fast_prefers_could_to_the_past_of_can(en_fast):
    assert any(node.label.startswith("_could_v_modal") for node in en_fast.parse("They could swim.").nodes)


@pytest.mark.parametrize("subject", ["We", "Noor"])
@pytest.mark.parametrize("item_count", [3, 6, 9, 12])
def test_a_noun_list_is_a_chain_of_conjunctions(parser, item_count, subject):
    *items, last_item = NOUNS[:item_count]
    graph = parser.parse(f"{subject} packed {', '.join(items)} and {last_item}.")
    nodes = {node.id: node for node in graph.nodes}
    arguments = {(edge.source, edge.label): nodes[edge.target] for edge in graph.edges}
    node = arguments[graph.tops[0], "ARG2"]
    conjuncts = []
    while node.label in ("implicit_conj", "_and_c"):
        conjuncts.append(arguments[node.id, "ARG1"])
        node = arguments[node.id, "ARG2"]
    assert [graph.text[slice(*conjunct.span)] for conjunct in (*conjuncts, node)] == NOUNS[:item_count]
