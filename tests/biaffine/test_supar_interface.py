"""SuPar's command lines, config keys and Python calls."""

import dataclasses
import inspect
import json
import pickle
import urllib.error

import pytest
import supar
import torch
from parser_examples import SAMPLE_DIRECTORY, assert_cli_error, build_train_arguments, load_weights
from supar.models import BiaffineSemanticDependencyModel
from supar.utils import Config, Dataset

import supar_eds
from supar_eds.biaffine.parser import SpanBiaffineParser
from supar_eds.biaffine.settings import BiaffineSettings
from supar_eds.biaffine.supar_parser import BiaffineSemanticDependencyParser
from supar_eds.errors import InputError, ModelError, SettingsError
from supar_eds.nn.pretrained import PretrainedEncoder
from supar_eds.preprocessing.encoder_input import EncoderInputBuilder
from supar_eds.storage.model_directory import ModelDirectory
from supar_eds.tokens import tokenize_text

pytestmark = pytest.mark.slow

MODEL_PARAMETERS = inspect.signature(BiaffineSemanticDependencyModel).parameters.values()
# Every parameter of SuPar's model that has a default, and every other key that its `build` and `train` read.
CONFIG = {
    parameter.name: parameter.default
    for parameter in MODEL_PARAMETERS
    if parameter.default not in (inspect.Parameter.empty, None)
} | {
    "n_lstm_hidden": 16,
    "n_lstm_layers": 2,
    "n_edge_mlp": 16,
    "n_label_mlp": 16,
    "n_char_hidden": 8,
    "elmo_dropout": 0.5,
    "lr": 5e-3,
    "lr_rate": 20,
    "mu": 0.0,
    "nu": 0.95,
    "eps": 1e-12,
    "weight_decay": 3e-9,
    "clip": 5.0,
    "decay": 0.75,
    "decay_steps": 5000,
    "warmup": 0.1,
    "min_freq": 2,
    "fix_len": 20,
    "batch_size": 100,
    "epochs": 3,
    "patience": 100,
    "update_steps": 1,
}
TOKENS = [("Otters", "otter", "N"), ("paint", "paint", "V")]


def write_config(path, **changes):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("[Network]\n" + "".join(f"{name} = {value!r}\n" for name, value in (CONFIG | changes).items()))
    return path


@pytest.fixture(scope="module")
def train_path(synthetic_corpora):
    return synthetic_corpora["ud", "train"]


@pytest.fixture(scope="module")
def dev_path(synthetic_corpora):
    return synthetic_corpora["ud", "dev"]


@pytest.fixture
def parser(tmp_path, train_path):
    return SpanBiaffineParser.build(path=tmp_path / "model", train=train_path, build=True, n_node_hidden=16, **CONFIG)


@pytest.mark.parametrize("uses_lstm", [True, False])
def test_supar_command_lines_run(cli, tmp_path, monkeypatch, encoder, train_path, dev_path, uses_lstm):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    write_config(tmp_path / ".cache" / "supar" / supar.CONFIG["github"]["biaffine-sdp-en"].rpartition("/")[2])
    (tmp_path / "vectors.txt").write_text("otter 1 -1\nunk -1 1\n")
    common_flags = ["-c", "biaffine-sdp-en", "-d", "0", "-p", "model"]
    lstm_flags = ["-f", "tag", "char", "lemma", "--embed", "vectors.txt", "--unk", "unk", "--epochs", 8]
    bert_flags = f"--encoder=bert --bert={encoder} --lr=2e-3 --lr-rate=1 --batch_size=100 --update-steps=1".split()
    files = ["--train", train_path, "--dev", dev_path, "--test", dev_path]
    result = cli("biaffine_sdp", "train", "-b", *common_flags, *files, *(lstm_flags if uses_lstm else bert_flags))
    assert result.status == 0, result.err
    assert ("n_bert_layers" if uses_lstm else "n_lstm_hidden") in result.err.partition("no effect")[2].split("\n")[0]
    assert supar_eds.load("model", precision="int8").evaluate(dev_path)["all"]["f"] > 0.5
    evaluated = cli("biaffine_sdp", "evaluate", *common_flags, "--data", dev_path, "--json")
    assert json.loads(evaluated.out)["all"]["f"] > 0.5
    assert cli("biaffine_sdp", "predict", *common_flags, "--data", dev_path, "--pred", "pred.conllu").status == 0
    assert any(graph.edges for graph in supar_eds.read("pred.conllu"))
    weights = load_weights("model")
    if uses_lstm:
        assert weights["encoder.embedding.pretrained.weight"][1].tolist() == [-1, 1]
        assert weights["encoder.embedding.projection.weight"].shape == (125, 2)
    else:
        assert ModelDirectory.open_model("model").metadata["transform"]["pieces"]["max_token_subwords"] == 20


def test_features_imply_the_lstm_encoder():
    assert BiaffineSettings.translate_values({"feat": ["tag"]})["encoder"] == "lstm"
    assert BiaffineSettings.translate_values({"epochs": 1}) == {"epochs": 1}


