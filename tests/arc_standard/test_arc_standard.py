"""`arc_standard`: the transition system, training, and the columns that `predict` preserves."""

import json
import os
import random
import re
import subprocess
from functools import cache

import numpy as np
import pytest
import torch
from parser_examples import COMMAND, SAMPLE_DIRECTORY, assert_cli_error, interrupt_training
from scipy.special import softmax
from tiny_stanza import train_stanza

import supar_eds
from supar_eds.arc_standard import decoding, predictor
from supar_eds.arc_standard.dynamic_oracle import find_optimal_transitions
from supar_eds.arc_standard.parser import ArcStandardParser
from supar_eds.arc_standard.system import LEFT_ARC, NONE, RIGHT_ARC, SHIFT, ArcStandardConfigurations, Oracle
from supar_eds.arc_standard.trees import has_cycle, projectivize_tree
from supar_eds.cmds.main import main
from supar_eds.formats import basic_tree
from supar_eds.inference import beam_pruning
from supar_eds.inference.greedy_decoding import run_transitions, select_best_allowed

pytestmark = pytest.mark.slow

ANNOTATED_CONLLU = """\
# newdoc id = shore
# sent_id = a
# text = Noor's otter painted, Tavi too
# note = kept as it is
1-2	Noor's	_	_	_	_	_	_	_	_
1	Noor	Noor	PROPN	P	Number=Sing	_	_	3:nmod:poss	_
2	's	's	PART	P	_	_	_	1:case	_
3	otter	otter	NOUN	N	_	_	_	4:nsubj	Gloss=swimmer
4	painted	paint	VERB	V	Tense=Past	_	_	0:root	SpaceAfter=No
5	,	,	PUNCT	P	_	_	_	6.1:punct	_
6	Tavi	Tavi	PROPN	P	_	_	_	6.1:nsubj	_
6.1	painted	paint	VERB	V	_	_	_	4:conj	CopyOf=4
7	too	too	ADV	A	_	_	_	6.1:advmod	_

"""


def build_train_arguments(path, synthetic_corpora, *flags, train=None):
    files = ["-p", path, "--train", train or synthetic_corpora["ud", "train"], "--dev", synthetic_corpora["ud", "dev"]]
    return [
        str(argument)
        for argument in ["arc_standard", "train", *files, "-t", 1, "--epochs", 3, "--n-hidden", 40, *flags]
    ]


@pytest.fixture(scope="session")
def model(tmp_path_factory, synthetic_corpora):
    path = tmp_path_factory.mktemp("arc") / "model"
    assert main(build_train_arguments(path, synthetic_corpora, "--n-layers", 2)) == 0
    return path


def generate_random_heads(rng):
    word_count = rng.randint(1, 12)
    order = rng.sample(range(1, word_count + 1), word_count)
    heads = [0] * (word_count + 1)
    for index, word in enumerate(order[1:], 1):
        heads[word] = rng.choice([*order[:index] * 5, 0])
    return heads


def has_crossing_arcs(heads):
    arcs = [sorted(arc) for arc in list(enumerate(heads))[1:]]
    return any(start < other_start < end < other_end for start, end in arcs for other_start, other_end in arcs)


def assert_tree(heads):
    assert heads[1:].count(0) == 1 and not has_cycle(heads)


def test_projectivize_returns_a_projective_tree_that_the_oracle_rebuilds():
    rng = random.Random(0)
    trees = [generate_random_heads(rng) for _ in range(300)]
    lifted = list(map(projectivize_tree, trees))
    assert 50 < sum(map(has_crossing_arcs, trees)) < 300
    for gold, heads in zip(trees, lifted, strict=True):
        assert_tree(heads)
        assert not has_crossing_arcs(heads)
        assert heads == gold or has_crossing_arcs(gold) or gold.count(0) > 2
    state = ArcStandardConfigurations([len(heads) - 1 for heads in lifted])
    heads = np.concatenate(
        [[0], *([0, *np.add(tree_heads[1:], root)] for tree_heads, root in zip(lifted, state.roots, strict=True))]
    )
    labels = np.arange(len(heads)) * (heads > 0)
    run_transitions(state, Oracle(state, heads, labels))
    assert (state.heads.tolist(), state.labels.tolist()) == (heads.tolist(), labels.tolist())


