"""Smoke tests of the scripts in `eval/`. They run in this process, so that torch is imported once."""

import json
import runpy
import shutil
import sys

import pytest
from parser_examples import ROOT, SAMPLE_DIRECTORY

import supar_eds

EVAL_DIRECTORY = ROOT / "eval"
SCRIPT_NAMES = sorted(path.name for path in EVAL_DIRECTORY.glob("*.py"))
DEV_PATH = SAMPLE_DIRECTORY / "dev.conllu"


@pytest.fixture
def run_script(monkeypatch, capfd, tmp_path):
    """Run a script as `__main__` in `tmp_path`, check its exit status, and return its standard output."""
    monkeypatch.syspath_prepend(EVAL_DIRECTORY)
    monkeypatch.chdir(tmp_path)

    def run_as_main(name, *arguments, expected_status=0):
        path = str(EVAL_DIRECTORY / name)
        monkeypatch.setattr(sys, "argv", [path, *map(str, arguments)])
        capfd.readouterr()
        status = 0
        try:
            runpy.run_path(path, run_name="__main__")
        except SystemExit as error:
            status = error.code or 0
        output = capfd.readouterr()
        assert status == expected_status, output.err
        return output.out

    return run_as_main


def parse_tables(output):
    """Return the body rows of the Markdown tables in `output`, as dictionaries from column name to cell."""
    rows = []
    header = None
    for line in output.splitlines():
        cells = [cell.strip() for cell in line.split("|")[1:-1]]
        if not line.startswith("|"):
            header = None
        elif header is None:
            header = cells
        elif cells[0] != "---":
            rows.append(dict(zip(header, cells, strict=True)))
    return rows


@pytest.mark.parametrize("name", SCRIPT_NAMES)
def test_script_prints_help(run_script, name):
    assert run_script(name, "--help").startswith("usage: ")


@pytest.mark.slow
def test_accuracy_reports_dev_sets_separately_and_agrees_with_error_kinds(run_script, tmp_path):
    (tmp_path / "test").mkdir()
    shutil.copy(DEV_PATH, tmp_path / "dev.conllu")
    shutil.copy(SAMPLE_DIRECTORY / "test.conllu", tmp_path / "test" / "wsj21.conllu")
    supar_eds.write(list(supar_eds.read(DEV_PATH))[:5], tmp_path / "dev-blogs.conllu")
    dev, blogs, test = parse_tables(run_script("accuracy.py", tmp_path))
    assert (dev["dev"], dev["sentences"]) == ("dev", "30")
    assert (blogs["out-of-domain dev"], blogs["sentences"]) == ("dev-blogs", "5")
    assert test["test profile"] == "wsj21"
    *_, total = parse_tables(run_script("error_kinds.py", DEV_PATH, "--models", "en-fast"))
    assert float(dev["EDM"]) + float(total["en-fast"]) == pytest.approx(100, abs=0.011)


@pytest.mark.parametrize("name", ["accuracy.py", "benchmark.py", "bench_scoring.py"])
def test_script_rejects_a_directory_without_data(run_script, tmp_path, name):
    assert run_script(name, tmp_path, expected_status=1) == ""


def test_calibration_reports_percentages(run_script):
    rows = parse_tables(run_script("calibration.py", DEV_PATH, "--models", "en-fast"))
    assert len(rows) >= 2
    assert all(50 < float(row["correct"]) <= 100 and 0 <= float(row["calibration error"]) < 50 for row in rows)


def test_events_reports_the_agreement_with_gold_graphs(run_script):
    rows = parse_tables(run_script("events.py", "--gold", DEV_PATH))
    assert rows[0]["item"] == "predicate, role and exact phrase"
    assert 50 < float(rows[0]["F1"]) <= 100


def test_tokenized_text_scores_all_tokenization_options(run_script):
    rows = parse_tables(run_script("tokenized_text.py", DEV_PATH))
    assert len(rows) == 4
    assert all(float(row["EDM"]) > 50 for row in rows)


def test_decoders_compares_all_decoders_with_gold(run_script):
    rows = parse_tables(run_script("decoders.py", "en-fast", DEV_PATH, "--nodes"))
    assert [row["decoder"] for row in rows] == ["gold", "greedy", "maxtree", "constrained"]
    assert all(float(row["EDM"]) > 50 for row in rows[1:])


@pytest.mark.slow
def test_lexical_checks_reports_lemmas_and_lists(run_script, tmp_path):
    semi_path = tmp_path / "erg.smi"
    semi_path.write_text("variables:\n  x.\n\nroles:\n  ARG0 : x.\n\npredicates:\n  _dog_n_1 : ARG0 x.\n")
    rows = parse_tables(run_script("lexical_checks.py", "--semi", semi_path, "--lists", 1))
    assert (rows[0]["outcome"], rows[0]["sentences"]) == ("expected lemma", "2")
    assert [row["list length"] for row in rows[4:]] == [str(length) for length in range(2, 13)]


