"""`supar-eds parse` and `parser.parse`, with the bundled model."""

import dataclasses
import gzip
import json
import pickle
import random

import pytest
from delphin.codecs import eds, edsjson, edspenman
from parser_examples import ROOT, SAMPLE_DIRECTORY, assert_cli_error, assert_well_formed, get_triples

import supar_eds
from supar_eds.errors import SettingsError, TooLongError


@pytest.fixture
def parse(cli, tmp_path):
    def run_parse(*arguments):
        result = cli("parse", *arguments, "-o", tmp_path / "parsed.conllu")
        assert (result.status, result.out, result.err) == (0, "", "")
        return list(supar_eds.read(tmp_path / "parsed.conllu"))

    return run_parse


def get_anchored_labels(graph):
    return {(node.label, graph.text[slice(*node.span)]) for node in graph.nodes if node.span}


def test_parse_writes_expected_eds_for_a_simple_sentence(cli):
    (graph,) = eds.loads(cli("parse", "The dog chased a cat.", "--to", "eds").out)
    top_node = graph[graph.top]
    assert (top_node.predicate, top_node.cfrom, top_node.cto, top_node.properties["TENSE"]) == (
        "_chase_v_1",
        8,
        14,
        "past",
    )
    assert [graph[top_node.edges[role]].predicate for role in ("ARG1", "ARG2")] == ["_dog_n_1", "_cat_n_1"]
    assert len(graph.nodes) == 5


def test_parse_predicts_cargs_prefixes_and_unknown_words(en_fast):
    graph = en_fast.parse("Noor unlocked two million blorks in Nov. 1988.")
    assert {"Noor", "2", "1000000", "Nov", "1988"} <= {node.carg for node in graph.nodes}
    labels = {node.label for node in graph.nodes}
    assert {"_un-_a_rvrs", "_lock_v_cause", "_blorks/nns_u_unknown"} <= labels


def test_anchors_are_code_point_offsets(en_fast):
    text = "  “Zoe\u0308’s café\u00a0serves\u2003👩\u200d🍳 good\tsoup,” José said. "
    graph = en_fast.parse(text)
    assert graph.text == text
    assert {
        ("_serve_v_1", "serves"),
        ("_soup_n_1", "soup"),
        ("named", "José"),
        ("named", "Zoe\u0308"),
    } <= get_anchored_labels(graph)


@pytest.mark.slow
def test_random_text_parses_to_graphs_in_every_format(cli, tmp_path):
    rng = random.Random(1)
    fragments = [
        "the",
        "dog",
        "runs",
        "n't",
        "and",
        "Kim",
        "3,5",
        "naïve",
        "e\u0301",
        "😀",
        "中文",
        "عرب",
        "\u200b",
        "\x07",
    ]
    fragments += [*"\"'\\|:,()[]{}<>#_=/-.?", *[" "] * 20, "\t", "\u2028"]
    texts = [text for _ in range(150) if (text := "".join(rng.choices(fragments, k=rng.randint(1, 20)))).strip()]
    (tmp_path / "in.txt").write_text("\n".join(texts), encoding="utf-8")
    for extension, codec in (("conllu", None), ("mrp", None), ("eds", eds), ("json", edsjson), ("penman", edspenman)):
        output = tmp_path / f"out.{extension}"
        assert cli("parse", "-i", tmp_path / "in.txt", "--lines", "-o", output).status == 0
        graphs = list(supar_eds.read(output))
        assert len(graphs) == len(texts)
        assert extension == "eds" or [graph.text for graph in graphs] == texts
        for graph, delphin_graph in zip(graphs, codec.load(output), strict=True) if codec else ():
            assert len(delphin_graph.nodes) == len(graph.nodes) or not graph.nodes
    for graph in supar_eds.read(tmp_path / "out.conllu"):
        assert_well_formed(graph)
        assert graph.nodes or not graph.text.strip("\u200b\x07 \t\u2028")
        assert get_triples(supar_eds.from_eds(supar_eds.to_eds(graph))) == get_triples(graph)