def test_any_legal_transitions_build_a_tree_with_one_root():
    rng = np.random.default_rng(0)
    state = ArcStandardConfigurations(rng.integers(1, 15, 300).tolist())
    run_transitions(
        state, lambda rows, legal: (select_best_allowed(rng.random(legal.shape), legal), np.ones_like(rows))
    )
    for root, end in zip(state.roots, state.ends, strict=True):
        assert_tree([0, *(state.heads[root + 1 : end] - root).tolist()])


def test_dynamic_oracle_matches_exhaustive_search():
    def list_successors(heads, stack, front):
        """Return the transition, gold arc count, stack and buffer front of each legal transition."""
        successors = [(SHIFT, 0, (*stack, front), front + 1)] if front < len(heads) else []
        if len(stack) > 1:
            successors.append((LEFT_ARC, heads[stack[-2]] == stack[-1], (*stack[:-2], stack[-1]), front))
            successors.append((RIGHT_ARC, heads[stack[-1]] == stack[-2], stack[:-1], front))
        elif stack and not successors:
            successors.append((RIGHT_ARC, heads[stack[0]] == 0, (), front))
        return successors

    @cache
    def count_arcs(heads, stack, front):
        return {
            transition: count + max(count_arcs(heads, *successor).values(), default=0)
            for transition, count, *successor in list_successors(heads, stack, front)
        }

    rng = random.Random(0)
    for _ in range(150):
        heads = tuple(projectivize_tree(generate_random_heads(rng)))
        stack = ()
        front = 1
        while counts := count_arcs(heads, stack, front):
            expected = {transition for transition, count in counts.items() if count == max(counts.values())}
            assert set(find_optimal_transitions(heads, list(stack), front)) == expected
            successors = list_successors(heads, stack, front)
            *_, stack, front = rng.choice([successors[0], *successors])


def test_unpruned_beam_finds_the_most_probable_derivation(monkeypatch):
    monkeypatch.setattr(beam_pruning, "_MIN_PROBABILITY_RATIO", 1e-30)
    lengths = [4, 1, 3, 4, 2, 4]
    weights = np.random.default_rng(0).normal(size=(18, sum(lengths) + len(lengths) + 1, 3)) / 5
    weights[:, NONE] = 0

    def score_actions(positions, labels, legal):
        return np.where(legal, weights[np.arange(18), positions].sum(1), -np.inf)

    def search_exhaustively(state, rows):
        """Return the best derivation's probability, its heads, and the probabilities of its arcs by dependent."""
        root = state.roots[rows[0]]
        if rows[0] not in state.get_unfinished_rows():
            return 1.0, (state.heads[root + 1 : state.ends[rows[0]]] - root).tolist(), {}
        positions, labels = state.extract_features(rows)
        (p_action,) = softmax(score_actions(positions, labels, state.get_legal_transitions(rows)), 1)
        results = []
        for transition in np.flatnonzero(p_action):
            successor = ArcStandardConfigurations(lengths)
            for name, array in vars(state).items():
                getattr(successor, name)[:] = array
            successor.apply_transitions(rows, np.array([transition]), np.array([1]))
            probability, heads, arcs = search_exhaustively(successor, rows)
            if transition != SHIFT:
                arcs[positions[0, int(transition == LEFT_ARC)]] = p_action[transition]
            results.append((probability * p_action[transition], heads, arcs))
        return max(results, key=lambda result: result[0])

    expected = [search_exhaustively(ArcStandardConfigurations(lengths), np.array([row])) for row in range(len(lengths))]
    actual = decoding.decode_with_beam(lengths, score_actions, True, 64)
    assert actual.heads.tolist() == [head for _, heads, _ in expected for head in heads]
    assert actual.probabilities == pytest.approx([arcs[word] for *_, arcs in expected for word in sorted(arcs)])
    greedy = decoding.decode_greedily(lengths, score_actions, True)
    assert greedy.heads.tolist() != actual.heads.tolist()
    np.testing.assert_allclose(decoding.decode_with_beam(lengths, score_actions, True, 1), greedy)


