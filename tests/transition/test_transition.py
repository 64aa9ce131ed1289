"""`transition_mrp`: training, parsing from text, batching and ensembles."""

import dataclasses
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from parser_examples import SAMPLE_DIRECTORY, assert_cli_error, assert_well_formed, interrupt_training, load_weights

import supar_eds
from supar_eds.cmds.main import main
from supar_eds.transition.collate import collate_examples
from supar_eds.transition.features import StateFeatureExtractor
from supar_eds.transition.frameworks import FRAMEWORKS
from supar_eds.transition.incremental_scorer import IncrementalScorer
from supar_eds.transition.parser import TransitionParser

pytestmark = pytest.mark.slow

SMALL_MODEL_FLAGS = ["--n-vertex-hidden", 48, "--n-stack-hidden", 12, "-t", 1, "--batch-size", 120, "--head-lr", 8e-3]
STATIC_ENCODER_FLAGS = ["--encoder", "lstm", "--n-lstm-hidden", 24, "--n-lstm-layers", 1, "--n-embed", 24, "--feat"]


def get_corpus_path(synthetic_corpora, framework, split):
    return synthetic_corpora.get((framework, split), SAMPLE_DIRECTORY / f"{split}.conllu")


def build_train_arguments(path, synthetic_corpora, framework, *flags):
    train_path = get_corpus_path(synthetic_corpora, framework, "train")
    dev_path = get_corpus_path(synthetic_corpora, framework, "dev")
    files = ["-p", path, "--train", train_path, "--dev", dev_path]
    return [str(argument) for argument in ["transition_mrp", "train", *files, *SMALL_MODEL_FLAGS, *flags]]


@pytest.fixture(scope="session")
def models(tmp_path_factory, synthetic_corpora, encoder):
    """A directory with one model per framework. EDS uses the pretrained encoder, and the others static embeddings."""
    directory = tmp_path_factory.mktemp("transition")
    for name in FRAMEWORKS:
        flags = ["--bert", encoder, "--lr", 3e-3] if name == "eds" else STATIC_ENCODER_FLAGS
        assert main(build_train_arguments(directory / name, synthetic_corpora, name, "--epochs", 8, *flags)) == 0
    return directory


@pytest.mark.parametrize("name", FRAMEWORKS)
def test_trained_model_parses_raw_text(cli, tmp_path, models, synthetic_corpora, name):
    gold = get_corpus_path(synthetic_corpora, name, "dev")
    result = cli("transition_mrp", "evaluate", "-p", models / name, "--data", gold, "--framework", name, "--json")
    assert json.loads(result.out)["all"]["f"] > 0.75
    (tmp_path / "in.txt").write_text("".join(graph.text + "\n" for graph in supar_eds.read(gold)))
    flags = ["-m", models / name, "-i", tmp_path / "in.txt", "--lines", "--prob"]
    assert cli("parse", *flags, "-o", tmp_path / "out.mrp").status == 0
    predicted = list(supar_eds.read(tmp_path / "out.mrp"))
    assert {graph.framework for graph in predicted} == {name}
    assert 0.5 < np.median([edge.probability for graph in predicted for edge in graph.edges if edge.probability]) <= 1
    from_graphs = supar_eds.load(models / name).predict(gold, prob=True)
    assert [(graph.nodes, graph.edges) for graph in predicted] == [(graph.nodes, graph.edges) for graph in from_graphs]


@pytest.mark.parametrize("beam_size", [1, 3])
@pytest.mark.parametrize("name", FRAMEWORKS)
def test_batched_prediction_equals_single_sentence_prediction(models, synthetic_corpora, name, beam_size):
    parser = supar_eds.load(models / name, precision="fp32", beam_size=beam_size)
    texts = [
        "",
        "?!",
        "Ωμέγα 3.5 " * 9,
        *(graph.text for graph in supar_eds.read(get_corpus_path(synthetic_corpora, name, "dev"))),
    ][:9]
    for text, batched_graph in zip(texts, parser.parse(texts), strict=True):
        single_graph = parser.parse(text)
        assert (batched_graph.nodes, batched_graph.edges, batched_graph.tops) == (
            single_graph.nodes,
            single_graph.edges,
            single_graph.tops,
        )


