"""The sentences of a Markdown document, with their offsets in its source.

markdown-it-py parses the document. Its tokens have line numbers but no offsets, so the content of each block is
located in its source lines, and each inline token in that content.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from supar_eds.formats.sentence_boundaries import find_sentence_spans
from supar_eds.graph import Anchor
from supar_eds.normalization.text_edits import EditedText, TextEdit, slice_edits
from supar_eds.normalization.web_markup import is_superscript_number

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(?=[\w-]+:)(?s:.*?)\n(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)")
# GitHub's task list check boxes, alerts and footnote marks, which CommonMark reads as text.
_EXTENSION_MARK = re.compile(r"\A\[(?:[ xX]|![A-Z]+)\](?=\s|\Z)|\A\[\^[\w-]+\]:|\[\^[\w-]+\]")
_LINE_BREAK_TAG = re.compile(r"<br\b", re.IGNORECASE)
_NEWLINE = re.compile(r"\n")
_PLAIN_LINE = re.compile(r"\S(?:[^\n]*\S)?")


class MarkdownSentence(NamedTuple):
    """A sentence and its position: `source[offset : offset + len(text)] == text`."""

    offset: int
    text: str
    markup: list[TextEdit]
    """The edits that remove the markup from `text`."""


def locate_markdown_sentences(source: str, layout: str = "sentences") -> Iterator[MarkdownSentence]:
    """Yield the sentences of the paragraphs, headings, list items and table cells.

    Front matter, code blocks, HTML blocks, images and link destinations are skipped.

    Args:
        source: CommonMark, with GitHub's tables and strikethrough.
        layout: `lines` makes each line of a block one sentence.
    """
    for offset, block, edits in _find_blocks(source, "\n" if layout == "lines" else " "):
        plain_block = EditedText(block, edits)
        for line in _PLAIN_LINE.finditer(plain_block.text):
            for start, end in [(0, len(line[0]))] if layout == "lines" else find_sentence_spans(line[0]):
                span = plain_block.get_source_span((line.start() + start, line.start() + end))
                start, end = _include_adjacent_markup(span, edits)
                yield MarkdownSentence(offset + start, block[start:end], slice_edits(edits, (start, end)))


@cache
def _build_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(["inline", "text_join"])
    for name in ("link", "image", "autolink", "backticks"):
        rule = getattr(rules_inline, name.removesuffix("s"))
        parser.inline.ruler.at(name, _record_span(rule))
    return parser


def _record_span(rule: Callable[[StateInline, bool], bool]) -> Callable[[StateInline, bool], bool]:
    """Wrap an inline rule so that the last token that it creates has the rule's input span in `meta`."""

    def apply_rule(state: StateInline, silent: bool) -> bool:
        start = state.pos
        token_count = len(state.tokens)
        is_match = rule(state, silent)
        if is_match and len(state.tokens) > token_count:
            state.tokens[-1].meta["span"] = (start, state.pos)
        return is_match

    return apply_rule


def _find_blocks(source: str, soft_break: str) -> Iterator[tuple[int, str, list[TextEdit]]]:
    """Yield the offset and source text of each block of inline content, and the edits that remove its markup."""
    body_start = int(source.startswith("\ufeff"))
    if front_matter := _FRONT_MATTER.match(source, body_start):
        body_start = front_matter.end()
    # markdown-it makes the same replacement.
    searched = source.replace("\0", "\ufffd")
    line_starts = list(accumulate(map(len, _LINE.findall(source, body_start)), initial=body_start))
    parser = _build_parser()
    environment: dict[str, object] = {}
    cursor = 0
    is_cell = False
    for token in parser.parse(source[body_start:], environment):
        if token.type != "inline" or not token.content or not token.map:
            is_cell = token.type in ("th_open", "td_open")
            continue
        content = token.content.replace("|", "\\|") if is_cell else token.content
        lines = [line.lstrip(" \t") for line in content.split("\n")]
        spans = []
        for line_index, line in enumerate(lines, token.map[0]):
            # Only container markers precede a paragraph's line, but other cells may follow a table cell.
            find = searched.find if is_cell else searched.rfind
            start = find(line, max(cursor, line_starts[line_index]), line_starts[line_index + 1])
            cursor = start + len(line) if line else line_starts[line_index]
            spans.append((cursor - len(line), cursor))
        offset = spans[0][0]
        block = source[offset:cursor]
        breaks = [TextEdit(end - offset, start - offset, "\n") for (_, end), (start, _) in pairwise(spans)]
        unwrapped = EditedText(block, breaks)
        inline_tokens = parser.inline.parse(unwrapped.text, parser, environment, [])
        edits = _find_markup(unwrapped.text, inline_tokens, soft_break)
        yield offset, block, [TextEdit(*unwrapped.get_source_span(edit[:2]), edit.replacement) for edit in edits]


def _find_markup(content: str, tokens: Sequence[Token], soft_break: str) -> Iterator[TextEdit]:
    """Yield the edits that turn `content` into the text of its inline `tokens`."""
    cursor = 0
    is_autolink = False
    for token in tokens:
        if token.markup == "autolink":
            is_autolink = token.type == "link_open"
            if not is_autolink:
                start, cursor = token.meta["span"]
                yield from (TextEdit(start, start + 1), TextEdit(cursor - 1, cursor))
        elif is_autolink:
            continue
        elif token.type == "text":
            end = cursor + len(token.content)
            yield from (TextEdit(*mark.span()) for mark in _EXTENSION_MARK.finditer(content, cursor, end))
            cursor = end
        elif token.type == "code_inline":
            start, cursor = token.meta["span"]
            width = len(token.markup)
            yield TextEdit(start, start + width)
            yield from (TextEdit(*match.span(), " ") for match in _NEWLINE.finditer(content, start, cursor))
            yield TextEdit(cursor - width, cursor)
        else:
            edit = _convert_token(content, cursor, token, soft_break)
            cursor = edit.end
            yield edit


def _convert_token(content: str, start: int, token: Token, soft_break: str) -> TextEdit:
    match token.type:
        case "softbreak" | "hardbreak":
            return TextEdit(start, content.index("\n", start) + 1, soft_break if token.type == "softbreak" else "\n")
        case "text_special":
            return TextEdit(start, start + len(token.markup), token.content)
        case "html_inline" if is_superscript_number(content, start):
            return TextEdit(start, start + len(token.content), "^")
        case "html_inline":
            return TextEdit(start, start + len(token.content), "\n" if _LINE_BREAK_TAG.match(token.content) else "")
        case "link_open":
            return TextEdit(start, start + 1)
        case "link_close" | "image":
            return TextEdit(start, token.meta["span"][1])
    return TextEdit(start, start + len(token.markup))


def _include_adjacent_markup(span: Anchor, edits: Sequence[TextEdit]) -> Anchor:
    """Extend `span` over the deleted markup at its ends, such as the asterisks around a bold sentence."""
    start, end = span
    index = bisect_right(edits, start, key=lambda edit: edit.end) - 1
    while index >= 0 and edits[index].end == start and not edits[index].replacement:
        start = edits[index].start
        index -= 1
    index = bisect_left(edits, end, key=lambda edit: edit.start)
    while index < len(edits) and edits[index].start == end and not edits[index].replacement:
        end = edits[index].end
        index += 1
    return start, end
