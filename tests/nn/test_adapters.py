import json
import shutil

import numpy as np
import pytest
import torch
from parser_examples import (
    SAMPLE_DIRECTORY,
    assert_cli_error,
    build_train_arguments,
    interrupt_training,
    load_weights,
    save_encoder,
)
from safetensors.numpy import load_file

import supar_eds
from supar_eds.cmds.main import main
from supar_eds.nn.adapters import AdaptedLinear
from supar_eds.nodes.parser import TextParser
from supar_eds.transition.parser import TransitionParser

pytestmark = pytest.mark.slow
requires_avx2 = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="the CPU lacks AVX2")

ENCODER_NAME = "invented/tiny"
COMMIT = "ab" * 20
QUERY_WEIGHT = "encoder.bert.encoder.layer.0.attention.self.query.weight"
TEXTS = [graph.text for graph in supar_eds.read(SAMPLE_DIRECTORY / "test.conllu")]
ADAPTER_FLAGS = ("--lora-rank", 8, "--lr", "1e-2", "--head-lr", "5e-3")


def use_cache(patch, cache):
    patch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache))
    patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.fixture(scope="module")
def directory(tmp_path_factory, encoder):
    """A hub cache with one encoder, a model with adapters on it, and that model saved with `small=True`."""
    directory = tmp_path_factory.mktemp("adapters")
    repository = directory / "cache" / "models--invented--tiny"
    shutil.copytree(encoder, repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(COMMIT)
    with pytest.MonkeyPatch.context() as patch:
        use_cache(patch, directory / "cache")
        assert (
            main(
                list(
                    map(
                        str,
                        build_train_arguments(
                            directory / "full", ENCODER_NAME, "--nodes", "--epochs", 6, *ADAPTER_FLAGS
                        ),
                    )
                )
            )
            == 0
        )
        TextParser.load(directory / "full").save(directory / "small", small=True)
    return directory


def test_training_updates_adapters_and_not_encoder_matrices(directory, encoder):
    trained = load_weights(directory / "full")
    assert np.array_equal(
        trained[QUERY_WEIGHT], load_file(encoder / "model.safetensors")[QUERY_WEIGHT.removeprefix("encoder.bert.")]
    )
    assert np.abs(trained[f"{QUERY_WEIGHT}_up"]).max() > 0.01
    assert supar_eds.load(directory / "full").evaluate(SAMPLE_DIRECTORY / "test.conllu", nodes=True)["all"]["f"] > 0.6


def test_adapter_outputs_agree_across_precisions(directory):
    def encode_text(precision):
        parser = supar_eds.load(directory / "full", precision=precision)
        return parser._run_encoder([parser.transform.encode_graph(supar_eds.Graph(text=TEXTS[0])).encoder_input])

    expected = encode_text("fp32")
    for precision in ("int8", "bf16"):
        assert np.linalg.norm(encode_text(precision) - expected) < 0.1 * np.linalg.norm(expected)


@pytest.mark.parametrize("precision", ["int8", "fp32"])
def test_a_small_model_takes_its_encoder_from_the_hub(directory, monkeypatch, precision):
    use_cache(monkeypatch, directory / "cache")
    hub = json.loads((directory / "small" / "model.json").read_text())["hub"]
    assert (hub["repository"], hub["revision"]) == (ENCODER_NAME, COMMIT)
    assert QUERY_WEIGHT in hub["names"]
    assert QUERY_WEIGHT not in load_file(next((directory / "small").glob("*.safetensors")))
    small, full = (supar_eds.load(directory / name, precision=precision) for name in ("small", "full"))
    assert small.parse(TEXTS) == full.parse(TEXTS)


def test_small_model_fails_offline_and_full_model_loads(cli, directory, monkeypatch, tmp_path):
    use_cache(monkeypatch, tmp_path)
    assert_cli_error(
        cli("parse", "-m", directory / "small", "Dogs bark."), ENCODER_NAME, "cannot be reached", "en-fast"
    )
    assert cli("parse", "-m", directory / "full", "Dogs bark.").status == 0


def test_corrupt_download_error_names_the_file(cli, directory, monkeypatch, tmp_path):
    use_cache(monkeypatch, shutil.copytree(directory / "cache", tmp_path / "cache"))
    weights_path = next(tmp_path.rglob("model.safetensors"))
    weights_path.write_bytes(weights_path.read_bytes()[:-100])
    assert_cli_error(cli("parse", "-m", directory / "small", "Dogs bark."), str(weights_path), "corrupt")


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        ("hub", "names", []),
        ("hub", "names", {QUERY_WEIGHT: "absent"}),
        ("transform", "calibration", None),
        ("transform", "calibration", {"nodes": ["nan", 0]}),
    ],
)
def test_corrupt_metadata_is_rejected(cli, directory, monkeypatch, tmp_path, part, key, value):
    use_cache(monkeypatch, directory / "cache")
    metadata_path = shutil.copytree(directory / "small", tmp_path / "model") / "model.json"
    content = json.loads(metadata_path.read_text())
    content[part][key] = value
    metadata_path.write_text(json.dumps(content))
    assert_cli_error(cli("parse", "-m", metadata_path.parent, "Dogs bark."), "model")
    assert_cli_error(
        cli(*build_train_arguments(tmp_path / "new", ENCODER_NAME, "--init", metadata_path.parent)), "corrupt"
    )


