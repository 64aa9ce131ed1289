"""Encodes text as arrays and decodes tags into nodes: the inference part of the transform. Imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from supar_eds.biaffine.encoding import EncodedGraph, SpanEncoding
from supar_eds.graph import Graph, Node
from supar_eds.lexicon.lookup import N_SIGNATURES, SECOND_WORD_RULE, WORD_RULE, Candidates, compute_signature
from supar_eds.lexicon.rules import NodeRules
from supar_eds.lexicon.tags import Tag
from supar_eds.preprocessing.encoder_input import EncoderInputBuilder
from supar_eds.preprocessing.padding import build_length_mask
from supar_eds.preprocessing.sentences import get_token_forms
from supar_eds.preprocessing.subwords import N_SHAPES
from supar_eds.preprocessing.vocabulary import Vocabulary

_RANKED_RULES = WORD_RULE + SECOND_WORD_RULE


@dataclass(slots=True)
class NodeTaggingData:
    """The node tagger's data for one `EncodedGraph`. The last three fields are gold targets, one item per node."""

    candidates: list[Candidates]
    lexicon_tags: np.ndarray  # [n, 2]: the (token, tag) pairs that the lexicon allows
    variables: list[int] | None = None
    heads: list[int] | None = None  # None if a node has no head token; such a graph trains only the edges
    tags: list[int] | None = None


class NodeEncoding(SpanEncoding):
    """A span encoding with the node tagger's vocabularies and rules.

    Attributes:
        TAG: The vocabulary of tags.
        VARIABLE: The vocabulary of combinations of a variable type and morphosemantic properties.
    """

    n_features = N_SHAPES + N_SIGNATURES

    def __init__(self, FORM: EncoderInputBuilder) -> None:
        super().__init__(FORM)
        self.TAG = Vocabulary()
        self.VARIABLE = Vocabulary()
        self.rules = NodeRules()
        self.framework = "eds"
        self.is_tokenized = False  # Whether most training sentences were space-separated tokens.
        self._build_tag_index()

    def _build_tag_index(self) -> None:
        self.tags = [Tag.parse_name(name) for name in self.TAG]
        slots: dict[tuple[str, int], int] = {}
        self.slots = np.array(
            [slots.setdefault((tag.family, tag.occurrence), len(slots)) for tag in self.tags], np.int64
        )
        self.is_lexicon_independent = np.array([not tag.needs_lexicon for tag in self.tags], bool)
        self.tag_frames = np.array([self.FRAME.ids.get(tag.frame, 0) for tag in self.tags], np.int64)
        self.occurrences = np.array([tag.occurrence for tag in self.tags], np.int64)
        self._tag_ids_by_rule: dict[str, list[int]] = {}
        for index, tag in enumerate(self.tags):
            self._tag_ids_by_rule.setdefault(tag.rule, []).append(index)

    def serialize_state(self) -> dict[str, Any]:
        """Return the vocabularies and rules as JSON-compatible values."""
        return {
            "framework": self.framework,
            "is_tokenized": self.is_tokenized,
            "tags": self.TAG,
            "variables": self.VARIABLE,
            **self.rules.serialize_state(),
        } | super().serialize_state()

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Restore an encoding from the result of `serialize_state`."""
        encoding = super().from_state(state)
        encoding.TAG = Vocabulary(state["tags"])
        encoding.VARIABLE = Vocabulary(state["variables"])
        encoding.rules = NodeRules.from_state(state)
        encoding.framework = state["framework"]
        encoding.is_tokenized = state.get("is_tokenized", False)
        encoding._build_tag_index()
        return encoding

    def encode_graph(self, graph: Graph, order: list[Node] | None = None) -> EncodedGraph:
        """Encode `graph`, and add each token's lexicon candidates and lexicon signature."""
        sentence = super().encode_graph(graph, order)
        candidates = self.rules.lexicon.find_candidates(get_token_forms(graph.text, sentence.tokens))
        sentence.encoder_input.add_feature([compute_signature(tuple(rules)) for rules in candidates], N_SHAPES)
        tag_ids_by_rule = self._tag_ids_by_rule
        pairs = [
            (token, tag)
            for token, rules in enumerate(candidates, 1)
            for rule in rules
            for tag in tag_ids_by_rule.get(rule, ())
        ]
        sentence.tagging_data = NodeTaggingData(candidates, np.array(pairs, np.int32).reshape(-1, 2))
        return sentence

    def build_tag_mask(self, sentences: Sequence[EncodedGraph], n_tokens: int) -> np.ndarray:
        """Return the boolean mask [batch_size, n_tokens, n_tags] of the tags that are allowed on each token."""
        is_word = build_length_mask([len(sentence.tokens) + 1 for sentence in sentences], n_tokens)
        is_word[:, 0] = False
        allowed = is_word[:, :, None] & self.is_lexicon_independent
        for row, sentence in zip(allowed, sentences, strict=True):
            row[tuple(sentence.tagging_data.lexicon_tags.T)] = True
        return allowed

    def align_tags(self, candidates: Candidates, other: NodeEncoding, other_candidates: Candidates) -> list[list[int]]:
        """Return the pairs of a tag id and a tag id of `other` that give one token the same predicate by other rules.

        Two lexicons can rank a word's predicates differently: the first for `could` may be `_can_v_modal`.
        """
        other_rules = {label: rule for rule, label in other_candidates.items() if rule[0] in _RANKED_RULES}
        return [
            [tag, other_tag]
            for rule, label in candidates.items()
            if rule[0] in _RANKED_RULES and other_rules.get(label, rule) != rule
            for tag in self._tag_ids_by_rule.get(rule, ())
            if (other_tag := other.TAG.ids.get(str(self.tags[tag]._replace(rule=other_rules[label])))) is not None
        ]

    def encode_tagged_nodes(self, heads: Sequence[int] | np.ndarray, tags: Sequence[int] | np.ndarray) -> np.ndarray:
        """Return rows in the layout of `EncodedGraph.nodes`, with each node's head token as its start and end."""
        tags = np.asarray(tags, np.int64)
        return np.column_stack((self.tag_frames[tags], heads, heads, self.occurrences[tags])).astype(np.int64)

    def build_node(
        self, sentence: EncodedGraph, node_id: int, head: int, tag: int, start: int, end: int, variable: int
    ) -> Node:
        """Return the node that `tag` produces on token `head`.

        The node is anchored from token `start` to token `end`, inclusive and 1-based. It is unanchored if `start` is 0.
        """
        tokens = sentence.tokens
        candidates = sentence.tagging_data.candidates[head - 1]
        anchor = (tokens[start - 1][0], tokens[end - 1][1]) if start else None
        text = sentence.graph.text or ""
        rule = self.tags[tag].rule
        return self.rules.build_node(node_id, rule, candidates, text, tokens[head - 1], anchor, self.VARIABLE[variable])