@pytest.mark.parametrize(
    ("expected_lemma", "lemmas", "expected_outcome"),
    [
        ("undo", ["undo"], "expected lemma"),
        ("undo", ["un-", "do"], "its prefix and stem"),
        ("undo", ["do"], "another lemma"),
        ("overlie", ["over-", "lay"], "another lemma"),
        ("carpet", ["car", "pet"], "another lemma"),
        ("undo", [], "no listed predicate"),
    ],
)
def test_lexical_checks_classifies_lemmas(monkeypatch, expected_lemma, lemmas, expected_outcome):
    monkeypatch.syspath_prepend(EVAL_DIRECTORY)
    classify_lemmas = runpy.run_path(str(EVAL_DIRECTORY / "lexical_checks.py"))["classify_lemmas"]
    assert classify_lemmas(expected_lemma, lemmas) == expected_outcome


def test_ucca_semeval_scores_spans_and_ignores_punctuation(run_script, tmp_path):
    pytest.importorskip("ucca")
    anchors = [(0, 4), (5, 9), (10, 11)]
    nodes = [{"id": index, "anchors": [{"from": start, "to": end}]} for index, (start, end) in enumerate(anchors, 2)]
    for name, verb_label, punctuation_parent in (("gold", "P", 1), ("predicted", "S", 0)):
        edges = [(0, 1, "H"), (1, 2, "A"), (1, 3, verb_label), (punctuation_parent, 4, "U")]
        graph = {"id": "1", "framework": "ucca", "input": "Owls hunt .", "tops": [0]}
        graph["nodes"] = [{"id": 0}, {"id": 1}, *nodes]
        graph["edges"] = [dict(zip(("source", "target", "label"), edge, strict=True)) for edge in edges]
        (tmp_path / f"{name}.mrp").write_text(json.dumps(graph))
    rows = parse_tables(run_script("ucca_semeval.py", "gold.mrp", "predicted.mrp"))
    assert (rows[-1]["edges"], rows[-1]["F1"]) == ("all", "66.67")


@pytest.mark.slow
def test_sentence_splitting_scores_all_layouts(run_script, corpora):
    profiles = corpora / "redwoods" / "tsdb" / "gold"
    rows = parse_tables(run_script("sentence_splitting.py", corpora / "ud" / "en_ewt", profiles, "--split", "dev"))
    assert len(rows) == 7
    assert float(rows[0]["WSJ"]) > 90


def test_bench_scoring_times_the_listed_files(run_script, tmp_path):
    (tmp_path / "mrp").mkdir()
    supar_eds.write(supar_eds.read(DEV_PATH), tmp_path / "mrp" / "dev.mrp")
    record = {"metric": "mrp", "gold": "dev.mrp", "system": "dev.mrp"}
    (tmp_path / "mrp" / "mtool-scores.jsonl").write_text(json.dumps(record))
    (row,) = parse_tables(run_script("bench_scoring.py", tmp_path, "--runs", 1, "--copies"))
    assert row["graphs"] == row["proven optimal"] == "30"


@pytest.mark.slow
def test_benchmark_names_the_cpu_and_measures_subprocesses(run_script, tmp_path):
    (tmp_path / "test").mkdir()
    for name in ("train", "test/wsj21", "test/vm32"):
        shutil.copy(DEV_PATH, tmp_path / f"{name}.conllu")
    arguments = ["--sections", "models", "scaling", "--models", "en-fast", "--scaling-size", 40, "--max-cores", 1]
    output = run_script("benchmark.py", tmp_path, *arguments)
    assert "Instruction sets: " in output
    model_row, scaling_row = parse_tables(output)
    assert model_row["model"] == "`en-fast`"
    assert model_row["memory"].endswith(" MB")
    assert (scaling_row["cores"], scaling_row["sentences"]) == ("1", "40")
    assert float(scaling_row["serial share"].removesuffix("%")) > 0


@pytest.mark.slow
def test_bench_batching_trains_at_all_batch_sizes(run_script, tmp_path):
    (row,) = parse_tables(run_script("bench_batching.py", DEV_PATH, "-n", 2, "-t", 1))
    assert row["seconds, by batch size"] == "eds"
    assert (tmp_path / "batching.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_bench_gpu_training_runs_all_trainers_on_the_cpu(run_script, encoder):
    rows = parse_tables(run_script("bench_gpu_training.py", DEV_PATH, "-n", 2, "--bert", encoder))
    assert [row["trainer"] for row in rows] == ["CUDA graphs", "eager steps", "upstream SuPar"]


@pytest.mark.slow
def test_bench_runtimes_runs_torch_and_onnx(run_script):
    rows = parse_tables(run_script("bench_runtimes.py", DEV_PATH, "--count", 2))
    assert [row["runtime"] for row in rows[:3]] == ["torch bf16", "torch int8", "ONNX Runtime int8"]


@pytest.mark.slow
def test_upstream_worker_trains_and_predicts(run_script, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    from common.token_graphs import collapse_to_tokens

    data_path = tmp_path / "tokens.conllu"
    data_path.write_text("".join(map(collapse_to_tokens, list(supar_eds.read(DEV_PATH))[:3])))
    for arguments in (
        ["train", tmp_path / "model", data_path, "lstm", 100],
        ["predict", tmp_path / "model", data_path],
    ):
        (seconds,) = json.loads(run_script("benchmark_upstream.py", *arguments).splitlines()[-1])
        assert seconds > 0