def test_settings_can_be_read_by_key(parser):
    assert parser.args["seed"] == parser.args.seed
    with pytest.raises(KeyError, match="apply_changes"):
        parser.args["apply_changes"]


def test_unsupported_keys_are_reported_together(cli, tmp_path):
    arguments = build_train_arguments(tmp_path / "model", None, "-c", write_config(tmp_path / "run.ini", freeze=False))
    result = cli(*arguments, "-f", "elmo", "bert")
    assert_cli_error(result, "feat elmo, elmo, elmo_bos_eos, elmo_dropout", "use --feat bert", "freeze = False")


def test_failed_config_download_reports_the_url(cli, tmp_path, monkeypatch):
    def raise_url_error(*arguments, **keywords):
        raise urllib.error.URLError("offline")

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", raise_url_error)
    result = cli(*build_train_arguments(tmp_path / "model", None, "-c", "biaffine-sdp-en"))
    assert result.status == 1
    assert f"cannot download {supar.CONFIG['github']['biaffine-sdp-en']}" in result.err


def test_pickled_models_are_rejected(cli, tmp_path, dev_path):
    torch.save({"name": "biaffine-semantic-dependency"}, tmp_path / "archive")
    (tmp_path / "plain").write_bytes(pickle.dumps({}))
    for path in (tmp_path / "archive", tmp_path / "plain", "biaffine-sdp-en"):
        assert_cli_error(cli("biaffine_sdp", "evaluate", "-p", path, "--data", dev_path), "unpickling can run code")
        for load_model in (SpanBiaffineParser.load, supar_eds.load):
            with pytest.raises(ModelError, match="pickled"):
                load_model(path)


def test_python_calls_accept_supar_keywords(parser, tmp_path, train_path, dev_path, skip_export):
    with pytest.raises(SettingsError, match="n_edge_mlp"):
        parser.train(train_path, dev_path, n_edge_mlp=8)
    parser.train(train_path, dev_path, dev_path, **CONFIG | {"epochs": 2}, buckets=4, verbose=False)
    loaded = SpanBiaffineParser.load(tmp_path / "model", reload=False, src="github")
    assert len(loaded.history) == 2
    assert loaded.evaluate(dev_path, buckets=8, batch_size=7, verbose=False) == loaded.evaluate(dev_path)
    (graph,) = loaded.predict([TOKENS], lang=None, prob=True, batch_size=5000, verbose=False)
    assert [node.label for node in graph.nodes] == ["otter", "paint"]
    assert graph.top_probabilities
    loaded.predict([TOKENS], tmp_path / "pred.conllu")
    assert (tmp_path / "pred.conllu").read_text().startswith("1\tOtters\totter\t_\tN\t")
    with pytest.raises(SettingsError, match="did you mean batch_size"):
        loaded.evaluate(dev_path, batchsize=7)


def test_supar_parser_class_returns_supar_types(tmp_path, train_path, dev_path, skip_export):
    model_path = tmp_path / "model"
    args = Config.load(
        conf=str(write_config(tmp_path / "run.ini", epochs=2, n_node_hidden=16)),
        mode="train",
        path=model_path,
        build=True,
        train=train_path,
        dev=dev_path,
        test=dev_path,
    )
    BiaffineSemanticDependencyParser.build(**args).train(**args)
    parser = BiaffineSemanticDependencyParser.load(model_path)
    loss, metric = parser.evaluate(dev_path, 8, 5000, verbose=False)
    scores = supar_eds.load(model_path).evaluate(dev_path)
    assert metric.tp == scores["labeled"]["c"] + scores["tops"]["c"] > 0
    assert metric.gold == scores["labeled"]["g"] + scores["tops"]["g"]
    loader = Dataset(parser.transform, dev_path).build(10**6).loader
    assert loss == pytest.approx(parser._evaluate(loader)[0], rel=1e-3)

    graph = next(iter(supar_eds.read(dev_path)))
    relabeled = dataclasses.replace(graph, edges=tuple(edge._replace(label="unseen") for edge in graph.edges))
    assert parser.evaluate([relabeled])[1].gold == len(graph.edges) + len(graph.tops)

    dataset = parser.predict([TOKENS], tmp_path / "pred.conllu", None, verbose=False)
    assert isinstance(dataset, Dataset)
    assert len(dataset[0]) == len(TOKENS)
    assert f"{dataset[0]}\n" == (tmp_path / "pred.conllu").read_text()
    assert dataset.graph == supar_eds.load(model_path).predict([TOKENS])
    with pytest.raises(ModelError, match="use SpanBiaffineParser"):
        BiaffineSemanticDependencyParser.load("en-fast")


def test_text_model_predicts_token_lists_and_raw_sentences(en_fast):
    expected = en_fast.parse(["She enjoys tennis"])
    assert expected[0].edges
    assert en_fast.predict([["She", "enjoys", "tennis"]]) == expected
    assert en_fast.predict(["She", "enjoys", "tennis"]) == expected
    assert en_fast.predict("She enjoys tennis", lang="en") == expected
    with pytest.raises(TypeError, match="Graph"):
        en_fast.predict(["She enjoys tennis", "He does not"])
    with pytest.raises(SettingsError, match="lang"):
        en_fast.predict("Sie spielt", lang="de")