MULTILINE_TEXT = "Dr. Ada came. She sang\nuntil noon.\n\nWe left"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], ["Dr. Ada came.", "She sang\nuntil noon.", "We left"]),
        (["--lines"], ["Dr. Ada came. She sang", "until noon.", "We left"]),
        (["--wrapped"], ["Dr. Ada came.", "She sang\nuntil noon.", "We left"]),
    ],
)
def test_layout_flags_apply_to_arguments_and_to_files_with_bom_and_crlf(parse, tmp_path, flags, expected):
    file_content = b"\xef\xbb\xbf" + f"\n{MULTILINE_TEXT}\n \n".replace("\n", "\r\n").encode()
    (tmp_path / "IN.TXT").write_bytes(file_content)
    (tmp_path / "notes.gz").write_bytes(gzip.compress(file_content))
    for source in ([MULTILINE_TEXT], ["-i", tmp_path / "IN.TXT"], ["-i", tmp_path / "notes.gz"]):
        assert [(graph.id, graph.text) for graph in parse(*source, *flags)] == [
            (str(number), text) for number, text in enumerate(expected, 1)
        ]


@pytest.mark.parametrize(
    "sentences",
    [
        ['He said, "We came.', 'We left."', "It rained."],
        ["The '90s were good.", "We left.", "The boys' dog ran."],
        ['He is 6" tall.', 'It is 5" wide.'],
        ["1. Open the box."],
        ['"Really?" he asked.', "“Yes,” she said."],
    ],
)
def test_split_sentences_handles_quotes_and_list_numbers(sentences):
    assert supar_eds.split_sentences(" ".join(sentences)) == sentences


def test_diacritics_ligatures_and_soft_hyphens_do_not_change_predicates(en_fast):
    ascii_graph, unicode_graph = en_fast.parse(
        ["The company owns a cafe and an office.", "The com\xadpany owns a café and an ofﬁce."]
    )
    assert [node.label for node in unicode_graph.nodes] == [node.label for node in ascii_graph.nodes]


def test_subword_count_of_a_long_token_is_bounded(en_fast):
    assert len(en_fast.transform.encode_graph(supar_eds.Graph(text="中" * 10_000))) < 20


def test_invalid_utf8_reports_line_number_after_writing_earlier_graphs(cli, tmp_path):
    (tmp_path / "in.txt").write_bytes((b"Hi" + b" " * 500 + b"\n") * 100 + b"caf\xe9\n")
    result = cli("parse", "-i", tmp_path / "in.txt")
    assert_cli_error(result, "in.txt:101:")
    assert result.out.count("# sent_id") > 80


def test_parse_and_predict_raise_type_error_for_wrong_input_types(en_fast):
    with pytest.raises(TypeError, match="sentence 2 is of type float"):
        en_fast.parse(["Hi.", float("nan")])
    with pytest.raises(TypeError, match="supar_eds.Graph"):
        en_fast.predict(["Hi."])


def test_pickled_parser_predicts_the_same_graph(en_fast, tmp_path):
    (tmp_path / "in.txt").write_text("Dogs bark.\n")
    restored_parser = pickle.loads(pickle.dumps(supar_eds.load(device=-1)))
    assert get_triples(restored_parser.predict(tmp_path / "in.txt")[0]) == get_triples(en_fast.parse("Dogs bark."))


def test_split_sentences_drops_only_whitespace_between_sentences():
    rng = random.Random(1)
    fragments = [
        "Ada",
        "sang",
        "Mr.",
        "U.S.",
        "é😀",
        ".",
        "!",
        "?",
        '"',
        "”",
        "(",
        ")",
        " ",
        " ",
        " ",
        "\n",
        "\u00a0",
        "\u2029",
    ]
    for _ in range(3000):
        remaining_text = text = "".join(rng.choices(fragments, k=rng.randint(1, 15)))
        for index, sentence in enumerate(supar_eds.split_sentences(text)):
            assert not index or remaining_text[0].isspace()
            remaining_text = remaining_text.lstrip() if index else remaining_text
            assert remaining_text.startswith(sentence), text
            remaining_text = remaining_text[len(sentence) :]
        assert not remaining_text


