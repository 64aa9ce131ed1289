"""The UCCA XML reader: sentence splitting, remote, implicit and linkage edges, and malformed input."""

import re
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest

import supar_eds
from supar_eds.errors import InputError
from supar_eds.scoring.ucca import find_descendants

PASSAGE_PATH = Path(__file__).parent / "samples" / "passage.xml"
PASSAGE = PASSAGE_PATH.read_text()


def read_passage(tmp_path, text, name="passage.xml"):
    (tmp_path / name).write_bytes(text.encode())
    return list(supar_eds.read(tmp_path / name))


def list_edges(graph):
    """Return each edge as its label, the text under its target, and its attributes."""
    descendants = find_descendants(graph)

    def get_yield(node_id):
        anchors = sorted(anchor for unit in {node_id, *descendants[node_id]} for anchor in graph.get_node(unit).anchors)
        return " ".join(graph.text[start:end] for start, end in anchors)

    return {(edge.label, get_yield(edge.target), *dict(edge.attributes)) for edge in graph.edges}


def test_a_passage_is_split_into_sentences_with_remote_and_linkage_edges():
    first, second = supar_eds.read(PASSAGE_PATH)
    assert (first.id, first.text, first.framework) == ("7000", "Noor sang & gave up .", "ucca")
    assert list_edges(first) == {
        *[("H", "Noor sang"), ("L", "&"), ("H", "gave up"), ("U", ".")],
        *[("A", "Noor"), ("P", "sang"), ("D", "sang"), ("A", "Noor", "remote"), ("P", "gave up")],
        *[("LR", "&"), ("LA", "Noor sang"), ("LA", "gave up")],
    }
    top_labels = [{edge.label for edge in first.get_outgoing_edges(top)} for top in first.tops]
    assert top_labels == [{"H", "L", "U"}, {"LR", "LA"}]
    # The implicit unit, and the remote edge into the first sentence, are omitted.
    assert (second.id, second.text, len(second.nodes), len(second.tops)) == ("7001", "Rest !", 4, 1)
    assert list_edges(second) == {("H", "Rest !"), ("P", "Rest"), ("U", "!")}


@pytest.mark.parametrize(
    ("replacements", "expected_ids"),
    [
        ({'text="."': 'text=";"'}, ["7"]),
        ({'text="."': 'text=";"', '"1" paragraph_position="7"': '"2"', '"1" paragraph_position="8"': '"2"'}, None),
        ({'"0.7" type="Word"': '"0.7" type="Punctuation"'}, ["7"]),
        ({'text="Noor" />': 'text="Noor" /><extra orig_paragraph="1" />'}, ["7"]),
    ],
    ids=["no end mark", "paragraph", "only punctuation follows", "already split"],
)
def test_sentence_boundaries(tmp_path, replacements, expected_ids):
    text = PASSAGE
    for old, new in replacements.items():
        text = text.replace(old, new)
    assert [graph.id for graph in read_passage(tmp_path, text)] == (expected_ids or ["7000", "7001"])


def insert_punctuation(forms, paragraph):
    """Return the passage with `forms` between its sentences, as children of the second sentence's scene."""
    tokens = units = edges = ""
    for number, form in enumerate(forms, 20):
        attributes = f'<attributes paragraph="{paragraph}" text={quoteattr(form)} />'
        tokens += f'<node ID="0.{number}" type="Punctuation">{attributes}</node>'
        units += f'<node ID="1.{number}" type="PNCT"><edge toID="0.{number}" type="Terminal" /></node>'
        edges += f'<edge toID="1.{number}" type="U" />'
    text = re.sub('paragraph="1"(?= paragraph_position="[78]")', f'paragraph="{paragraph}"', PASSAGE)
    for marker, inserted in (('<node ID="0.7"', tokens), ('<node ID="1.13"', units), ('<edge toID="1.10"', edges)):
        text = text.replace(marker, inserted + marker)
    return text


@pytest.mark.parametrize(
    ("forms", "paragraph", "trailing_count"), [('"', 1, 1), ('")', 1, 2), ('""', 1, 1), ('"', 2, 0)]
)
def test_punctuation_after_an_end_mark_stays_in_its_sentence(tmp_path, forms, paragraph, trailing_count):
    original = next(supar_eds.read(PASSAGE_PATH))
    first, second = read_passage(tmp_path, insert_punctuation(forms, paragraph))
    assert first.text.split() == [*original.text.split(), *forms[:trailing_count]]
    assert second.text.split() == [*forms[trailing_count:], "Rest", "!"]
    # The second sentence's scene is omitted from the first graph, where the top gets its punctuation.
    assert list_edges(first) == list_edges(original) | {("U", form) for form in forms[:trailing_count]}
    assert (len(first.nodes), len(first.tops)) == (len(original.nodes) + trailing_count, len(original.tops))


def test_concatenated_files_with_a_bom_crlf_and_a_declaration_are_detected(tmp_path):
    text = '\ufeff\r\n<?xml version="1.0" encoding="utf-8"?>\r\n' + PASSAGE.replace("\n", "\r\n\r\n")
    assert read_passage(tmp_path, text * 2, "passages") == list(supar_eds.read(PASSAGE_PATH)) * 2


@pytest.mark.parametrize(
    "epilog", ["<!-- reviewed -->\n", "\n<!-- two\nlines -->\n\n", "<?xml-stylesheet a?>\n", "<!--\n<root>\n-->\n"]
)
def test_comments_after_a_passage_are_ignored(tmp_path, epilog):
    text = f'<?xml version="1.0"?>\n{PASSAGE}{epilog}'
    assert read_passage(tmp_path, text * 2) == list(supar_eds.read(PASSAGE_PATH)) * 2


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("</root>\n", "</root>\n<unit/>\n", 50, "junk after document element"),
        ("</root>\n", "", 48, "truncated"),
        ("&amp;", "&", 6, "invalid XML"),
        ("<root ", "<!DOCTYPE root>\n<root ", 1, "DOCTYPE"),
        ("root", "html", 1, "found <html>"),
        (' passageID="7"', "", 1, "passageID"),
        (' text="sang"', "", 5, "text"),
        ('layerID="0"', 'layerID="2"', 1, "no tokens"),
        ('<node ID="1.4"', '<node ID="1.3"', 26, "duplicate"),
        ('toID="1.7"', 'toID="1.70"', 30, "1.70"),
        ('<attributes remote="True" />', "", 29, "two primary parents"),
        ('toID="1.10"', 'toID="1.1"', 19, "cycle"),
    ],
)
def test_malformed_input_names_the_line_and_cause(tmp_path, old, new, line, cause):
    with pytest.raises(InputError, match=cause) as error:
        read_passage(tmp_path, PASSAGE.replace(old, new))
    assert error.value.line == line


def test_the_oracle_rebuilds_everything_except_the_linkage(cli, tmp_path):
    assert cli("transition_mrp", "oracle", "--data", PASSAGE_PATH, "--pred", tmp_path / "out.mrp").status == 0
    for gold, rebuilt in zip(supar_eds.read(PASSAGE_PATH), supar_eds.read(tmp_path / "out.mrp"), strict=True):
        assert list_edges(rebuilt) == {edge for edge in list_edges(gold) if edge[0] not in ("LA", "LR")}


def test_a_passage_is_not_written_or_replaced(cli, tmp_path):
    path = tmp_path / "passage.xml"
    path.write_text(PASSAGE)
    assert "read-only" in cli("convert", path, "-o", tmp_path / "out.xml").err
    assert "implicit units" in cli("convert", path, "-o", path, "--to", "mrp").err
    assert path.read_text() == PASSAGE
