"""Input from other tools, and edited or truncated input, is read correctly or rejected with its cause."""

import json
from dataclasses import replace
from datetime import datetime

import pytest
from graph_views import SAMPLE_FILES_DIRECTORY

from supar_eds import formats
from supar_eds.errors import InputError
from supar_eds.formats import registry
from supar_eds.graph import Edge, Graph

SPANS = (SAMPLE_FILES_DIRECTORY / "spans.conllu").read_text()
TREE = "1\tTerns\ttern\t_\t_\t_\t2\tnsubj\t_\t_\n2\tdive\tdive\t_\t_\t_\t0\troot\t_\t_\n\n"
MRS = '[ LTOP: h1 RELS: < [ PREDICATE<0:4> LBL: h1 CARG: "VALUE" ARG0: x2 ] > HCONS: < > ]'


def read_graphs(source, format):
    return list(registry.get_input_codec(format).decode_graphs(source.splitlines(keepends=True), "input"))


def assert_input_error(source, format, line, cause):
    with pytest.raises(InputError, match=cause) as error:
        read_graphs(source, format)
    assert error.value.line == line


@pytest.mark.parametrize("sample", sorted(SAMPLE_FILES_DIRECTORY.iterdir()), ids=lambda path: path.name)
def test_concatenated_files_with_boms_read_as_clean_files(sample):
    source = sample.read_text()
    format = formats.get_format_from_path(sample)
    assert read_graphs(f"{source}\ufeff{source}\ufeff", format) == read_graphs(source * 2, format)


@pytest.mark.parametrize("whitespace", ["\t", "\xa0", "\xa0 "])
@pytest.mark.parametrize("format", ["simplemrs", "simpledmrs", "eds", "penman", "dmrs-penman"])
def test_tabs_and_no_break_spaces_separate_symbols(format, whitespace):
    source = formats.dumps(next(formats.read(SAMPLE_FILES_DIRECTORY / "readings.mrs")), format)
    source = "".join(line for line in source.splitlines(keepends=True) if not line.startswith("#"))
    assert read_graphs(source.replace(" ", whitespace), format) == read_graphs(source, format)


@pytest.mark.parametrize("format", ["simplemrs", "ace"])
@pytest.mark.parametrize("whitespace", [" ", "\t", "\xa0"])
@pytest.mark.parametrize("predicate", ["_x\xa0y/NN_U_UNKNOWN", "_x<\xa0y/nn_u_unknown", "_x\xa0y_n_1"])
def test_an_mrs_keeps_no_break_spaces_in_strings_and_predicates(format, whitespace, predicate):
    source = MRS.replace(" ", whitespace).replace("PREDICATE", predicate).replace("VALUE", "5\xa0kg")
    (node,) = read_graphs(f"{source}{whitespace}\n", format)[0].nodes
    assert (node.label, node.carg, node.anchors) == (predicate.lower(), "5\xa0kg", ((0, 4),))


def test_penman_keeps_a_no_break_space_within_a_symbol():
    (node,) = read_graphs("(n\xa0/\xa0name\xa0:op1\xa0New\xa0York\xa0)", "amr")[0].nodes
    assert (node.label, node.properties) == ("name", (("op1", "New\xa0York"),))


def test_an_mrs_is_not_cut_off_at_an_inner_bracket():
    assert_input_error(MRS.replace("RELS:", "INDEX: e2[ ] RELS:"), "simplemrs", 1, "malformed MRS")


@pytest.mark.parametrize(("format", "old", "new"), [("simplemrs", "LBL:", "LBL="), ("simpledmrs", "top=", "top:=")])
def test_a_syntax_error_quotes_the_input_at_its_offset(format, old, new):
    source = formats.dumps(next(formats.read(SAMPLE_FILES_DIRECTORY / "readings.mrs")), format)
    with pytest.raises(InputError, match=f"malformed D?MRS: .* at .{{1,4}}{new[3:]}"):
        read_graphs(source.replace(old, new, 1), format)


@pytest.mark.parametrize("name", ["qeq", "ARG0", "ARG1", "RSTR"])
def test_mrs_json_reads_roles_and_relations_in_any_letter_case(name):
    source = formats.dumps(next(formats.read(SAMPLE_FILES_DIRECTORY / "readings.mrs")), "mrs-json")
    assert f'"{name}"' in source
    (graph,) = read_graphs(source.replace(f'"{name}"', f'"{name.swapcase()}"'), "mrs-json")
    assert [graph] == read_graphs(source, "mrs-json")
    assert formats.dumps(graph, "mrs-json") == source


