"""DM, PSD and other bilexical graphs. Taggers predict each word's lemma, part of speech and frame."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from supar_eds.formats.common.escaping import MISSING, get_pair_value
from supar_eds.formats.common.extras import TOKENS
from supar_eds.formats.common.token_table import has_token_list
from supar_eds.formats.common.ud_columns import get_columns
from supar_eds.graph import Graph, Node
from supar_eds.graph_algorithms import get_connected_node_ids
from supar_eds.preprocessing.sentences import TokenFinder
from supar_eds.transition.frameworks.base import Framework, Tags, TokenizedSentence, build_arcs, build_edge
from supar_eds.transition.frameworks.lemmas import apply_rule, derive_lemma_rule
from supar_eds.transition.systems.arc_eager import ArcEagerOracle, ArcEagerState
from supar_eds.transition.systems.state import ROOT, OracleTarget, State, Vertex

_PROPERTIES = ("pos", "frame")


class Bilexical(Framework):
    """Converts between bilexical graphs and `ArcEagerState`.

    The `alone` tagger predicts whether a word without edges is a node of the graph (`node`) or not (`word`).
    """

    STATE = ArcEagerState
    ORACLE = ArcEagerOracle
    METRIC = "sdp"
    TAGGERS = ("lemma", *_PROPERTIES, "alone")

    def __init__(self, name: str, state: Mapping[str, Any] | None = None) -> None:
        super().__init__(name)
        self.top_label = state["top_label"] if state else "TOP"

    def serialize_state(self) -> dict[str, Any]:
        """Return the label that marks tops in CoNLL-U output."""
        return {"top_label": self.top_label}

    def learn_rules(self, sentences: Sequence[TokenizedSentence], semi: str | None) -> None:
        """Record the most frequent top label of `sentences`."""
        self.top_label = Counter(sentence.graph.top_label for sentence in sentences).most_common(1)[0][0]

    def has_given_words(self, graph: Graph) -> bool:
        """Return whether `graph` has a node for every word, as in a format with one row per word.

        SDP that was converted to MRP has nodes only for its connected tokens, which must not be given to the parser.
        """
        if has_token_list(graph):
            return 0 < len(get_pair_value(graph.extras, TOKENS, ())) <= len(graph.nodes)
        return bool(graph.nodes) and all(map(get_columns, graph.nodes))

    def get_word_spans(self, sentence: TokenizedSentence) -> list[tuple[int, int]] | None:
        """Return the token span of each input word, or `None` if the graph has no given words."""
        return list(_index_nodes_by_span(sentence)) if self.has_given_words(sentence.graph) else None

    def build_oracle_target(self, sentence: TokenizedSentence) -> OracleTarget:
        """Return the target with one node per word. A token outside every gold node is a word without edges."""
        target = OracleTarget()
        indices_by_id = {}
        graph = sentence.graph
        connected_ids = get_connected_node_ids(graph)
        for (start, end), node in _index_nodes_by_span(sentence).items():
            tags = {name: str(get_pair_value(node.properties, name, MISSING)) for name in _PROPERTIES}
            tags["lemma"] = (
                MISSING if node.label is None else derive_lemma_rule(sentence.get_span_text(start, end), node.label)
            )
            if node.id not in connected_ids:
                tags["alone"] = "word" if has_token_list(graph) else "node"
            indices_by_id[node.id] = target.add_node(start, end, None, **tags)
        covered_tokens = {token for start, end in target.spans for token in range(start, end + 1)}
        for token in sorted(set(range(len(sentence.tokens) + 1)) - covered_tokens):
            target.add_node(token, token, alone="word")
        target.arcs = build_arcs(graph, indices_by_id)
        return target

    def get_tagged_vertices(self, state: State) -> Sequence[Vertex]:
        """Return the words of `state`, which are the first vertices of the merged token sequences."""
        words = state.vertices[:1]
        while words[-1].end < state.n_tokens:
            words.append(state.vertices[words[-1].end + 1])
        return words[1:]

    def build_graph(self, sentence: TokenizedSentence, state: State, tags: Tags) -> Graph:
        """Return the graph of a finished `state`. Given words are preserved, and only edges and tops are replaced."""
        if state.words is not None:
            graph = sentence.graph
            node_ids = {start: node.id for (start, _), node in _index_nodes_by_span(sentence).items()}
        else:
            nodes = []
            node_ids = {}
            for node_id, word in enumerate(self.get_tagged_vertices(state)):
                word_tags = tags.get(word.id, {})
                if word.incoming or word.outgoing or word_tags.get("alone") == "node":
                    nodes.append(_build_node(node_id, sentence, word, word_tags))
                    node_ids[word.id] = node_id
            graph = Graph(sentence.graph.id, sentence.graph.text, tuple(nodes), framework=self.name)
        arcs = [arc for arc in state.arcs if arc.target in node_ids]
        return dataclasses.replace(
            graph,
            edges=tuple(
                build_edge(state, arc, node_ids[arc.source], node_ids[arc.target])
                for arc in arcs
                if arc.source in node_ids
            ),
            tops=tuple(node_ids[arc.target] for arc in arcs if arc.source == ROOT),
            top_label=self.top_label,
            top_probabilities=(),
        )


def _build_node(node_id: int, sentence: TokenizedSentence, word: Vertex, tags: Mapping[str, str]) -> Node:
    rule = tags.get("lemma", MISSING)
    label = None if rule == MISSING else apply_rule(rule, sentence.get_span_text(word.start, word.end))
    properties = tuple((name, tags[name]) for name in _PROPERTIES if tags.get(name, MISSING) != MISSING)
    return Node(node_id, label, (sentence.get_anchor(word.start, word.end),), properties)


def _index_nodes_by_span(sentence: TokenizedSentence) -> dict[tuple[int, int], Node]:
    """Map token spans to nodes from left to right, skipping a node that covers no token or overlaps an earlier one."""
    find_tokens = TokenFinder(sentence.tokens)
    nodes = {}
    previous_end = 0
    for node in sorted((node for node in sentence.graph.nodes if node.span), key=lambda node: node.span or ()):
        start, end = find_tokens(node.span or (0, 0))
        if start > previous_end:
            nodes[start, end] = node
            previous_end = end
    return nodes