@pytest.mark.parametrize("name", ["dm", "eds", "ucca", "amr"])
def test_batch_loss_and_gradients_equal_the_per_sentence_sums(models, synthetic_corpora, name):
    parser = TransitionParser.load(models / name)
    parser.model.eval()
    examples = parser._build_examples(list(supar_eds.read(get_corpus_path(synthetic_corpora, name, "train")))[:5])
    results = []
    for batches in ([examples], [[example] for example in examples]):
        parser.model.zero_grad()
        loss = sum(parser._compute_batch_loss(batch) for batch in batches)
        loss.backward()
        results.append([loss, *(value.grad.clone() for value in parser.model.parameters() if value.grad is not None)])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", ["eds", "ucca"])
def test_incremental_scores_equal_training_scores(models, synthetic_corpora, name):
    parser = TransitionParser.load(models / name, precision="fp32")
    transform = parser.transform
    graph = next(supar_eds.read(get_corpus_path(synthetic_corpora, name, "train")))
    (example,) = parser._build_examples([graph])
    batch = parser._convert_to_tensors(collate_examples([example], transform))
    expected = parser.model.eval()(batch)["s_transition"].detach().numpy()
    extractor = StateFeatureExtractor(transform.ACTION)
    state = transform.framework.STATE(len(example.encoder_input.features) - 2)
    scorer = IncrementalScorer(
        parser.backend, parser._run_encoder([example.encoder_input])[0], extractor, parser.args.n_stack_hidden, 1
    )
    history = example.actions.astype(np.int64)
    for step, action in enumerate(history):
        predicted = scorer.score_transitions(
            np.array([0]), history[[step - 1]], np.array([extractor.extract_features(state)])
        )
        np.testing.assert_allclose(predicted[0], expected[step], atol=1e-3)
        state.apply_action(transform.actions[action])


@pytest.mark.parametrize("name", ["dm", "eds", "ucca", "amr"])
def test_beam_search_keeps_the_accuracy_of_a_trained_model(cli, models, synthetic_corpora, name):
    flags = ["-p", models / name, "--data", get_corpus_path(synthetic_corpora, name, "dev"), "--beam-size", 4]
    assert json.loads(cli("transition_mrp", "evaluate", *flags, "--json").out)["all"]["f"] > 0.75


def test_an_eds_model_runs_in_int8_without_torch(models):
    command = [sys.executable, "-X", "importtime", "-m", "supar_eds.cmds.transition_mrp", "predict", "-d", "-1"]
    result = subprocess.run(
        [*command, "-p", models / "eds", "--data", SAMPLE_DIRECTORY / "test.conllu"], capture_output=True
    )
    assert len(result.stdout.splitlines()) == 30
    assert b" torch\n" not in result.stderr
    parser = pickle.loads(pickle.dumps(supar_eds.load(models / "eds")))
    for graph in parser.predict(SAMPLE_DIRECTORY / "test.conllu"):
        assert_well_formed(graph)


def test_sdp_converted_to_mrp_does_not_reveal_its_connected_tokens(tmp_path, models, synthetic_corpora):
    supar_eds.write(supar_eds.read(synthetic_corpora["dm", "dev"]), tmp_path / "dm.sdp")
    without_edges = (dataclasses.replace(graph, edges=()) for graph in supar_eds.read(tmp_path / "dm.sdp"))
    supar_eds.write(without_edges, tmp_path / "tops.mrp")
    inputs = list(supar_eds.read(tmp_path / "tops.mrp"))
    assert {len(graph.nodes) for graph in inputs} == {1}
    parser = supar_eds.load(models / "dm")
    expected_edges = [graph.edges for graph in parser.parse([graph.text for graph in inputs])]
    assert all(expected_edges)
    assert [graph.edges for graph in parser.predict(inputs)] == expected_edges