def test_mrp_has_the_keys_that_mtool_requires():
    source = formats.dumps(Graph(text="Terns dive."), "mrp")
    fields = json.loads(source)
    assert fields["id"] is None
    assert datetime.strptime(fields["time"], "%Y-%m-%d") == datetime(1970, 1, 1)
    assert read_graphs(source, "mrp") == [Graph(text="Terns dive.")]


@pytest.mark.parametrize("format", ["amr", "penman"])
@pytest.mark.parametrize(
    "comments",
    [
        "# ::id a\n# ::snt Lost.\n\n# ::id b",
        "# ::id a\n# ::id b",
        "# ::snt Yes.\n\n# ::snt Yes.",
        "# ::snt A\n\n# ::id b",
    ],
)
def test_penman_entry_without_graph_is_an_error(comments, format):
    assert_input_error(f"(a / b)\n\n{comments}\n(d / dig-01)\n", format, 3, "has no graph")


def test_penman_metadata_may_be_separated_by_blank_lines():
    (graph,) = read_graphs("# ::id a\n\n# ::snt\tDig.\n\n(d / dig-01)\n", "amr")
    assert (graph.id, graph.text) == ("a", "Dig.")


def test_repeated_amr_metadata_is_written_back():
    source = "# ::snt Dig in\n# ::node\t0\tdig-01\t0-1\n# ::node\t0.0\tin\t1-2\n(d / dig-01)\n\n"
    (graph,) = read_graphs(source, "amr")
    assert formats.dumps(graph, "amr") == source


def test_penman_rejects_a_malformed_lnk():
    assert_input_error('(e / rain :lnk "0:4")\n', "penman", 1, "must be <START:END>")


@pytest.mark.parametrize(("format", "old", "new"), [("conllu", "= Old", "= New"), ("amr", "snt Old", "snt New")])
def test_edited_text_is_not_overridden_by_the_exact_text(format, old, new):
    source = formats.dumps(Graph(text="Old\ttext"), format)
    assert_input_error(source.replace(old, new), format, 1, "disagree")


def test_form_must_match_the_anchored_text():
    assert_input_error(SPANS.replace("= Kim", "= Kimberly"), "conllu", 5, "FORM and Anchor disagree")
    assert read_graphs(SPANS.replace("\tunlocked\t", "\t_\t"), "conllu") == read_graphs(SPANS, "conllu")
    source = "# text = dig it in\n1\tdig in\tP\t_\t_\t_\t_\t_\t_\tAnchor=0:3,7:9\n\n"
    assert read_graphs(source, "conllu")[0].nodes[0].anchors == ((0, 3), (7, 9))
    assert_input_error(source.replace("7:9", "4:6"), "conllu", 2, "FORM and Anchor disagree")


def test_unterminated_graph_with_unanchored_text_is_an_error():
    first_row = "".join(SPANS.splitlines(keepends=True)[:3])
    assert_input_error(first_row, "conllu", 3, "truncated.*'unlocked it.'")
    assert len(read_graphs(first_row + "\n", "conllu")[0].nodes) == 1
    assert read_graphs(SPANS.rstrip(), "conllu") == read_graphs(SPANS, "conllu")


def test_unanchored_last_words_do_not_imply_truncation():
    (graph,) = read_graphs("# text = Go on with it.\n1\tGo\t_go_v_on\t_\t_\t_\t_\t_\t0:TOP\tAnchor=0:2", "conllu")
    assert graph.tops == (1,)


@pytest.mark.parametrize("sample", ["spans.conllu", "words.conllu", "tokens.dm.sdp"])
@pytest.mark.parametrize("graph_id", [r"data\new\test", r"docs\page", r"\\server\a", "a|b"])
def test_id_round_trips(sample, graph_id):
    format = formats.get_format_from_path(sample)
    source = formats.dumps(replace(next(formats.read(SAMPLE_FILES_DIRECTORY / sample)), id=graph_id), format)
    assert read_graphs(source, format)[0].id == graph_id
    assert format == "sdp" or f"# sent_id = {graph_id}\n" in source