@pytest.mark.parametrize("sentences", [[["a"], []], [["a\tb"]], [[""]], [[("a", "b", "c", "d")]], [["a"], "b"], [[1]]])
def test_invalid_token_lists_are_rejected(en_fast, sentences):
    with pytest.raises(InputError, match=r"sentence \d"):
        en_fast.predict(sentences)


def test_dataset_works_with_the_epoch_methods(parser, tmp_path, train_path, dev_path):
    train_loader = Dataset(parser.transform, train_path).build(100, 2, True).loader
    dev_loader = Dataset(parser.transform, dev_path).build(100, 2).loader
    initial_loss, initial_metric = parser._evaluate(dev_loader)
    for _ in range(3):
        parser._train(train_loader)
    loss, metric = parser._evaluate(dev_loader)
    assert loss < initial_loss
    assert metric.score > initial_metric.score + 0.2
    parser.transform.eval()
    dataset = Dataset(parser.transform, [TOKENS]).build(100)
    assert parser._predict(dataset.loader) == {"graphs": parser.predict([TOKENS])}
    parser.transform.save(tmp_path / "saved.conllu", dataset.sentences)
    assert list(supar_eds.read(tmp_path / "saved.conllu")) == dataset.graph
    with pytest.raises(InputError, match="no targets"):
        parser._train(dataset.loader)


@pytest.mark.parametrize("model_name", ["edge_model", "text_model"])
def test_model_methods_run_on_a_dataset_batch(request, model_name):
    parser = SpanBiaffineParser.load(request.getfixturevalue(model_name))
    model = parser.model.eval()
    (batch,) = next(iter(Dataset(parser.transform, SAMPLE_DIRECTORY / "dev.conllu").build(100).loader))
    assert model.embed(*(batch[name] for name in model.input_names)).shape == (*batch["pieces"].shape, 48)
    scores = model(batch)
    assert model.loss(scores, batch) > 0
    assert all(map(len, model.decode(scores["s_edge"], batch["node_mask"])))
    assert model.load_pretrained(None) is model
    with pytest.raises(ModelError, match="no word vectors"):
        model.load_pretrained(torch.zeros(3, 2))


def test_load_pretrained_replaces_word_vectors(tmp_path, train_path):
    (tmp_path / "vectors.txt").write_text("otter 1 -1\n")
    model = SpanBiaffineParser.build(tmp_path / "model", train_path, embed=tmp_path / "vectors.txt").model
    assert model.load_pretrained(torch.ones(3, 2)).encoder.embedding.pretrained.weight.eq(1).all()
    with pytest.raises(InputError, match="no vector for --unk"):
        SpanBiaffineParser.build(tmp_path / "model", train_path, embed=tmp_path / "vectors.txt", unk="unk")


def test_saved_checkpoint_resumes(parser, tmp_path, dev_path, skip_export):
    parser.save_checkpoint(tmp_path / "copy")
    resumed = SpanBiaffineParser.load(tmp_path / "copy", checkpoint=True)
    torch.testing.assert_close(resumed.model.state_dict(), parser.model.state_dict())
    assert resumed.train(dev_path, dev_path, epochs=1)["epoch"] == 1
    assert supar_eds.load(tmp_path / "copy").predict([TOKENS])


def test_decay_follows_supar_schedule(tmp_path, dev_path, monkeypatch, skip_export):
    rates = []
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda self: rates.append(float(self.param_groups[0]["lr"])))
    settings = CONFIG | {"decay": 0.25, "decay_steps": 2, "epochs": 2}
    SpanBiaffineParser.build(tmp_path / "model", dev_path, **settings).train(dev_path, dev_path)
    assert len(rates) > 2
    assert rates == pytest.approx([5e-3 * 0.5**step for step in range(len(rates))])


def test_lr_rate_multiplies_the_encoder_rate(tmp_path, encoder, dev_path):
    parser = SpanBiaffineParser.build(tmp_path / "model", dev_path, bert=encoder, lr=5e-5, lr_rate=20)
    assert parser._get_learning_rates() == pytest.approx({"encoder.bert.": 5e-5, "": 1e-3})


@pytest.mark.parametrize("repeat_count", [1, 9])
def test_mean_pooling_averages_subwords_across_windows(edge_model, repeat_count):
    parser = SpanBiaffineParser.load(edge_model)
    input_builder: EncoderInputBuilder = parser.transform.FORM
    text = "a qwertyuiopas zx asdfghjklzx " * repeat_count
    encoder_input = input_builder(text, tokenize_text(text))
    batch = {name: torch.from_numpy(array) for name, array in input_builder.collate_inputs([encoder_input]).items()}
    encoder = PretrainedEncoder(parser.encoder_config, 1, 0.0, 0.0, "mean", False)
    ids = batch["pieces"].float()
    actual = encoder._average_subwords(ids.reshape(-1, 1), batch["first"], batch["last"])
    subwords = encoder_input.subwords
    expected = [subwords.ids[subwords.token_indices == index].mean() for index in range(len(subwords.first))]
    assert actual.flatten().tolist() == pytest.approx(expected, rel=1e-5)
