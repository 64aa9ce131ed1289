"""Predicts graphs from text with a trained network. Imports no torch."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from supar_eds.biaffine.encoding import EncodedGraph, SpanEncoding
from supar_eds.biaffine.predictor import EdgePredictor
from supar_eds.biaffine.repair import Hypothesis
from supar_eds.graph import Graph
from supar_eds.inference.predictor import LengthErrorHandler
from supar_eds.nodes.anchors import choose_anchors, compute_anchor_probabilities
from supar_eds.nodes.completion import Candidate, complete_candidates
from supar_eds.nodes.decode import choose_tags
from supar_eds.nodes.encoding import NodeEncoding
from supar_eds.nodes.tag_edits import edit_tags
from supar_eds.nodes.tag_table import TagTable
from supar_eds.nodes.tagging import ScoredTagging, Tagging
from supar_eds.semantics.semi import load_table
from supar_eds.semantics.validation import find_semantic_violations

# A small corpus can use the ERG's predicate names with other synopses, so a smaller lexicon is inconclusive.
_MIN_ERG_PREDICATE_COUNT = 1000
_MIN_ERG_PREDICATE_RATIO = 0.95


class TextPredictor(EdgePredictor):
    """A predictor whose `parse` predicts nodes and edges from text, and whose `predict` adds edges to given nodes."""

    TRANSFORM: ClassVar[type[SpanEncoding]] = NodeEncoding

    transform: NodeEncoding

    @property
    def _expects_untokenized_text(self) -> bool:
        return not self.transform.is_tokenized

    def _stream_predictions(
        self,
        graphs: Iterable[Graph | None],
        nodes: bool = False,
        prob: bool = False,
        refuse: LengthErrorHandler | None = None,
    ) -> Iterator[Graph]:
        """Yield one predicted graph per input graph, in input order. See `Predictor.stream` for the arguments."""
        if not nodes:
            return super()._stream_predictions(graphs, nodes, prob, refuse)
        return self._stream_batches(partial(self._parse_batch, prob=prob), graphs, refuse)

    @cached_property
    def _is_erg_model(self) -> bool:
        predicates = self.transform.rules.lexicon.predicates.keys()
        return (
            self.transform.framework == "eds"
            and self._has_erg_roles
            and len(predicates) >= _MIN_ERG_PREDICATE_COUNT
            and len(predicates & load_table().keys()) >= _MIN_ERG_PREDICATE_RATIO * len(predicates)
        )

    @cached_property
    def _tag_table(self) -> TagTable:
        return TagTable.from_tags(self.transform.tags, self.transform.slots)

    def _parse_batch(self, sentences: list[EncodedGraph], prob: bool) -> list[Graph]:
        transform = self.transform
        decoder = self._resolve_decoder(from_text=True)
        x = self._run_encoder([sentence.encoder_input for sentence in sentences])
        s_tag = self.backend("score_tags", x)[0]
        allowed = transform.build_tag_mask(sentences, x.shape[1])
        taggings = choose_tags(s_tag, allowed, transform.slots)
        hypotheses = self._decode_tags(sentences, x, taggings, decoder, prob)
        if decoder == "constrained":
            candidates = {}
            for row, hypothesis in enumerate(hypotheses):
                violations = find_semantic_violations(hypothesis.nodes, hypothesis.arcs, hypothesis.graph.text or "")
                if violated_rules := {violation.rule for violation in violations}:
                    scores = np.where(allowed[row], s_tag[row], -np.inf)
                    tagging = ScoredTagging(
                        self._tag_table, sentences[row].tagging_data.candidates, scores, taggings[row]
                    )
                    candidates[row] = Candidate(tagging, hypothesis, violated_rules)
            for row, hypothesis in self._repair_candidates(sentences, x, candidates, prob).items():
                hypotheses[row] = hypothesis
        return self._calibrate_graphs([self._build_graph(hypothesis, prob) for hypothesis in hypotheses], prob, True)

    def _repair_candidates(
        self, sentences: list[EncodedGraph], x: np.ndarray, candidates: dict[int, Candidate], prob: bool
    ) -> dict[int, Hypothesis]:
        """Return a well-formed hypothesis for each ill-formed candidate. The keys are rows of `sentences` and `x`.

        Each candidate competes with at most one alternative, which has edited tags and is scored again.
        """
        edited = {row: tagging for row, candidate in candidates.items() if (tagging := edit_tags(*candidate))}
        alternatives = {}
        if rows := list(edited):
            subset = [sentences[row] for row in rows]
            width = max(len(sentence.tokens) for sentence in subset) + 1
            taggings = [edited[row].tagging for row in rows]
            rescored = self._decode_tags(subset, x[rows, :width], taggings, "constrained", prob)
            alternatives = {row: Candidate(edited[row], rescored[index]) for index, row in enumerate(rows)}
        return complete_candidates(candidates, alternatives, self._connect_components)

    def _decode_tags(
        self, sentences: list[EncodedGraph], x: np.ndarray, taggings: list[Tagging], decoder: str, prob: bool
    ) -> list[Hypothesis]:
        """Run the node layers over the tagged nodes, and choose their anchors, variables and arcs."""
        transform = self.transform
        batch = transform.collate_nodes([transform.encode_tagged_nodes(heads, tags) for heads, tags, _ in taggings])
        n_tokens = np.array([len(sentence.tokens) for sentence in sentences])
        from_heads = np.ones(len(sentences), bool)
        *edge_scores, s_start, s_end, s_variable = self.backend(
            "score_graph", x, batch["nodes"], batch["node_mask"], n_tokens, from_heads
        )
        starts, ends = choose_anchors(
            s_start, s_end, batch["nodes"][..., 1], batch["node_mask"], decoder == "constrained"
        )
        variables = s_variable.argmax(-1).tolist()
        anchor_probabilities = compute_anchor_probabilities(s_start, s_end, starts, ends).tolist() if prob else []
        graphs = []
        nodes_by_row = []
        for row, sentence in enumerate(sentences):
            heads, tags, probabilities = (column.tolist() for column in taggings[row])
            start = starts[row].tolist()
            end = ends[row].tolist()
            # The ERG's node order: by start token, and longer anchors first.
            order = sorted(range(len(heads)), key=lambda index: (start[index] or heads[index], -end[index]))
            nodes = {}
            for node_id, index in enumerate(order, 1):
                node = transform.build_node(
                    sentence, node_id, heads[index], tags[index], start[index], end[index], variables[row][index]
                )
                if prob:
                    node = node._replace(probability=probabilities[index] * anchor_probabilities[row][index])
                nodes[index] = node
            graph = sentence.graph
            graphs.append(Graph(graph.id, graph.text, tuple(nodes.values()), framework=transform.framework))
            nodes_by_row.append([nodes[index] for index in range(len(order))])
        return self._decode_edges(graphs, nodes_by_row, edge_scores, batch["node_mask"], decoder)