def test_backslash_in_sent_id_is_literal():
    assert read_graphs(f"# sent_id = docs\\page\\new\n{TREE}", "conllu")[0].id == r"docs\page\new"
    assert read_graphs(SPANS.replace("sent_id = 1", r"sent_id = data\test"), "conllu")[0].id == r"data\test"


def test_escaped_sent_id_of_span_conllu_is_decoded():
    assert read_graphs(SPANS.replace("sent_id = 1", r"sent_id = a\pb\\c"), "conllu")[0].id == r"a|b\c"


@pytest.mark.parametrize("format", ["mrp", "sdp", "eds", "eds-json", "penman", "amr", "thesis"])
def test_tree_without_deps_is_written_as_edges(format):
    (graph,) = read_graphs(formats.dumps(read_graphs(TREE, "conllu")[0], format), format)
    labels = {node.id: node.label for node in graph.nodes}
    assert [(labels[edge.source], edge.label, labels[edge.target]) for edge in graph.edges] == [
        ("dive", "nsubj", "tern")
    ]
    assert [labels[top] for top in graph.tops] == ["dive"]


def test_deps_stays_empty_after_a_round_trip_through_mrp():
    (graph,) = read_graphs(formats.dumps(read_graphs(TREE, "conllu")[0], "mrp"), "mrp")
    assert formats.dumps(graph, "conllu") == TREE
    assert "\t2:obj\t" in formats.dumps(replace(graph, edges=(Edge(2, 1, "obj"),)), "conllu")


@pytest.mark.parametrize("item", ["Anchor=Yes", "Anchor=1", "Prob=High"])
def test_treebank_misc_items_are_kept(item):
    source = TREE.replace("nsubj\t_\t_", f"nsubj\t_\t{item}")
    (graph,) = read_graphs(source, "conllu")
    assert (graph.framework, formats.dumps(graph, "conllu")) == ("ud", source)


def test_conllx_projective_columns_move_to_misc():
    source = TREE.replace("nsubj\t_\t_", "nsubj\t2\tSBJ").replace("root\t_\t_", "root\t0\tROOT")
    (graph,) = read_graphs(source, "conllu")
    assert [word.head for word in formats.basic_tree(graph).words] == [2, 0]
    assert "\t2\tnsubj\t_\tPHead=2|PDeprel=SBJ\n" in formats.dumps(graph, "conllu")


def test_overlapping_multiword_tokens_are_an_error():
    rows = "".join(row_id + "\t_" * 9 + "\n" for row_id in ["1-2", "1-3", "1", "2", "3"])
    assert_input_error(rows, "conllu", 2, "overlaps")


@pytest.mark.parametrize("sample", ["spans.conllu", "words.conllu", "tokens.dm.sdp"])
@pytest.mark.parametrize(("old", "new"), [("\t", " \t "), ("\t_\t", "\t\t")], ids=["padded", "empty"])
def test_padded_and_empty_fields_read_as_clean_fields(sample, old, new):
    source = (SAMPLE_FILES_DIRECTORY / sample).read_text()
    assert read_graphs(source.replace(old, new), formats.get_format_from_path(sample)) == read_graphs(
        source, formats.get_format_from_path(sample)
    )


@pytest.mark.parametrize("sample", ["spans.conllu", "words.conllu"])
def test_trailing_whitespace_is_not_part_of_the_text(sample):
    source = (SAMPLE_FILES_DIRECTORY / sample).read_text()
    expected = [graph.text for graph in read_graphs(source, "conllu")]
    assert [graph.text for graph in read_graphs(source.replace("\n", " \t\n"), "conllu")] == expected


def test_sdp_2014_has_no_frame_column():
    source = "#7\n# exported today\n1\tTerns\ttern\tNNS\t-\t-\tARG1\n2\tdive\tdive\tVB\t+\t+\t_\n\n"
    (graph,) = read_graphs(source, "sdp")
    assert (graph.id, graph.edges, graph.tops) == ("7", (Edge(1, 0, "ARG1"),), (1,))
    assert graph.nodes[0].properties == (("pos", "NNS"),)
    assert_input_error(f"#SDP 2015\n{source}", "sdp", 4, "expected 7 columns")