def test_dynamic_oracle_and_beam_search_reach_minimum_las(cli, tmp_path, synthetic_corpora, skip_export):
    assert cli(*build_train_arguments(tmp_path / "model", synthetic_corpora, "--dynamic-oracle")).status == 0
    arguments = ["-p", tmp_path / "model", "--data", synthetic_corpora["ud", "dev"], "--beam-size", 4, "--json"]
    assert json.loads(cli("arc_standard", "evaluate", *arguments).out)["las"]["f"] > 0.95


@pytest.mark.parametrize("task_characters", [100_000, 200])
def test_file_prediction_equals_graph_prediction(cli, tmp_path, model, synthetic_corpora, monkeypatch, task_characters):
    dev = synthetic_corpora["ud", "dev"].read_text()
    oversized = f"# text = {'a' * 10_001}\n1\t{'a' * 10_001}\t_\tNOUN\tN\t_\t_\t_\t_\t_\n\n"
    (tmp_path / "in.conllu").write_text(dev + ANNOTATED_CONLLU + dev * 2)
    parser = supar_eds.load(model, threads=1)
    graphs = parser.predict(supar_eds.read(tmp_path / "in.conllu"))
    expected = "".join(supar_eds.dumps(graph, "conllu") for graph in graphs)
    monkeypatch.setattr(predictor, "_TASK_CHARACTERS", task_characters)
    monkeypatch.setattr(predictor, "_MAX_TABLE_SIZE", 800)
    parser.predict(tmp_path / "in.conllu", tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text() == expected
    (tmp_path / "in.conllu").write_text(dev + ANNOTATED_CONLLU + oversized + dev * 2)
    result = cli("arc_standard", "predict", "-p", model, "--data", tmp_path / "in.conllu", "-t", 2)
    assert (result.status, result.out) == (1, expected)
    assert "10,001 characters" in result.err and "1 skipped as too long" in result.err


def test_command_and_predict_build_graphs_only_for_probabilities(cli, tmp_path, model, synthetic_corpora, monkeypatch):
    graph_ids = []
    set_tree = predictor._set_tree
    monkeypatch.setattr(predictor, "_set_tree", lambda graph, arcs: graph_ids.append(graph.id) or set_tree(graph, arcs))
    dev = synthetic_corpora["ud", "dev"]
    supar_eds.load(model, threads=1).predict(dev, tmp_path / "out.conllu")
    arguments = ["arc_standard", "predict", "-p", model, "--data", dev, "-t", 1]
    assert cli(*arguments).out == (tmp_path / "out.conllu").read_text()
    assert not graph_ids
    assert "Prob=" in cli(*arguments, "--prob").out
    assert graph_ids
    assert_cli_error(cli(*arguments, "--pred", tmp_path / "out.mrp"), "only CoNLL-U")


def test_model_reaches_minimum_las_and_is_independent_of_batching(cli, model, synthetic_corpora):
    result = cli("arc_standard", "evaluate", "-p", model, "--data", synthetic_corpora["ud", "dev"], "--json")
    assert json.loads(result.out)["las"]["f"] > 0.95
    parser = supar_eds.load(model)
    graphs = list(supar_eds.read(synthetic_corpora["ud", "dev"]))
    assert parser.predict(graphs, prob=True) == [parser.predict(graph, prob=True) for graph in graphs]


@pytest.mark.parametrize("contextual", [False, True])
def test_precomputed_layer_matches_training_probabilities(cli, tmp_path, synthetic_corpora, encoder, contextual):
    (tmp_path / "vectors.txt").write_text("otter 1 2\nkite 2 0\n")
    flags = ["--encoder", "bert", "--bert", encoder] if contextual else ["--embed", tmp_path / "vectors.txt"]
    result = cli(*build_train_arguments(tmp_path / "model", synthetic_corpora, *flags, "--epochs", 4))
    assert "dev in int8: LAS 100" in result.err
    parser = ArcStandardParser.load(tmp_path / "model", precision="fp32")
    graphs = list(supar_eds.read(synthetic_corpora["ud", "dev"]))
    predicted = sorted(node.probability for graph in parser.predict(graphs, prob=True) for node in graph.nodes)
    parser.model.loss = lambda scores, batch: (
        scores.masked_fill(~batch["allowed"], -1e4).softmax(1).amax(1)[batch["optimal"][:, 1:].any(1)]
    )
    with torch.no_grad():
        expected = sorted(parser._compute_batch_loss(parser._build_examples(graphs)).tolist())
    assert predicted == pytest.approx(expected, abs=2e-4)


def test_predict_changes_only_head_and_deprel(cli, tmp_path, model):
    (tmp_path / "in.conllu").write_text(ANNOTATED_CONLLU)
    result = cli("arc_standard", "predict", "-p", model, "--data", tmp_path / "in.conllu")
    input_rows, predicted = (
        [line.split("\t") for line in text.splitlines()] for text in (ANNOTATED_CONLLU, result.out)
    )
    words = [row for row in predicted if row[0].isdecimal()]
    assert [[*row[:6], "_", "_", *row[8:]] if row in words else row for row in predicted] == input_rows
    assert_tree([0, *(int(row[6]) for row in words)])
    assert all((row[6] == "0") == (row[7] == "root") for row in words)


def test_training_projectivizes_trees_with_crossing_arcs(cli, tmp_path, synthetic_corpora, skip_export):
    crossing = "1\ta\t_\tX\tX\t_\t3\tfar\t_\t_\n2\tb\t_\tX\tX\t_\t0\troot\t_\t_\n3\tc\t_\tX\tX\t_\t2\tnear\t_\t_\n\n"
    (tmp_path / "train.conllu").write_text(synthetic_corpora["ud", "train"].read_text() + crossing * 100)
    log = cli(*build_train_arguments(tmp_path / "model", synthetic_corpora, train=tmp_path / "train.conllu")).err
    assert "100 training trees have crossing arcs" in log and "220 training sentences" in log
    predicted = supar_eds.load(tmp_path / "model").predict(tmp_path / "train.conllu")[-1]
    assert [(word.head, word.deprel) for word in basic_tree(predicted).words] == [(2, "far"), (0, "root"), (2, "near")]


def test_fine_tuning_with_a_new_label_preserves_existing_labels(cli, tmp_path, model, synthetic_corpora, skip_export):
    (tmp_path / "new.conllu").write_text(synthetic_corpora["ud", "dev"].read_text().replace("\tpunct", "\taaa", 1))
    cli(
        *build_train_arguments(
            tmp_path / "model", synthetic_corpora, "--init", model, "--epochs", 1, train=tmp_path / "new.conllu"
        )
    )
    assert supar_eds.load(tmp_path / "model").evaluate(synthetic_corpora["ud", "dev"])["las"]["f"] > 0.95


def test_unlabeled_trees_train_and_modified_data_does_not_resume(
    cli, tmp_path, synthetic_corpora, monkeypatch, skip_export
):
    train = tmp_path / "train.conllu"
    train.write_text(re.sub(r"\w+\t\d+:\w+", "dep\t_", synthetic_corpora["ud", "train"].read_text()))
    arguments = build_train_arguments(tmp_path / "model", synthetic_corpora, "--checkpoint", train=train)
    interrupt_training(monkeypatch, after_steps=30)
    assert cli(*arguments).status == 130
    train.write_text(train.read_text().replace("dep\t", "other\t", 1))
    assert "other training or dev data" in cli(*arguments).err


def test_input_without_tags_or_tree_is_rejected(cli, tmp_path, model, synthetic_corpora):
    predict = ["arc_standard", "predict", "-p", model, "--data"]
    invalid_path = tmp_path / "bad.conllu"
    invalid_path.write_text(ANNOTATED_CONLLU.replace("NOUN\tN", "NOUN\t_"))
    assert_cli_error(cli(*predict, invalid_path), "bad.conllu:1: sentence a", "XPOS")
    invalid_path.write_text("\n\n" + re.sub("\t(.)\t_\t", "\t\\1\\1\t_\t", synthetic_corpora["ud", "dev"].read_text()))
    assert_cli_error(cli(*predict, invalid_path, "--pred", tmp_path / "out.conllu"), "bad.conllu:3: ", "XPOS")
    invalid_path.write_text(ANNOTATED_CONLLU)
    assert_cli_error(cli(*predict, invalid_path, "--pred", tmp_path / "out.sdp"), "only CoNLL-U")
    assert_cli_error(cli("arc_standard", "evaluate", "-p", model, "--data", invalid_path), "bad.conllu:1: ", "no HEAD")
    assert_cli_error(cli(*predict, SAMPLE_DIRECTORY / "dev.conllu"), "dev.conllu:1: ", "framework eds, not ud")
    assert_cli_error(cli("parse", "-m", model, "Noor lifted Tavi."), "--lang")
    assert_cli_error(cli(*build_train_arguments(tmp_path / "model", synthetic_corpora, train=invalid_path)), "no HEAD")
    invalid_path.write_text("1\ta\t_\tX\t_\t_\t2\tx\t_\t_\n2\tb\t_\tX\t_\t_\t1\tx\t_\t_\n\n")
    assert_cli_error(cli(*build_train_arguments(tmp_path / "model", synthetic_corpora, train=invalid_path)), "cycle")


def test_rare_dev_tag_is_accepted_and_missing_tag_is_rejected_before_training(cli, tmp_path, synthetic_corpora):
    def run_training(name, xpos):
        rows = [
            f"{word_id}\tmot\t_\tX\t{xpos}\t_\t{word_id - 1}\t{'flat' if word_id > 1 else 'root'}\t_\t_\n"
            for word_id in range(1, 6)
        ]
        (tmp_path / "dev.conllu").write_text("".join(rows))
        return cli(
            *build_train_arguments(tmp_path / name, synthetic_corpora, "--epochs", 1, "--dev", tmp_path / "dev.conllu")
        )

    assert run_training("foreign", "FW").status == 0
    result = run_training("untagged", "_")
    assert result.status and "dev.conllu" in result.err and "XPOS" in result.err
    assert "training graphs" not in result.err


def test_raw_text_is_tagged_by_stanza(tmp_path, model, synthetic_corpora):
    def run_command(subcommand="predict", data="in.txt", *flags):
        command = [*COMMAND, "arc_standard", subcommand, "-p", model, "--data", tmp_path / data, "--lang", "en", *flags]
        environment = os.environ | {"STANZA_RESOURCES_DIR": str(tmp_path)}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    gold = list(supar_eds.read(synthetic_corpora["ud", "dev"]))
    (tmp_path / "in.txt").write_text("".join(graph.text + "\n" for graph in gold))
    missing_model_result = run_command()
    assert (
        missing_model_result.returncode == 1
        and "stanza.download('en')" in missing_model_result.stderr
        and "Traceback" not in missing_model_result.stderr
    )
    train_stanza(tmp_path, synthetic_corpora["ud", "train"])
    (tmp_path / "out.conllu").write_text(run_command().stdout)
    predicted = list(supar_eds.read(tmp_path / "out.conllu"))
    assert [graph.text for graph in predicted] == [graph.text for graph in gold]
    assert (
        np.mean(
            [
                basic_tree(gold_graph) == basic_tree(predicted_graph)
                for gold_graph, predicted_graph in zip(gold, predicted, strict=True)
            ]
        )
        > 0.5
    )
    (tmp_path / "untagged.conllu").write_text("1\tthe\t_\t_\t_\t_\t2\tdet\t_\t_\n2\totter\t_\t_\t_\t_\t0\troot\t_\t_\n")
    assert run_command("evaluate", "untagged.conllu", "--nodes").stdout.startswith("las: 1 graph")
