"""`train --teacher --unlabelled`, and the static batches that it shares with training on a GPU."""

import dataclasses
import random

import numpy as np
import pytest
import torch
from parser_examples import SAMPLE_DIRECTORY, assert_cli_error, build_train_arguments, interrupt_training, load_weights
from torch._subclasses import FakeTensorMode

import supar_eds
from supar_eds.lexicon.lookup import Lexicon
from supar_eds.nodes.parser import TextParser
from supar_eds.preprocessing.batching import draw_static_batches
from supar_eds.training.training_set import DeviceBatch


@pytest.fixture(scope="module")
def graphs():
    return list(supar_eds.read(SAMPLE_DIRECTORY / "train.conllu"))


@pytest.fixture
def data_paths(graphs, tmp_path):
    """A few gold graphs, and the text of all the others with an empty and an oversized line."""
    supar_eds.write(graphs[:12], tmp_path / "gold.conllu")
    lines = [graph.text for graph in graphs[12:]] + ["", "a " * 1001]
    (tmp_path / "text.txt").write_text("\n".join(lines))
    return tmp_path / "gold.conllu", tmp_path / "text.txt"


@pytest.mark.parametrize("seed", range(5))
def test_static_batches_partition_sentences_with_bounded_shape_count(seed):
    rng = random.Random(seed)
    lengths = [int(rng.lognormvariate(3, 0.7)) + 2 for _ in range(3000)]
    batches = draw_static_batches(lengths, 500, np.random.default_rng(seed))
    assert sorted(index for batch in batches for index in batch.indices) == list(range(len(lengths)))
    for indices, width in batches:
        assert all(lengths[index] <= width <= max(lengths[index] + 3, lengths[index] * 1.25) for index in indices)
        assert len(indices) == 1 or len(indices) * width <= 500
    assert len({(len(indices), width) for indices, width in batches}) <= 2 * len({width for _, width in batches})


@pytest.mark.slow
def test_static_padding_does_not_change_the_loss(text_model, graphs):
    parser = TextParser.load(text_model, precision="fp32")
    parser.args = dataclasses.replace(parser.args, given_share=0.0)
    parser.model.eval()
    sentences = parser._build_examples(graphs[:8])
    arrays = parser.transform.collate_gold(sentences, parser.args, width=64)
    static_batch = DeviceBatch.from_arrays(arrays, list(map(len, sentences)), parser.device)
    with torch.no_grad():
        assert parser._compute_batch_loss([static_batch]).item() == pytest.approx(
            parser._compute_batch_loss(sentences).item(), rel=1e-3
        )


def test_static_step_reads_no_tensor_values(tmp_path, roberta, graphs):
    """Fake tensors have shapes only, so an operation that would synchronize with a GPU raises."""
    parser = TextParser.build(tmp_path / "model", graphs[:8], bert=roberta, device=-1)
    arrays = parser.transform.collate_gold(parser._build_examples(graphs[:8]), parser.args, width=24)
    batch = DeviceBatch.from_arrays(arrays, [24] * 8, parser.device)
    with FakeTensorMode(allow_non_fake_inputs=True) as mode:
        fake_tensors = {name: mode.from_tensor(tensor) for name, tensor in batch.tensors.items()}
        parser.model.train()
        loss = parser._compute_batch_loss([dataclasses.replace(batch, tensors=fake_tensors)])
        gradients = torch.autograd.grad(
            loss, [parser.model.tag_scorer.weight, parser.model.encoder.feature_embed.weight]
        )
    assert gradients[0].shape == parser.model.tag_scorer.weight.shape


@pytest.mark.slow
def test_student_learns_from_teachers_with_other_tokenizers_and_vocabularies(
    cli, tmp_path, roberta, text_model, data_paths, skip_export
):
    gold_path, text_path = data_paths
    flags = ["--nodes", "--lr", 3e-3, "--head-lr", 5e-3, "--epochs", 6]
    distillation_flags = ["--teacher", text_model, "en-fast", "--unlabelled", text_path, "--train-embeddings"]
    result = cli(*build_train_arguments(tmp_path / "student", roberta, *flags, *distillation_flags, train=gold_path))
    assert result.status == 0, result.err
    baseline_flags = [*flags, "--gold-repeats", 16]
    assert cli(*build_train_arguments(tmp_path / "baseline", roberta, *baseline_flags, train=gold_path)).status == 0
    student = supar_eds.load(tmp_path / "student")
    baseline = supar_eds.load(tmp_path / "baseline")
    assert student.transform.TAG == baseline.transform.TAG
    assert student.transform.rules.serialize_state() == baseline.transform.rules.serialize_state()
    for nodes in (True, False):
        student_f1 = student.evaluate(SAMPLE_DIRECTORY / "test.conllu", nodes)["all"]["f"]
        assert student_f1 > baseline.evaluate(SAMPLE_DIRECTORY / "test.conllu", nodes)["all"]["f"] + 0.02