def test_a_graph_file_keeps_its_ids_and_texts(parse):
    gold = list(supar_eds.read(SAMPLE_DIRECTORY / "dev.conllu"))
    assert [(graph.id, graph.text) for graph in parse("-i", SAMPLE_DIRECTORY / "dev.conllu")] == [
        (graph.id, graph.text) for graph in gold
    ]


def test_predict_accepts_text_files(cli, tmp_path):
    (tmp_path / "in.txt").write_text("Dogs bark.\nCats do not.\n")
    predicted = cli("biaffine_sdp", "predict", "-p", "en-fast", "--data", tmp_path / "in.txt")
    assert predicted.out == cli("parse", (tmp_path / "in.txt").read_text()).out != ""


def test_prob_covers_nodes_edges_and_the_top(parse):
    (graph,) = parse("Dogs bark.", "--prob")
    probabilities = [item.probability for item in (*graph.nodes, *graph.edges)] + list(graph.top_probabilities)
    assert len(probabilities) == 6
    assert all(0.3 < probability <= 1 for probability in probabilities)


def test_sentence_longer_than_the_encoder_window_is_not_truncated(en_fast):
    graph = en_fast.parse(", and ".join(["the old farmer from Tbilisi sold seventeen xylographs"] * 60) + " to a dog.")
    assert len(en_fast.transform.encode_graph(graph)) > en_fast.transform.FORM.subword_tokenizer.window
    assert ("_dog_n_1", "dog") in get_anchored_labels(graph)
    assert [node.label for node in graph.nodes].count("_farmer_n_1") >= 55
    assert_well_formed(graph)


def test_oversized_sentences_are_reported_and_skipped(cli, tmp_path, en_fast):
    (tmp_path / "in.txt").write_text(f"Dogs bark.\n{'word ' * 1001}\n{'x' * 1_000_000}\nCats purr.\n")
    result = cli("parse", "-i", tmp_path / "in.txt", "-o", tmp_path / "out.mrp")
    assert result.status == 1
    assert "sentence 2 ('word word" in result.err
    assert "sentence 3 ('xxx" in result.err
    assert [graph.id for graph in supar_eds.read(tmp_path / "out.mrp")] == ["1", "4"]
    with pytest.raises(TooLongError, match="the limit is 1,000"):
        en_fast.parse("word " * 1001)
    gold = [
        dataclasses.replace(en_fast.parse("Dogs bark."), text="Dogs bark." + " !" * extra_token_count)
        for extra_token_count in (1000, 0)
    ]
    assert en_fast.evaluate(gold, nodes=True)["all"]["r"] == 0.5


def test_a_graph_does_not_depend_on_its_batch(en_fast):
    texts = [graph.text for graph in supar_eds.read(SAMPLE_DIRECTORY / "dev.conllu")]
    assert list(map(get_triples, en_fast.parse(texts))) == [get_triples(en_fast.parse(text)) for text in texts]
    assert en_fast.parse([]) == []


def test_invalid_arguments_report_an_error_and_write_no_file(cli, tmp_path):
    output = ["-o", tmp_path / "out.conllu"]
    for name, content in (("latin.txt", "Fine.\nCafé.".encode("latin-1")), ("wide.txt", "Fine.\n".encode("utf-16-le"))):
        (tmp_path / name).write_bytes(content)
        assert_cli_error(cli("parse", "-i", tmp_path / name, *output), name, "UTF-8")
    assert_cli_error(cli("parse", "-i", tmp_path / "missing.txt", *output), "missing.txt")
    assert_cli_error(cli("parse", "Hi.", "-i", tmp_path / "latin.txt", *output), "not both")
    assert_cli_error(cli("parse", tmp_path / "latin.txt"), "-i")
    assert_cli_error(cli("parse", "Hi.", "--to", "xml"), "xml")
    assert_cli_error(cli("parse", "Hi.", "-o", tmp_path / "out.txt"), "cannot store graphs")
    assert_cli_error(cli("parse", "Caf\udce9.", *output), "not a Unicode character")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["latin.txt", "wide.txt"]