def test_unlabeled_sdp_has_nodes_only():
    source = "#7\n1\tTerns\ttern\tNNS\n2\tdive\tdive\tVBP\n\n"
    (graph,) = read_graphs(f"#SDP 2015\n{source}", "sdp")
    assert (graph.text, [node.label for node in graph.nodes], graph.edges) == ("Terns dive", ["tern", "dive"], ())
    assert_input_error(f"#6\n1\tGo\tgo\tVB\t+\t-\t_\n\n{source}", "sdp", 5, "expected at least 7")


def test_underscore_top_in_native_eds_means_no_top():
    without_top, with_top = read_graphs("{_: e2:_hum_v_1<0:3>[]}\n{_: _:_hum_v_1<0:3>[]}\n", "eds")
    assert (without_top.tops, with_top.tops) == ((), (1,))


def test_native_eds_separates_unknown_words_from_cargs():
    (graph,) = read_graphs('{\n x1:_f("a")/NN_u_unknown<0:6>[]\n x2:named("_u_unknown")[]\n}', "eds")
    assert [(node.label, node.carg) for node in graph.nodes] == [
        ('_f("a")/NN_u_unknown', None),
        ("named", "_u_unknown"),
    ]


@pytest.mark.parametrize("format", ["simplemrs", "ace"])
@pytest.mark.parametrize(
    ("predicate", "label", "carg"),
    [
        ("_max_depth/NN_u_unknown", "_max_depth/nn_u_unknown", "a b"),
        ('_]\\d[/NN_u_unknown_rel"', "_]\\d[/nn_u_unknown", "1"),
        ("card", "card", '7]\\("'),
        ("card", "card", '["['),
    ],
)
def test_mrs_with_unescaped_predicate_or_carg(format, predicate, label, carg):
    (graph,) = read_graphs(MRS.replace("PREDICATE", predicate).replace("VALUE", carg) + "\n", format)
    assert [(node.label, node.carg, node.anchors) for node in graph.nodes] == [(label, carg, ((0, 4),))]


def test_quiet_ace_output_yields_one_graph_per_block():
    first, second, third = (MRS.replace("VALUE", value) for value in "abc")
    graphs = read_graphs(f"{first} ; (1)\n{second} ; (2)\n\n\nSKIP: Of the.\n\n{third}\n\n\n", "ace")
    assert [(graph.id, graph.text, [node.carg for node in graph.nodes]) for graph in graphs] == [
        ("1", None, ["a"]),
        ("2", "Of the.", []),
        ("3", None, ["c"]),
    ]


@pytest.mark.parametrize("row_end", ["\n", "\n \n\n"], ids=["clean", "blank lines"])
def test_profile_omits_items_that_the_latest_annotation_rejects(tmp_path, caplog, row_end):
    tables = {
        "item": ("i-id i-input", [f"{item}@Terns dive." for item in "1234"]),
        "parse": ("parse-id i-id", [f"{item}@{item}" for item in "1234"]),
        "result": ("parse-id result-id mrs", [f"{item}@0@{MRS}" for item in "1234"]),
        "preference": ("parse-id t-version result-id", ["2@9@0", "3@2@0"]),
        "tree": ("parse-id t-version t-active", ["1@1@0", "2@10@0", "2@9@1", "3@1@0", "3@2@1", "4@1@-1"]),
    }
    schema = []
    for table, (columns, rows) in tables.items():
        schema += [f"{table}:", *(f"  {column} :string" for column in columns.split()), ""]
        (tmp_path / table).write_text("".join(row + row_end for row in rows))
    (tmp_path / "relations").write_text("\n".join(schema))
    assert [graph.id for graph in formats.read(tmp_path)] == ["3", "4"]
    assert "omitted 2 items" in caplog.text
    assert "missing" not in caplog.text


@pytest.mark.parametrize(
    ("format", "prefix", "unit", "cause"),
    [
        ("amr", '(a / b :c "', '\\"', "no closing quote"),
        ("eds-json", '{"', '\\"', "no closing quote"),
        ("simplemrs", '[ "', '\\"', "no closing quote"),
        ("eds", "{e: e:p", '("', "expected a node"),
        ("eds", "{e: e:p[]", " ", "expected a node"),
    ],
)
def test_long_malformed_line_is_rejected(format, prefix, unit, cause):
    assert_input_error(f"{prefix}{unit * 100_000}!\n", format, 1, cause)