@pytest.mark.slow
def test_duplicate_teacher_does_not_change_targets(tmp_path, encoder, text_model, data_paths):
    gold_path, text_path = data_paths
    TextParser.load(text_model).save(tmp_path / "copy")

    def build_last_batch(teachers):
        parser = TextParser.build(tmp_path / "model", gold_path, bert=encoder, teacher=teachers, unlabelled=[text_path])
        return parser._collate_device_batches([], 100)[-1].tensors

    expected = build_last_batch([text_model])
    assert expected["edge_weights"].sum() > 1
    torch.testing.assert_close(build_last_batch([text_model, tmp_path / "copy"]), expected)


@pytest.mark.slow
def test_int8_teacher_gives_nearly_the_fp32_targets(data_paths):
    parser = TextParser.load("en-fast", device=-1)
    args = dataclasses.replace(parser.args, teacher=("en-fast",), unlabelled=(str(data_paths[1]),))

    def collect_tag_weights(precision):
        parser.args = dataclasses.replace(args, precision=precision)
        return {
            (index, *target): weight
            for index, batch in enumerate(parser._collate_device_batches([], 100))
            for target, weight in zip(
                batch.tensors["tag_targets"].tolist(), batch.tensors["tag_weights"].tolist(), strict=True
            )
        }

    expected = collect_tag_weights("fp32")
    actual = collect_tag_weights("auto")
    difference = sum(abs(actual.get(target, 0) - weight) for target, weight in expected.items())
    assert 0 < difference < 0.02 * sum(expected.values())


@pytest.mark.slow
def test_targets_keep_the_predicate_if_the_lexicons_rank_it_differently(tmp_path):
    (tmp_path / "text.txt").write_text("They could swim.\n")
    parser = TextParser.load("en-fast", precision="fp32")
    parser.args = dataclasses.replace(parser.args, teacher=("en-fast",), unlabelled=(str(tmp_path / "text.txt"),))

    def get_modal_target():
        (batch,) = parser._collate_device_batches([], 100)
        targets = batch.tensors["tag_targets"][batch.tensors["tag_weights"] > 0.5].tolist()
        (rule,) = (parser.transform.tags[tag].rule for _, token, tag in targets if token == 2)
        return rule, parser.transform.rules.lexicon.find_candidates(["could"])[0][rule]

    teacher_rule, teacher_predicate = get_modal_target()
    first_predicate = parser.transform.rules.lexicon.find_candidates(["could"])[0]["w_v_modal"]
    (second_predicate,) = {"_can_v_modal", "_could_v_modal"} - {first_predicate}
    state = parser.transform.rules.lexicon.serialize_state()
    parser.transform.rules.lexicon = Lexicon(**state | {"form_counts": {"could": {second_predicate: 1}}})
    student_rule, student_predicate = get_modal_target()
    assert student_rule != teacher_rule
    assert student_predicate == teacher_predicate


@pytest.mark.slow
def test_distillation_resumes_only_with_the_same_text(
    cli, tmp_path, encoder, text_model, data_paths, monkeypatch, skip_export
):
    gold_path, text_path = data_paths
    flags = ["--nodes", "--teacher", text_model, "--unlabelled", text_path, "--checkpoint-seconds", 0, "-d", -1]
    flags += ["--update-steps", 2]
    assert cli(*build_train_arguments(tmp_path / "uninterrupted", encoder, *flags, train=gold_path)).status == 0
    arguments = build_train_arguments(tmp_path / "resumed", encoder, *flags, "--checkpoint", train=gold_path)
    interrupt_training(monkeypatch, after_steps=5)
    assert cli(*arguments).status != 0
    text = text_path.read_text()
    text_path.write_text(f"Another otter swam.\n{text}")
    assert "other training or dev data" in cli(*arguments).err
    text_path.write_text(text)
    assert cli(*arguments).status == 0
    np.testing.assert_equal(load_weights(tmp_path / "resumed"), load_weights(tmp_path / "uninterrupted"))


@pytest.mark.slow
def test_invalid_distillation_settings_are_rejected(cli, tmp_path, encoder, edge_model, text_model, data_paths):
    _, text_path = data_paths
    for flags, cause in [
        (["--nodes", "--teacher", text_model], "must be given together"),
        (["--teacher", text_model, "--unlabelled", text_path], "requires --nodes"),
        (["--nodes", "--teacher", edge_model, "--unlabelled", text_path], "trained with --nodes"),
        (["--nodes", "--teacher", text_model, "--unlabelled", tmp_path / "missing.txt"], "missing.txt"),
    ]:
        assert_cli_error(cli(*build_train_arguments(tmp_path / "model", encoder, *flags)), cause)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("flags", [[], ["--lora-rank", 4], ["--freeze", 0.5]])
@pytest.mark.slow
def test_cuda_graphs_train_as_eager_steps_do(cli, tmp_path, roberta, flags, skip_export):
    losses = []
    for mode in ("--cuda-graphs", "--no-cuda-graphs"):
        result = cli(*build_train_arguments(tmp_path / mode[2:], roberta, "--nodes", "--epochs", 2, mode, *flags))
        assert result.status == 0, result.err
        losses.append([epoch["loss"] for epoch in TextParser.load(tmp_path / mode[2:]).history])
    assert losses[0] == pytest.approx(losses[1], rel=0.02)