@pytest.mark.parametrize("name", [ENCODER_NAME, "/missing/directory"])
def test_small_model_keeps_encoder_weights_without_a_hub_cache(directory, monkeypatch, tmp_path, name):
    use_cache(monkeypatch, tmp_path / "cache")
    parser = TextParser.load(directory / "full")
    parser.args = parser.args.apply_changes({"bert": name})
    parser.save(tmp_path / "small", small=True)
    assert supar_eds.load(tmp_path / "small").parse("Dogs bark.").nodes


def test_a_small_model_stays_small_when_the_cache_has_no_main_reference(directory, tmp_path, monkeypatch):
    shutil.copytree(directory / "cache", tmp_path / "cache", ignore=shutil.ignore_patterns("refs"))
    use_cache(monkeypatch, tmp_path / "cache")
    TextParser.load(directory / "small").save(tmp_path / "copy", small=True)
    original, copy = (
        json.loads((path / "model.json").read_text()) for path in (directory / "small", tmp_path / "copy")
    )
    assert copy["hub"] == original["hub"]


def test_new_encoder_does_not_copy_weights_by_suffix(synthetic_corpora, encoder, roberta, tmp_path):
    settings = {"framework": "dm", "n_vertex_hidden": 48}
    initial_parser = TransitionParser.build(
        tmp_path / "old", synthetic_corpora["dm", "train"], bert=encoder, **settings
    )
    initial_parser.save(tmp_path / "old")
    new_parser = TransitionParser.build(
        tmp_path / "new", synthetic_corpora["dm", "train"], init=tmp_path / "old", bert=roberta, new_encoder=True
    )
    assert new_parser.model.feature_embed.weight.equal(initial_parser.model.feature_embed.weight)
    assert not new_parser.model.encoder.feature_embed.weight.any()


def test_encoder_from_a_model_has_merged_adapters(cli, directory, tmp_path, skip_export):
    cli(*build_train_arguments(tmp_path / "model", directory / "full", "--lr", 0))
    before = load_weights(directory / "full")
    merged = before[QUERY_WEIGHT] + before[f"{QUERY_WEIGHT}_up"] @ before[f"{QUERY_WEIGHT}_down"]
    assert np.allclose(load_weights(tmp_path / "model")[QUERY_WEIGHT], merged)


def test_a_run_with_adapters_resumes_to_the_same_model(cli, encoder, tmp_path, monkeypatch, skip_export):
    flags = (*ADAPTER_FLAGS, "--checkpoint", "--checkpoint-seconds", 0, "--max-len", 6)
    cli(*build_train_arguments(tmp_path / "unbroken", encoder, *flags))
    interrupt_training(monkeypatch, after_steps=3)
    assert cli(*build_train_arguments(tmp_path / "resumed", encoder, *flags)).status != 0
    cli(*build_train_arguments(tmp_path / "resumed", encoder, *flags))
    resumed = load_weights(tmp_path / "resumed")
    assert all(np.array_equal(value, resumed[name]) for name, value in load_weights(tmp_path / "unbroken").items())


