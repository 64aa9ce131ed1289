"""`--prune` removes the attention heads and feed-forward units that the others predict."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from parser_examples import SAMPLE_DIRECTORY, assert_cli_error, build_train_arguments, load_weights, save_encoder

import supar_eds
from supar_eds.errors import InputError
from supar_eds.nn.layer_widths import list_sublayers
from supar_eds.nn.pretrained import PretrainedEncoder, fetch_encoder
from supar_eds.storage.model_directory import ModelDirectory
from supar_eds.training.pruning import prune_sublayers


def count_layer_weights(model_path):
    weights = load_weights(model_path)
    return sum(value.size for name, value in weights.items() if ".encoder.layer." in name and value.ndim == 2)


def build_random_bert(encoder, seed):
    torch.manual_seed(seed)
    bert = PretrainedEncoder(fetch_encoder(str(encoder))[0], 1, 0.0, 0.0, "first", False).eval().bert
    for sublayer in list_sublayers(bert):
        for layer in (*sublayer.inputs, sublayer.output):
            torch.nn.init.normal_(layer.weight, std=0.2)
    return bert


def prune_weight_count(bert, weight_count):
    sublayers = list_sublayers(bert)
    total = sum(sublayer.width * sublayer.weights_per_channel for sublayer in sublayers)
    outputs = (bert(inputs_embeds=sample).last_hidden_state for sample in torch.randn(3, 50, 20, 48))
    losses = ((output * torch.randn_like(output)).sum() for output in outputs)
    prune_sublayers(sublayers, (weight_count - 0.5) / total, losses)
    return [sublayer.width for sublayer in sublayers]


@pytest.mark.parametrize("seed", range(3))
def test_removing_duplicate_and_constant_channels_preserves_the_output(encoder, seed):
    bert = build_random_bert(encoder, seed)
    sublayers = list_sublayers(bert)
    attention, feed_forward = sublayers[0], sublayers[-1]
    head_width = attention.group_size
    (first,) = feed_forward.inputs
    units = torch.randperm(64)
    with torch.no_grad():
        first.weight[units[:24]] = first.weight[units[24:48]]
        first.weight[units[48:56]] = 0
        first.bias[units[48:56]] = 1
        for layer in attention.inputs:
            layer.weight[:head_width] = layer.weight[-head_width:]
    held_out = torch.randn(50, 20, 48)
    expected = bert(inputs_embeds=held_out).last_hidden_state
    expected_widths = [48 - head_width, *(sublayer.width for sublayer in sublayers[1:-1]), 32]
    weight_count = head_width * attention.weights_per_channel + 32 * feed_forward.weights_per_channel
    assert prune_weight_count(bert, weight_count) == expected_widths
    actual = bert(inputs_embeds=held_out).last_hidden_state
    assert (actual - expected).norm() < 0.01 * expected.norm()


def test_every_sublayer_keeps_some_channels(encoder):
    bert = build_random_bert(encoder, 0)
    widths = prune_weight_count(bert, 10**6)
    assert set(widths[1::2]) == {16}
    assert set(widths[::2]) == {list_sublayers(bert)[0].group_size}
    assert bert(inputs_embeds=torch.randn(2, 5, 48)).last_hidden_state.isfinite().all()


@pytest.mark.slow
def test_pruned_model_parses_in_int8_and_can_be_fine_tuned(cli, tmp_path, text_model):
    pruned = tmp_path / "pruned"
    assert cli(*build_train_arguments(pruned, None, "--nodes", "--init", text_model, "--prune", 0.25)).status == 0
    weight_count = count_layer_weights(pruned)
    assert 0.6 < weight_count / count_layer_weights(text_model) <= 0.75
    original_score, pruned_score = (
        supar_eds.load(path, precision="int8").evaluate(SAMPLE_DIRECTORY / "train.conllu", nodes=True)["all"]["f"]
        for path in (text_model, pruned)
    )
    assert pruned_score > original_score - 0.02
    assert cli(*build_train_arguments(tmp_path / "tuned", None, "--nodes", "--init", pruned)).status == 0
    assert count_layer_weights(tmp_path / "tuned") == weight_count
    assert cli(*build_train_arguments(tmp_path / "reused", pruned)).status == 0
    assert count_layer_weights(tmp_path / "reused") == weight_count


@pytest.mark.slow
@pytest.mark.parametrize(("command", "corpus"), [("transition_mrp", "dm"), ("arc_standard", "ud")])
def test_transition_parsers_prune_their_encoder(
    cli, tmp_path, roberta, synthetic_corpora, skip_export, command, corpus
):
    files = ["--train", synthetic_corpora[corpus, "dev"], "--dev", synthetic_corpora[corpus, "dev"]]
    flags = ["--encoder", "bert", "--bert", roberta, "--prune", 0.5, "--epochs", 1, "-t", 1]
    assert cli(command, "train", "-p", tmp_path / "model", *files, *flags).status == 0
    original_weights = fetch_encoder(str(roberta))[1]
    original_count = sum(
        value.numel() for name, value in original_weights.items() if ".layer." in name and value.ndim == 2
    )
    assert 0 < count_layer_weights(tmp_path / "model") <= original_count / 2
    assert all(np.isfinite(value).all() for value in load_weights(tmp_path / "model").values())


def test_invalid_pruning_is_rejected(cli, tmp_path, encoder):
    path = tmp_path / "model"
    assert_cli_error(cli(*build_train_arguments(path, encoder, "--prune", 1)), "prune")
    assert_cli_error(cli(*build_train_arguments(path, encoder, "--prune", 0.2, "--lora-rank", 2)), "--lora-rank")
    distilbert = save_encoder(tmp_path / "encoder", "distilbert")
    assert_cli_error(cli(*build_train_arguments(path, distilbert, "--prune", 0.2)), "not distilbert")
    assert not path.exists()


@pytest.mark.parametrize("batch_count", [0, 1])
def test_sample_without_gradients_is_rejected(encoder, batch_count):
    bert = build_random_bert(encoder, 0)
    losses = (0 * bert(inputs_embeds=x).last_hidden_state.sum() for x in torch.randn(batch_count, 2, 5, 48))
    with pytest.raises(InputError, match="loss gradient"):
        prune_sublayers(list_sublayers(bert), 0.5, losses)


@pytest.mark.parametrize("widths", [5, [24], [24, "16"], [25, 16], [24, 0], [24, 80]])
def test_corrupt_widths_are_rejected(cli, tmp_path, edge_model, widths):
    corrupt = shutil.copytree(edge_model, tmp_path / "corrupt")
    metadata = ModelDirectory.open_model(corrupt).metadata
    metadata["encoder"]["sublayer_widths"] = widths
    (corrupt / "model.json").write_text(json.dumps(metadata))
    for flag in ("--init", "--bert"):
        result = cli(*build_train_arguments(tmp_path / "model", None, flag, corrupt))
        assert_cli_error(result, "corrupt: sublayer_widths")


@pytest.mark.slow
def test_torchrun_trains_the_pruned_encoder_of_rank_0(cli, tmp_path, encoder, skip_export):
    flags = ["--precision", "fp32"]
    cli(*build_train_arguments(tmp_path / "one", encoder, *flags, "--prune", 0.1, "--update-steps", 2))
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    # Different fractions simulate the nondeterminism of a GPU.
    launcher = ["--no-python", "--", "sh", "-c", '"$0" -m supar_eds "$@" --prune 0.$((1 + 8 * RANK))', sys.executable]
    command = [*torchrun, "--nproc-per-node", 2, *launcher, *build_train_arguments(tmp_path / "two", encoder, *flags)]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    expected, actual = (ModelDirectory.open_model(tmp_path / name).metadata for name in ("one", "two"))
    assert actual["encoder"] == expected["encoder"]
    assert actual["history"][0]["loss"] == pytest.approx(expected["history"][0]["loss"], rel=1e-4)
