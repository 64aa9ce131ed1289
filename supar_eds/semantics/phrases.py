"""The whole phrase that a node heads, as a span of the sentence."""

import re
from bisect import bisect_left
from collections.abc import Collection

from supar_eds.formats.common.extras import get_markup
from supar_eds.graph import Anchor, Graph, Node, Phrase
from supar_eds.normalization.detokenization import find_detokenization_edits, is_tokenized
from supar_eds.normalization.text_edits import EditedText
from supar_eds.semantics.dependency_tree import DependencyTree
from supar_eds.semantics.predicate_classes import PredicateClass

_EDGE_PUNCTUATION = frozenset(" \t\r\n,;:.!?-–—…\"'`“”‘’()[]{}")
_CLOSING_MARKS = {"(": ")", "[": "]", "{": "}", "“": "”"}
_ABBREVIATION = re.compile(r"(?:\b(?:[A-Za-z]\.)+[A-Za-z]|\b(?:Inc|Corp|Co|Ltd|Bros|Jr|Sr|etc))\Z")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
# Symbols that have no node, but belong to the word that they are attached to: "-5", "~$5", "@kim".
_SYMBOL_PREFIX = re.compile(r"(?<![^\s(\[\"“])(?:[~≈<>≤≥]?[-+−±]?[$£€¥]?(?=[\d$£€¥])|@)")
# Words that have no node, but belong to the phrase that follows them.
_CLAUSE_PREFIXES = frozenset(
    "to it there will shall be been being is are was were am has have had having do does did it's there's".split()  # noqa: SIM905
)
_CORRELATIVES = frozenset(("both", "either", "neither"))


def find_phrase(graph: Graph, node: Node | int) -> Phrase | None:
    """Return the whole phrase that a node of an EDS heads: "the loan agreement" for `_agreement_n_1`.

    The result is `None` if the graph has no text, or no node of the phrase has an anchor.

    Raises:
        KeyError: `graph` has no such node.
    """
    node_id = graph.get_node(node.id if isinstance(node, Node) else node).id
    if graph.text is None:
        return None
    finder = PhraseFinder(graph, DependencyTree(graph))
    span = finder.find_span(node_id)
    return span and finder.build_phrase(span)