@pytest.mark.parametrize(
    "argument",
    [
        "notes.txt",
        "NOTES.TXT",
        "corpus.conlu",
        "data/dev.mrp.gz",
        "./notes",
        "~/notes",
        "books/my novel.txt",
        "books/a",
    ],
)
def test_parse_rejects_missing_file_name_as_text(cli, tmp_path, monkeypatch, argument):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "books").mkdir()
    result = cli("parse", argument)
    assert_cli_error(result, argument, "no such file", "-i")
    assert result.out == ""


def test_parse_accepts_text_that_contains_file_names(parse):
    texts = ["Open notes.txt", "Stop.", "U.S.", "and/or", "3.14", "https://example.org/a.html", "/ is a slash."]
    assert [graph.text for graph in parse(*texts)] == texts


def test_predict_does_not_overwrite_its_input(cli, en_fast, tmp_path):
    gold = tmp_path / "gold.conllu"
    gold.write_bytes((SAMPLE_DIRECTORY / "dev.conllu").read_bytes())
    (tmp_path / "link.conllu").symlink_to(gold)
    for data in (gold, str(tmp_path / "link.conllu"), supar_eds.read(gold)):
        with pytest.raises(SettingsError, match="gold.conllu is the input too"):
            en_fast.predict(data, pred=gold)
    assert_cli_error(cli("biaffine_sdp", "predict", "-p", "en-fast", "--data", gold, "--pred", gold), "the input too")
    assert_cli_error(cli("parse", "-i", gold, "-o", gold), "the input too")
    assert gold.read_bytes() == (SAMPLE_DIRECTORY / "dev.conllu").read_bytes()
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("file_name", ["graphs.txt", "graphs"])
def test_parse_and_predict_detect_graphs_after_free_comment(cli, parse, en_fast, tmp_path, file_name):
    path = tmp_path / file_name
    path.write_text("# This is my corpus\n" + (SAMPLE_DIRECTORY / "dev.conllu").read_text())
    gold = list(supar_eds.read(SAMPLE_DIRECTORY / "dev.conllu"))
    assert [(graph.id, graph.text) for graph in parse("-i", path)] == [(graph.id, graph.text) for graph in gold]
    assert list(map(get_triples, en_fast.predict(path))) == list(map(get_triples, en_fast.predict(gold)))


def test_en_fast_size_is_within_30_megabytes():
    assert sum(path.stat().st_size for path in (ROOT / "supar_eds/models/en-fast").iterdir()) <= 30_000_000


@pytest.fixture(scope="module")
def wsj21_graphs(corpora):
    return list(supar_eds.read(corpora / "redwoods/tsdb/gold/wsj21"))


@pytest.mark.slow
@pytest.mark.parametrize(("model", "stride", "edm"), [("en-fast", 1, 0.93), ("en-accurate", 3, 0.94)])
def test_bundled_models_reach_minimum_edm(cli, tmp_path, wsj21_graphs, model, stride, edm):
    supar_eds.write(wsj21_graphs[::stride], tmp_path / "gold.conllu")
    arguments = ["biaffine_sdp", "evaluate", "-p", model, "--data", tmp_path / "gold.conllu", "--json"]
    assert json.loads(cli(*arguments, "--nodes").out)["all"]["f"] >= edm
    assert json.loads(cli(*arguments).out)["all"]["f"] >= 0.986
