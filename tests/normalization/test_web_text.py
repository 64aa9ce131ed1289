"""HTML markup, bullets and addresses in plain text."""

import json
import random

import pytest

import supar_eds
from supar_eds.formats.common.extras import get_markup
from supar_eds.formats.documents import split_document
from supar_eds.normalization.addresses import find_address_edits
from supar_eds.normalization.text_edits import EditedText
from supar_eds.normalization.web_markup import find_markup_edits


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It&#8217;s Q&amp;A&#x21;", "It’s Q&A!"),
        ("&amp;lt; is escaped twice", "&lt; is escaped twice"),
        ('Read <A HREF="/a?b=1&amp;c=2" class=x>the notes</A>.', "Read the notes."),
        ("un<em>locked</em> doors", "unlocked doors"),
        ("<li> Two figs </li>", " Two figs "),
        ("the end.</p>", "the end."),
        ("<td>figs</td><td>nuts</td>", "figs  nuts"),
        ("one<br/>two<br> three", "one two three"),
        ('<img src="a.png">Our otter', "Our otter"),
        ("10<sup>6</sup> cells of H<sub>2</sub>O", "10^6 cells of H2O"),
        ("<td nowrap>Kim left. </td>", "Kim left. "),
        ("<p>", ""),
        ("Otters swim,[3] and dive.[4][citation needed]", "Otters swim, and dive."),
        ("> > It´s late.", "It's late."),
        ("• Two figs", "Two figs"),
        ("* <b>Two</b> figs", "Two figs"),
    ],
)
def test_markup_is_removed(text, expected):
    assert EditedText(text, find_markup_edits(text)).text == expected


@pytest.mark.parametrize(
    "text",
    [
        "The <b> tag ends with </b>.",
        "<div> is a block element.",
        'Write "<i>" or (<u>).',
        "If a<b and c>d, stop.",
        "Pass a List<a>.",
        "Run cp <source>x <target>.",
        "AT&T; R&D; ?a=1&copy=2",
        "The <div>s have the <p>'s margin.",
        "If a<b>c holds, stop.",
        "* is an operator.",
        "> 5 otters left.",
        "> is an operator.",
        "Print rows[4], [5], a?[0-9]{2} and f(x)[0].",
        "* * *",
        "*Two figs",
    ],
)
def test_text_that_resembles_markup_is_kept(text):
    assert find_markup_edits(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(See https://a.example/b?c=1), or WWW.A.EXAMPLE.", ["https://a.example/b?c=1", "WWW.A.EXAMPLE"]),
        ("Read <https://a.example/Io_(moon)>.", ["https://a.example/Io_(moon)"]),
        ("Is it 'kim.lee+1@a-b.example'?", ["kim.lee+1@a-b.example"]),
        (r"Copy /etc/hosts, ~/a and ../b/ to C:\c\d.txt.", ["/etc/hosts", "~/a", "../b/", r"C:\c\d.txt"]),
        ("Thanks...kim@a.example read www.a.example's page", ["kim@a.example", "www.a.example"]),
        ("See http://a.example/{id}/b--it is on /r/otters", ["http://a.example/{id}/b", "/r/otters"]),
        ("ssh://git@a.example/b or git@a.example:b/c.git", ["ssh://git@a.example/b", "git@a.example:b/c.git"]),
        ("mailto:kim@a.example: see C:/b", ["mailto:kim@a.example", "C:/b"]),
        ("He and/or she paid 3/4 figs@3.50 @ 5 mg/kg/day on 1/2/03 for /a/ w/ www. http://", []),
    ],
)
def test_addresses_exclude_the_sentences_punctuation(text, expected):
    assert [text[start:end] for start, end, _ in find_address_edits(text)] == expected


def test_markup_does_not_change_the_graph(en_fast):
    plain = en_fast.parse("Kim can’t open the old door.")
    graph = en_fast.parse("<li>Kim can&#8217;t open <a href='x'>the old door</a>.</li>")
    assert [node._replace(anchors=()) for node in graph.nodes] == [node._replace(anchors=()) for node in plain.nodes]
    assert (graph.edges, graph.tops) == (plain.edges, plain.tops)
    texts = {node.label: graph.get_text(node) for node in graph.nodes}
    assert (texts["neg"], texts["_door_n_1"]) == ("can&#8217;t", "door")


def test_extract_writes_an_address_as_one_argument_without_markup(cli, tmp_path):
    (tmp_path / "a.txt").write_text("<b>Kim</b> &amp; Lee opened https://a.example/2026-01-15/?b=1&amp;c=2 today.\n")
    assert cli("extract", "-i", tmp_path / "a.txt", "-o", tmp_path / "a.jsonl").status == 0
    arguments = json.loads((tmp_path / "a.jsonl").read_text())["arguments"]
    assert arguments["ARG2"]["text"] == "https://a.example/2026-01-15/?b=1&c=2"
    assert arguments["ARG1"]["text"] == "Kim & Lee"


@pytest.mark.parametrize(
    "sentences",
    [
        ["<p>Kim left.</p>", "<p><b>Lee</b> came.</p>"],
        ["Kim left.<br>", "Lee came."],
        ["Kim left.&nbsp;", "Lee came."],
        ["&#8220;Kim left.&#8221;<br>", "&#8220;Lee came.&#8221;"],
    ],
)
def test_markup_does_not_hide_a_sentence_boundary(sentences):
    for separator in ("", " "):
        assert [graph.text for graph in split_document(separator.join(sentences))] == sentences


def test_markdown_superscript_is_not_joined_to_its_number(en_fast):
    [graph] = en_fast.parse_document("We counted 10<sup>6</sup> cells.", format="markdown")
    assert EditedText(graph.text, get_markup(graph)).text == "We counted 10^6 cells."


def test_phrase_of_tokens_after_a_bullet_has_both_brackets(en_fast):
    [event] = supar_eds.extract_events(en_fast.parse("* Kim does n't like -LRB- big -RRB- dogs ."))
    assert event.arguments["ARG2"].text == "-LRB- big -RRB- dogs"


def test_each_address_is_one_named_node(en_fast):
    addresses = ["kim@a.example", "/var/log/a.txt", "https://a.example/b-c/d"]
    graph = en_fast.parse("Zentrix asked {} to copy {} from {}.".format(*addresses))
    names = [(node.carg, graph.get_text(node)) for node in graph.nodes if node.label == "named"]
    assert names == [(name, name) for name in ["Zentrix", *addresses]]


def test_any_mixture_of_markup_and_addresses_gives_a_well_formed_graph(en_fast):
    parts = "<b> </b> <br> <li> &amp; &#0; &#10; &nbsp; * www.a.example kim@a.example /a1/b $5k IL-6 n't un lock it , ."
    generator = random.Random(1)
    choices = [part + space for part in parts.split() for space in ("", " ")]
    texts = ["".join(generator.choices(choices, k=generator.randrange(1, 9))) for _ in range(200)]
    for text, graph in zip(texts, en_fast.parse(texts), strict=True):
        assert graph.text == text
        assert supar_eds.validate(graph) == []
        assert all(0 <= start < end <= len(text) for node in graph.nodes for start, end in node.anchors)
        assert "zentrix" not in supar_eds.dumps(graph, "mrp").lower()