class PhraseFinder:
    """Finds the phrases of one graph, from the anchors of single words.

    The anchor of a construction, such as `compound` or `udef_q`, is not used: only some phrases have one, and it is
    predicted less reliably than the edges. The spans count in the text without markup and tokenization;
    `build_phrase` converts them to offsets into the graph's text.
    """

    def __init__(self, graph: Graph, tree: DependencyTree) -> None:
        markup = get_markup(graph)
        self._plain = EditedText(graph.text or "", markup)
        token_edits = find_detokenization_edits(self._plain.text) if is_tokenized(self._plain.text) else []
        self._detokenized = EditedText(self._plain.text, token_edits)
        self._text = self._detokenized.text
        self._tree = tree
        spans = {node.id: span for node in graph.nodes if (span := node.span)}
        for edits, edited in ((markup, self._plain), (token_edits, self._detokenized)):
            if edits:
                inverse = edited.invert()
                spans = {node_id: inverse.get_source_span(span) for node_id, span in spans.items()}
        self._spans = {node_id: self._trim_span(span) for node_id, span in spans.items()}
        self._words: list[Anchor] = []
        for span in sorted(set(self._spans.values()), key=lambda span: (span[1], -span[0])):
            if not self._words or span[0] > self._words[-1][0]:
                self._words.append(span)
        word_indices = {span: index for index, span in enumerate(self._words)}
        self._word_index = {
            node_id: word_indices[span] for node_id, span in self._spans.items() if span in word_indices
        }
        # A surface predicate may cover a smaller anchor, as a verb covers its prefix.
        for node_id, span in self._spans.items():
            if node_id not in self._word_index and self._is_lexical(node_id):
                self._word_index[node_id] = min(bisect_left(self._words, (span[0], 0)), len(self._words) - 1)

    def _is_lexical(self, node_id: int) -> bool:
        node = self._tree.nodes[node_id]
        is_surface = (node.label or "").startswith("_") and self._tree.classes[
            node_id
        ] is not PredicateClass.CONJUNCTION
        return is_surface or node.carg is not None

    def build_phrase(self, span: Anchor) -> Phrase:
        """Return the phrase for a result of `find_span`."""
        start, end = self._detokenized.get_source_span(span)
        return Phrase(self._plain.text[start:end], self._plain.get_source_span((start, end)))

    def get_word_span(self, node_id: int) -> Anchor | None:
        """Return the node's own anchor in the graph's text, without surrounding punctuation."""
        span = self._spans.get(node_id)
        return span and self._plain.get_source_span(self._detokenized.get_source_span(span))

    def find_span(self, node_id: int, verb_id: int | None = None, excluded: Collection[int] = ()) -> Anchor | None:
        """Return the span of the phrase that `node_id` heads, or `None` if none of its nodes has an anchor.

        Args:
            node_id: The head.
            verb_id: A verb that the phrase must not include, although it may head a relative clause inside it.
            excluded: Nodes whose subtrees are left out.
        """
        tree = self._tree
        blocked = {*excluded, *(tree.iterate_ancestors(verb_id) if verb_id is not None else ())}
        subtree = [node_id]
        for member in subtree:
            subtree += [child for child in tree.children[member] if child not in blocked]
        members = [member for member in subtree if member in self._word_index]
        if verb_id in self._word_index and members:
            verb_index = self._word_index[verb_id]
            if self._word_index[members[0]] > verb_index:
                members = [member for member in members if self._word_index[member] > verb_index]
            elif self._word_index[members[0]] < verb_index:
                members = [member for member in members if self._word_index[member] < verb_index]
        if not members:
            return self._spans.get(node_id)
        first = min(members, key=lambda member: self._spans[member][0])
        last = max(members, key=lambda member: self._spans[member][1])
        start = self._extend_start(self._spans[first][0], node_id, self._word_index[first])
        end = self._extend_end(self._spans[last][1], members, self._word_index[last])
        return self._balance_marks(start, end)

    def _extend_start(self, start: int, node_id: int, word_index: int) -> int:
        """Include what precedes `start` and has no node: a sign, a clause's auxiliaries, or "both" before conjuncts."""
        tree = self._tree
        if not tree.is_entity(node_id):
            prefixes = _CLAUSE_PREFIXES if tree.classes[node_id] is not PredicateClass.OTHER else ()
        else:
            prefixes = _CORRELATIVES if tree.classes[node_id] is PredicateClass.CONJUNCTION else ()
        gap_start = self._words[word_index - 1][1] if word_index else 0
        for symbols in _SYMBOL_PREFIX.finditer(self._text, gap_start, start + 1):
            if symbols.end() >= start:
                start = min(start, symbols.start())
        for word in reversed(list(_WORD.finditer(self._text, gap_start, start)) if prefixes else ()):
            if word[0].lower() not in prefixes:
                break
            start = word.start()
        return start

    def _extend_end(self, end: int, members: list[int], word_index: int) -> int:
        """Include a following particle or stranded preposition, which is part of a member's predicate."""
        gap_end = self._words[word_index + 1][0] if word_index + 1 < len(self._words) else len(self._text)
        if gap_end - end < 3 or self._text[end] != " " or not (word := _WORD.match(self._text, end + 1, gap_end)):
            return end
        for member in members:
            label = self._tree.nodes[member].label or ""
            if self._tree.classes[member] is PredicateClass.VERB and word[0] in label.rpartition("_")[2].split("-"):
                return word.end() if word[0] != "to" else end
        return end

    def _trim_span(self, span: Anchor) -> Anchor:
        """Remove punctuation from both ends of `span`, unless it is all punctuation."""
        text = self._text
        start, end = span
        end = min(end, len(text))
        while start < end and text[start] in _EDGE_PUNCTUATION:
            start += 1
        if start >= end:
            return span
        while text[end - 1] in _EDGE_PUNCTUATION:
            end -= 1
        if (
            start > span[0]
            and text[start - 1] in ".-"
            and text[start].isdigit()
            and text[start - 2 : start - 1] in " ("
        ):
            start -= 1  # A sign or a decimal point.
        return start, end

    def _balance_marks(self, start: int, end: int) -> Anchor:
        """Include an abbreviation's period, and a bracket or quote whose counterpart is inside the span."""
        text = self._text
        while start < end - 1 and text[start] in ",;: ":
            start += 1
        while start < end - 1 and text[end - 1] in ",;: ":
            end -= 1
        if text[end : end + 1] == "." and _ABBREVIATION.search(text, max(start, end - 12), end):
            end += 1
        phrase = text[start:end]
        for opening_mark, closing_mark in _CLOSING_MARKS.items():
            unclosed_count = phrase.count(opening_mark) - phrase.count(closing_mark)
            if unclosed_count > 0:
                end = _include_following_mark(text, end, closing_mark)
            elif unclosed_count < 0 and text.endswith(opening_mark, 0, start):
                start -= 1
        if phrase.count('"') % 2:
            if text.endswith('"', 0, start):
                start -= 1
            else:
                end = _include_following_mark(text, end, '"')
        return start, end


def _include_following_mark(text: str, end: int, mark: str) -> int:
    index = text.find(mark, end, end + 4)
    return index + 1 if index >= 0 and _EDGE_PUNCTUATION.issuperset(text[end:index]) else end
