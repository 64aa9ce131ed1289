"""The constrained decoder, the `auto` default, and the roles that `maxtree` adds."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from parser_examples import SAMPLE_DIRECTORY

import supar_eds
from supar_eds import Graph, Node
from supar_eds.biaffine.settings import BiaffineSettings
from supar_eds.semantics.signatures import get_signature

TEXTS = [
    "Good morning.",
    "Preheat the oven.",
    "She undid the knot.",
    "The",
    "the the the",
    "Ada Moss 04/11/2019 09:15 AM",
    "thx, c u l8r lol",
    "We packed figs, nuts, pears, plums, dates, limes, kiwis, beans and rice.",
    "me you them",
    "re-wording the counterparty's pre-approved non-answer",
    "?!",
    "",
]


class NoisyBackend:
    """Adds seeded noise to the scores of a real network, so that nearly every greedy graph is ill-formed."""

    def __init__(self, backend, scale):
        self.backend = backend
        self.scale = scale
        self.worker_count = 1
        self.batch_size = backend.batch_size
        self.rng = np.random.default_rng(1)

    def __call__(self, method_name, *inputs):
        outputs = self.backend(method_name, *inputs)
        first_noisy_index = {"encode": len(outputs), "score_graph": 1, "score_edges": 1}.get(method_name, 0)
        noisy = [output + self.rng.normal(0, self.scale, output.shape) for output in outputs[first_noisy_index:]]
        return outputs[:first_noisy_index] + noisy


@pytest.fixture
def set_decoder(en_fast, monkeypatch):
    args = en_fast.args
    return lambda decoder: monkeypatch.setattr(en_fast, "args", args.apply_changes({"decoder": decoder}))


def list_violations(graphs):
    return [(graph.text, violation) for graph in graphs for violation in supar_eds.validate(graph)]


def has_crossing_anchors(graph):
    spans = {node.span for node in graph.nodes if node.span}
    return any(first[0] < second[0] < first[1] < second[1] for first in spans for second in spans)


def test_parse_writes_well_formed_graphs_by_default(cli, tmp_path):
    (tmp_path / "input.txt").write_text("\n".join(TEXTS))
    for flags, expected_status in (([], 0), (["--decoder", "greedy"], 1)):
        assert cli("parse", "--lines", "-i", tmp_path / "input.txt", "-o", tmp_path / "out.conllu", *flags).status == 0
        assert cli("validate", tmp_path / "out.conllu").status == expected_status


@pytest.mark.parametrize("scale", [1, 3, 6])
def test_any_scores_decode_to_well_formed_graphs_with_probabilities(en_fast, monkeypatch, scale):
    monkeypatch.setattr(en_fast, "backend", NoisyBackend(en_fast.backend, scale))
    graphs = en_fast.parse(TEXTS * 4, prob=True)
    assert list_violations(graphs) == []
    for graph in graphs:
        assert bool(graph.nodes) == bool(graph.text)
        assert not has_crossing_anchors(graph)
        assert [node.id for node in graph.nodes] == list(range(1, len(graph.nodes) + 1))
        assert all(0 <= item.probability <= 1 for item in graph.nodes + graph.edges)


def test_well_formed_greedy_graphs_with_nested_anchors_are_unchanged(en_fast, set_decoder):
    texts = TEXTS + [graph.text for graph in supar_eds.read(SAMPLE_DIRECTORY / "test.conllu")]
    constrained = en_fast.parse(texts, prob=True)
    set_decoder("greedy")
    for greedy, graph in zip(en_fast.parse(texts, prob=True), constrained, strict=True):
        assert (greedy == graph) == (not supar_eds.validate(greedy) and not has_crossing_anchors(greedy))


def test_prob_does_not_change_the_graphs(en_fast):
    def list_items(graph):
        return [item._replace(probability=None) for item in graph.nodes + graph.edges]

    assert list(map(list_items, en_fast.parse(TEXTS, prob=True))) == list(map(list_items, en_fast.parse(TEXTS)))


def test_given_nodes_are_decoded_greedily_by_default_and_never_edited(en_fast, set_decoder):
    graphs = en_fast.parse(TEXTS)
    graphs.append(Graph("unbound", "the", (Node(7, "_the_q", ((0, 3),)),)))
    default = en_fast.predict(graphs)
    set_decoder("greedy")
    assert en_fast.predict(graphs) == default
    set_decoder("constrained")
    constrained = en_fast.predict(graphs)
    assert [graph.nodes for graph in constrained] == [graph.nodes for graph in graphs]
    assert not any(violation.rule == "role" for _, violation in list_violations(constrained))


def test_maxtree_adds_only_roles_that_the_semi_allows(en_fast, set_decoder):
    set_decoder("greedy")
    greedy_graphs = en_fast.parse(TEXTS)
    set_decoder("maxtree")
    added_count = 0
    for greedy, graph in zip(greedy_graphs, en_fast.parse(TEXTS), strict=True):
        assert set(greedy.edges) <= set(graph.edges)
        labels = {node.id: node.label for node in graph.nodes}
        for added in set(graph.edges) - set(greedy.edges):
            added_count += 1
            roles = {edge.label for edge in graph.edges if edge.source == added.source}
            assert get_signature(labels[added.source]).allows_roles(roles)
    assert added_count


@pytest.mark.slow
def test_auto_decoder_is_greedy_for_a_small_corpus(text_model):
    texts = TEXTS + [graph.text for graph in supar_eds.read(SAMPLE_DIRECTORY / "test.conllu")]
    assert supar_eds.load(text_model).parse(texts) == supar_eds.load(text_model, decoder="greedy").parse(texts)
    assert list_violations(supar_eds.load(text_model, decoder="constrained").parse(texts)) == []


def test_a_model_with_other_role_names_is_not_constrained(tmp_path):
    path = shutil.copytree(SAMPLE_DIRECTORY.parent.parent / "supar_eds" / "models" / "en-fast", tmp_path / "model")
    content = json.loads((path / "model.json").read_text())
    labels = content["transform"]["labels"]
    labels[labels.index("ARG2")] = "R-INDEX"
    (path / "model.json").write_text(json.dumps(content))
    parser = supar_eds.load(path)
    graphs = {}
    for decoder in ("auto", "greedy", "constrained", "maxtree"):
        parser.args = replace(parser.args, decoder=decoder)
        graphs[decoder] = parser.parse(TEXTS)
    assert graphs["auto"] == graphs["greedy"] != graphs["maxtree"] == graphs["constrained"]


def test_a_saved_greedy_becomes_auto_except_in_a_checkpoint():
    saved = BiaffineSettings(decoder="greedy")
    assert saved.apply_changes({}, owner="model").decoder == "auto"
    assert saved.apply_changes({"decoder": "greedy"}, owner="model").decoder == "greedy"
    assert saved.apply_changes({}, ["decoder"], "checkpoint").decoder == "greedy"
    assert BiaffineSettings(decoder="maxtree").apply_changes({}, owner="model").decoder == "maxtree"