def test_a_token_level_file_keeps_its_rows(cli, tmp_path, synthetic_corpora):
    flags = [*STATIC_ENCODER_FLAGS, "--framework", "dm", "--epochs", 8]
    assert cli(*build_train_arguments(tmp_path / "model", synthetic_corpora, "ud", *flags)).status == 0
    files = ["--data", synthetic_corpora["ud", "dev"], "--pred", tmp_path / "out.conllu"]
    cli("transition_mrp", "predict", "-p", tmp_path / "model", *files)
    gold, predicted = (
        [line.split("\t") for line in path.read_text().splitlines()]
        for path in (synthetic_corpora["ud", "dev"], tmp_path / "out.conllu")
    )
    assert [row[:8] + row[9:] for row in predicted] == [row[:8] + row[9:] for row in gold]
    assert np.mean([gold_row == predicted_row for gold_row, predicted_row in zip(gold, predicted, strict=True)]) > 0.9


def test_an_ensemble_averages_models_with_different_encoders(
    cli, tmp_path, models, synthetic_corpora, encoder, skip_export
):
    flags = ["--bert", encoder, "--epochs", 1, "--head-lr", 1e-5]
    cli(*build_train_arguments(tmp_path / "weak", synthetic_corpora, "amr", *flags))
    command = [
        "transition_mrp",
        "evaluate",
        "--data",
        synthetic_corpora["amr", "dev"],
        "--json",
        "-p",
        tmp_path / "weak",
    ]
    single_f1, ensemble_f1 = (
        json.loads(cli(*command, *flags).out)["f"] for flags in ([], ["--ensemble", models / "amr"])
    )
    assert single_f1 < 0.6 < 0.75 < ensemble_f1
    ensemble = supar_eds.load(tmp_path / "weak").ensemble([supar_eds.load(models / "amr")])
    assert pickle.loads(pickle.dumps(ensemble)).evaluate(synthetic_corpora["amr", "dev"])["f"] == ensemble_f1
    assert_cli_error(cli(*command, "--ensemble", models / "dm"), "same graphs")
    assert_cli_error(cli(*command, "--ensemble", "en-fast"), "span-biaffine")


def test_interrupted_training_resumes_to_the_same_weights(cli, tmp_path, synthetic_corpora, monkeypatch):
    uninterrupted_arguments, resumed_arguments = (
        build_train_arguments(tmp_path / name, synthetic_corpora, "amr", *STATIC_ENCODER_FLAGS, "--epochs", 2)
        for name in "ab"
    )
    cli(*uninterrupted_arguments)
    interrupt_training(monkeypatch, after_steps=15)
    assert cli(*resumed_arguments).status == 130
    assert "resuming" in cli(*resumed_arguments, "--checkpoint").err
    np.testing.assert_equal(load_weights(tmp_path / "a"), load_weights(tmp_path / "b"))


def test_wrong_framework_wrong_parser_and_oversized_input_are_rejected(cli, tmp_path, models, synthetic_corpora):
    assert_cli_error(
        cli(
            *build_train_arguments(
                tmp_path / "model", synthetic_corpora, "dm", *STATIC_ENCODER_FLAGS, "--framework", "ucca"
            )
        ),
        "not ucca",
    )
    flags = ["-p", models / "dm", "--data", synthetic_corpora["dm", "dev"]]
    assert_cli_error(cli("transition_mrp", "predict", *flags, "--framework", "amr"), "framework")
    assert_cli_error(cli("biaffine_sdp", "predict", *flags), "transition-mrp")
    assert_cli_error(
        cli("transition_mrp", "evaluate", *flags, "--data", synthetic_corpora["psd", "dev"]), "psd-dev", "not dm"
    )
    amr_dev_arguments = build_train_arguments(
        tmp_path / "model", synthetic_corpora, "dm", *STATIC_ENCODER_FLAGS, "--dev", synthetic_corpora["amr", "dev"]
    )
    assert_cli_error(cli(*amr_dev_arguments), "amr-dev", "not dm")
    assert_cli_error(cli("parse", "-m", models / "dm", "--decoder", "maxtree", "Hi"), "has no decoder")
    result = cli("parse", "-m", models / "dm", "--lines", "word " * 1001, "Noor lifted Tavi .")
    assert (result.status, result.out.count("# text")) == (1, 1)