@requires_avx2
@pytest.mark.parametrize("seed", range(3))
def test_int8_training_approximates_the_outputs_and_gradients_of_fp32(seed):
    torch.manual_seed(seed)
    layer = AdaptedLinear(torch.nn.Linear(64, 48, bias=bool(seed)), 4)
    torch.nn.init.normal_(layer.weight_up, std=0.05)
    x = torch.randn(2, 5, 64, requires_grad=True)
    # The gradients of tokens differ by orders of magnitude, and that of padding is 0.
    gradient = torch.randn(2, 5, 48) * torch.tensor([1, 1e-3, 1e-9, 1e3, 0])[:, None]

    def run_layer(int8_training):
        layer.int8_training = int8_training
        y = layer(x)
        return y, *torch.autograd.grad(y, x, gradient)

    for _ in range(2):
        for actual, expected in zip(run_layer(True), run_layer(False), strict=True):
            assert not torch.equal(actual, expected)
            assert ((actual - expected).norm(dim=2) <= 0.03 * expected.norm(dim=2) + 1e-20).all()
        layer.weight.normal_(std=0.1)
    layer.eval()
    assert torch.equal(run_layer(True)[0], run_layer(False)[0])


@requires_avx2
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_int8_training_learns_the_sample(cli, encoder, tmp_path, skip_export, precision):
    flags = ("--nodes", "--epochs", 6, "--int8-training", "--precision", precision)
    assert_cli_error(cli(*build_train_arguments(tmp_path / "model", encoder, *flags)), "--lora-rank")
    assert cli(*build_train_arguments(tmp_path / "model", encoder, *flags, *ADAPTER_FLAGS)).status == 0
    assert supar_eds.load(tmp_path / "model").evaluate(SAMPLE_DIRECTORY / "test.conllu", nodes=True)["all"]["f"] > 0.6


def test_init_with_another_encoder_keeps_the_layers_above_it(cli, directory, roberta, tmp_path):
    assert_cli_error(
        cli(*build_train_arguments(tmp_path / "model", roberta, "--init", directory / "full")), "bert", ENCODER_NAME
    )
    assert_cli_error(cli(*build_train_arguments(tmp_path / "model", roberta, "--new-encoder")), "--init")
    flags = ("--init", directory / "full", "--new-encoder", "--lr", 0, "--head-lr", 0, "--n-node-layers", 2)
    assert cli(*build_train_arguments(tmp_path / "model", roberta, *flags)).status == 0
    before = load_weights(directory / "full")
    after = load_weights(tmp_path / "model")
    assert np.array_equal(before["edge_attn.weight"], after["edge_attn.weight"])
    assert np.array_equal(before["node_encoder.biases"], after["node_encoder.biases"][..., :4])
    assert f"{QUERY_WEIGHT}_up" not in after
    assert supar_eds.load(tmp_path / "model").parse("Dogs bark.").nodes
    assert_cli_error(cli(*build_train_arguments(tmp_path / "other", roberta, *flags, "--span", "mean")), "span")


def test_bert_depth_keeps_the_lowest_layers(cli, tmp_path):
    deep_encoder = save_encoder(tmp_path / "deep", "bert", n_layers=3)
    assert cli(*build_train_arguments(tmp_path / "model", deep_encoder, "--bert-depth", 2)).status == 0
    assert {name.split(".")[4] for name in load_weights(tmp_path / "model") if ".encoder.layer." in name} == {"0", "1"}
    assert_cli_error(
        cli(*build_train_arguments(tmp_path / "other", tmp_path / "model", "--bert-depth", 3)), "only 2 layers"
    )


@pytest.mark.parametrize("flag", ["--lora-rank", "--bert-depth"])
def test_bilstm_rejects_transformer_flags(cli, tmp_path, flag):
    assert_cli_error(cli(*build_train_arguments(tmp_path / "model", None, "--encoder", "lstm", flag, 1)), flag)
