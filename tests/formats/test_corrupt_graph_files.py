import gzip
import random
import re

import pytest
from graph_views import SAMPLE_FILES_DIRECTORY, normalize_order

from supar_eds import formats
from supar_eds.errors import InputError
from supar_eds.formats import registry

SAMPLE_PATHS = sorted(SAMPLE_FILES_DIRECTORY.iterdir())


@pytest.mark.parametrize(
    ("sample", "old", "new", "line", "cause"),
    [
        ("spans.conllu", "\tAnchor=13:15\n6", "\n6", 7, "expected 10 tab-separated columns, found 9"),
        ("spans.conllu", "4:ARG1", "9:ARG1", 5, "missing node 9"),
        ("spans.conllu", "4:ARG1", "ARG1", 5, "DEPS must be"),
        ("spans.conllu", "Anchor=4:6", "Anchor=4:60", 13, "anchor 4:60 is outside the text"),
        ("spans.conllu", "Anchor=4:6", "Anchor=6:4", 13, "ends before it starts"),
        ("spans.conllu", "Anchor=4:6", "Anchor=4-6", 13, "START:END"),
        ("spans.conllu", "6\tit", "5\tit", 8, "duplicate node id 5"),
        ("spans.conllu", "15\n\n", "15\n", 9, "a blank line must end each graph"),
        ("words.conllu", "7.1:cc", "7.2:cc", 10, "missing node 7.2"),
        ("words.conllu", "\t7\tcc", "\t70\tcc", 10, "missing node 70"),
        ("words.conllu", "2-3", "2-30", 5, "lacks its words"),
        ("graphs.mrp", '"target": 3', '"target": 4', 1, "missing node 4"),
        ("graphs.mrp", '"to": 3}', '"to": 4}', 2, "outside the text"),
        ("graphs.mrp", '{"id": 3,', '{"id": 0,', 1, "duplicate node id 0"),
        ("graphs.mrp", '["Ada"]', "[]", 2, "1 properties but 0 values"),
        ("graphs.mrp", '"tops": [1]', '"tops": [2]', 2, "the top is the missing node 2"),
        ("graphs.mrp", '"time"', '"sdp.tokens"', 1, "`sdp.tokens` is invalid"),
        ("tokens.dm.sdp", "\tBV", "", 4, "one for each of 2 predicates"),
        ("graphs.eds", "ARG1 x3", "ARG1 x4", 5, "missing node x4"),
        ("graphs.eds", "x3:named", "e2:named", 2, "duplicate node id e2"),
        ("graphs.json", '"ARG1": "e3"', '"ARG1": "e9"', 3, "missing node e9"),
        ("graphs.penman", ":ARG2 x1", ":ARG2 x9", None, "missing node x9"),
        ("graphs.amr", "(g / grey)", "(h / grey)", 4, "duplicate node id h"),
        ("graphs.amr", "grey)))", "grey))))", 12, "expected ( to start a graph"),
        ("graphs.amr", ":ARG0 m", ":ARG0", 19, "nothing follows :ARG0"),
        ("columns.thesis", "2\t3\t0", "2\t5\t0", 4, "not within the 4 tokens"),
        ("readings.mrs", " ARG0: e2 ] >", " ] >", 2, "_drizzle_v_1 has no ARG0"),
        ("readings.mrs", "INDEX: e2\n", "INDEX: <\n", 3, "malformed MRS"),
    ],
)
def test_an_error_names_file_line_and_cause(cli, tmp_path, sample, old, new, line, cause):
    source = (SAMPLE_FILES_DIRECTORY / sample).read_text()
    path = tmp_path / sample
    assert old in source
    path.write_text(source.replace(old, new))
    status, _, err = cli("convert", path, "-o", tmp_path / "out.mrp")
    assert status == 1 and err.count("\n") == 1 and cause in err
    assert f"{path}:{line or ''}" in err and not (tmp_path / "out.mrp").exists()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.conllu", "# text = Zoë\n".encode("latin-1"), "not UTF-8"),
        ("a.mrp.gz", b"{}", "gzip"),
        ("a.mrp.gz", gzip.compress((SAMPLE_FILES_DIRECTORY / "graphs.mrp").read_bytes())[:-9], "gzip"),
        ("a.mrp", b'{"input": "\\ud800"}', "not a Unicode character"),
        ("a.mrp", b"[" * 100_000, "nested too deeply"),
        ("a.amr", b"(a :b " * 5000 + b"c" + b")" * 5000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_undecodable_input_reports_one_line_error(cli, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    status, _, err = cli("convert", tmp_path / name)
    assert status == 1 and err.count("\n") == 1 and cause in err


def decode_source(source, sample):
    return list(
        registry.get_input_codec(formats.get_format_from_path(sample)).decode_graphs(
            source.splitlines(keepends=True), sample.name
        )
    )


@pytest.mark.parametrize("sample", SAMPLE_PATHS, ids=lambda path: path.name)
def test_truncation_inside_graph_raises_or_warns(sample, caplog):
    source = sample.read_text()
    expected_graphs = list(map(normalize_order, decode_source(source, sample)))
    for length in range(len(source)):
        caplog.clear()
        try:
            graphs = list(map(normalize_order, decode_source(source[:length], sample)))
        except InputError:
            continue
        if graphs != expected_graphs[: len(graphs)]:
            # Only a tabular format can be well formed after truncation.
            assert sample.suffix in (".conllu", ".sdp", ".thesis"), source[:length]
            assert "check that the file is complete" in caplog.text


@pytest.mark.parametrize("sample", SAMPLE_PATHS, ids=lambda path: path.name)
def test_random_mutations_raise_only_input_error(sample):
    generator = random.Random(sample.name)
    run_mutations(generator, sample.read_text(), sample)
    # MRP serializes the sample's extras, so they are mutated too.
    mrp_source = "".join(formats.dumps(graph, "mrp") for graph in formats.read(sample))
    run_mutations(generator, mrp_source, sample.with_suffix(".mrp"))


def run_mutations(generator, source, sample, mutation_count=300):
    tokens = re.findall(r"\w+|.", source, re.DOTALL)
    replacements = [*tokens, *'\t\n |:=,"\\_-.#()[]{}<>/~²٣', "", "null", "-1", "1.5", "[]", "{}", "9" * 5000]
    for _ in range(mutation_count):
        mutated_tokens = tokens.copy()
        for _ in range(generator.randint(1, 3)):
            start = generator.randrange(len(mutated_tokens))
            mutated_tokens[start : start + generator.choice([0, 1, 1, 4])] = [generator.choice(replacements)]
        try:
            for graph in decode_source("".join(mutated_tokens), sample):
                target = generator.choice(formats.WRITABLE_FORMATS)
                formats.dumps(graph, target)
                list(registry.get_output_codec(target).list_dropped_fields(graph))
        except InputError:
            pass


@pytest.mark.parametrize(
    ("name", "line_numbers"),
    [
        ("columns.thesis", [1]),
        ("graphs.amr", [4, 16]),
        ("graphs.eds", [2, 9]),
        ("graphs.json", [2, 3]),
        ("graphs.mrp", [1, 2]),
        ("graphs.penman", [3, 22]),
        ("parses.ace", [1, 7, 9]),
        ("passage.xml", [4, 10]),
        ("readings.mrs", [1, 2]),
        ("spans.conllu", [1, 10]),
        ("tokens.dm.sdp", [2, 8]),
        ("words.conllu", [1, 15]),
    ],
)
def test_a_graph_has_its_location_for_later_errors(name, line_numbers):
    path = SAMPLE_FILES_DIRECTORY / name
    assert [graph.location for graph in formats.read(path)] == [(str(path), line) for line in line_numbers]


@pytest.mark.parametrize("format_name", ["mrs-json", "simpledmrs", "dmrs-json", "dmrs-penman"])
def test_a_scoped_structure_has_its_location(tmp_path, format_name):
    path = tmp_path / "graphs"
    formats.write(formats.read(SAMPLE_FILES_DIRECTORY / "readings.mrs"), path, format_name)
    first, second = (graph.location for graph in formats.read(path, format_name))
    assert first.path == second.path == str(path)
    assert first.line < second.line <= len(path.read_text().splitlines())
