"""The constrained decoder's last step: makes a candidate well-formed without running the node layers again."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from supar_eds.biaffine.decode import Arc
from supar_eds.biaffine.repair import Hypothesis, match_quantifiers, restrict_arcs
from supar_eds.graph import Node
from supar_eds.graph_algorithms import Components
from supar_eds.inference.probabilities import compute_sigmoid
from supar_eds.lexicon.predicates import split_label
from supar_eds.nodes.anchors import extend_anchor
from supar_eds.nodes.tagging import ScoredTagging
from supar_eds.semantics.prefixes import find_overlapping_nodes, find_prefix_errors, get_prefix_predicates
from supar_eds.semantics.signatures import BV, get_signature
from supar_eds.semantics.validation import RULES

_COVERT_QUANTIFIERS = ("udef_q", "proper_q", "pronoun_q", "number_q", "def_implicit_q")
_PREMODIFIER_FRAME_PREFIXES = ("_a", "/jj", "compound", "card", "ord")
# Below this edge score, the quantifier is deleted and the `x` node gets a covert one.
_MIN_BV_SCORE = -6.0
# The score of an added node whose tag scores less, or does not exist.
_MIN_TAG_SCORE = -12.0

Connector = Callable[[Sequence[Hypothesis]], list[Components]]
"""Adds arcs between the components of each hypothesis, as `connect_components` does."""


class Candidate(NamedTuple):
    """A decoded graph with its tags. Node `row` of `hypothesis` comes from tag `row` of `tagging`."""

    tagging: ScoredTagging
    hypothesis: Hypothesis
    violated_rules: Set[str] = frozenset(RULES)
    """A superset of the rules that `hypothesis` violates."""


def complete_candidates(
    originals: Mapping[int, Candidate], alternatives: Mapping[int, Candidate], connect: Connector
) -> dict[int, Hypothesis]:
    """Make every candidate's hypothesis well-formed in place, and return the likelier one for each key of `originals`.

    A node that only an alternative has gets the probability that the alternative is the correct one of the two.
    """
    completions = {key: _Completion(candidate) for key, candidate in originals.items()}
    alternative_completions = {key: _Completion(candidate) for key, candidate in alternatives.items()}
    pending = [*completions.values(), *alternative_completions.values()]
    for completion in pending:
        completion.remove_violations()
    for completion, components in zip(pending, connect([completion.hypothesis for completion in pending]), strict=True):
        completion.components = components
    hypotheses = {}
    for key, completion in completions.items():
        if alternative := alternative_completions.get(key):
            margin = alternative.score_and_add_nodes() - completion.score_and_add_nodes()
            if margin > 0:
                alternative.scale_new_nodes(completion.tagging, float(compute_sigmoid(np.array(margin))))
                completion = alternative
        else:
            completion.add_nodes()
        hypotheses[key] = completion.number_nodes()
    return hypotheses


class _Completion:
    """The repair state of one candidate.

    Added nodes are appended to `hypothesis.nodes`, and have no rows in its scores, in `heads` or in `tags`.
    """

    components: Components
    """The connected components of the hypothesis after all allowed connecting arcs have been added."""

    def __init__(self, candidate: Candidate) -> None:
        self.tagging = candidate.tagging
        self.hypothesis = candidate.hypothesis
        self.violated_rules = candidate.violated_rules
        self.heads = self.tagging.heads
        self.tags = self.tagging.tags
        self.is_matched = True
        self.has_prefix_errors = False
        self.added_score = 0.0

    def remove_violations(self) -> None:
        """Match the quantifiers, and delete disallowed arcs, unbound quantifiers and redundant prefixes."""
        hypothesis = self.hypothesis
        if "prefix" in self.violated_rules:
            text = hypothesis.graph.text or ""
            self.has_prefix_errors = any(find_prefix_errors(hypothesis.nodes, text))
            if self.has_prefix_errors:
                self._delete_nodes(set(map(hypothesis.nodes.index, _find_redundant_nodes(hypothesis.nodes, text))))
        # A deleted stem leaves its quantifier unbound.
        if self.has_prefix_errors or not self.violated_rules.isdisjoint(("quantifier", "role")):
            matching = match_quantifiers(hypothesis, _MIN_BV_SCORE)
            restrict_arcs(hypothesis, matching.arcs)
            self._delete_nodes(set(matching.unbound_quantifiers))
            self.is_matched = not (matching.unbound_quantifiers or matching.unquantified_nodes)

    def add_nodes(self) -> None:
        """Add the missing quantifiers and prefixes, and conjunctions between the remaining components."""
        if not self.is_matched:
            self._add_quantifiers()
        if self.has_prefix_errors:
            self._add_prefixes()
        if self.components.count > 1:
            self._add_conjunctions(self.components)

    def score_and_add_nodes(self) -> float:
        """Call `add_nodes`, and return the log probability of the result, up to a constant for the sentence."""
        score = self.tagging.s_tag[self.heads, self.tags].sum() + self.hypothesis.compute_log_probability()
        self.add_nodes()
        return score + self.added_score

    def scale_new_nodes(self, original: ScoredTagging, factor: float) -> None:
        """Multiply by `factor` the probability of each node whose tag `original` lacks."""
        nodes = self.hypothesis.nodes
        original_tags = set(zip(original.heads, original.tags, strict=True))
        for row, head_and_tag in enumerate(zip(self.heads, self.tags, strict=True)):
            if (probability := nodes[row].probability) is not None and head_and_tag not in original_tags:
                nodes[row] = nodes[row]._replace(probability=probability * factor)

    def number_nodes(self) -> Hypothesis:
        """Number the nodes from 1, and put them in the graph. An added node precedes the node whose id it had."""
        hypothesis = self.hypothesis
        nodes = hypothesis.nodes
        order = sorted(range(len(nodes)), key=lambda row: (nodes[row].id, -row))
        for node_id, row in enumerate(order, 1):
            if nodes[row].id != node_id:
                nodes[row] = nodes[row]._replace(id=node_id)
        hypothesis.graph = dataclasses.replace(hypothesis.graph, nodes=tuple(nodes[row] for row in order))
        return hypothesis

    def _delete_nodes(self, rows: set[int]) -> None:
        """Delete the nodes in `rows` with their arcs. If those are all the nodes, the first is kept."""
        if not rows:
            return
        hypothesis = self.hypothesis
        retained_rows = [row for row in range(len(hypothesis.nodes)) if row not in rows] or [0]
        new_rows = {row: index for index, row in enumerate(retained_rows)}
        hypothesis.arcs = [
            arc._replace(source=new_rows[arc.source], target=new_rows[arc.target])
            for arc in hypothesis.arcs
            if arc.source in new_rows and arc.target in new_rows
        ]
        hypothesis.nodes = [hypothesis.nodes[row] for row in retained_rows]
        hypothesis.h = hypothesis.h[retained_rows]
        hypothesis.s_edge = hypothesis.s_edge[np.ix_(retained_rows, retained_rows)]
        hypothesis.s_top = hypothesis.s_top[retained_rows]
        self.heads = [self.heads[row] for row in retained_rows]
        self.tags = [self.tags[row] for row in retained_rows]

    def _add_quantifiers(self) -> None:
        """Add a covert quantifier to each unbound `x` node, or an `x` node to a quantifier that is the only node."""
        hypothesis = self.hypothesis
        nodes = hypothesis.nodes
        if len(nodes) == 1 and get_signature(nodes[0].label).is_quantifier:
            hypothesis.arcs.append(Arc(0, self._add_node(["generic_entity"], "x", [0]), BV, 1.0))
            hypothesis.s_top = np.array([-np.inf, 0.0])
            return
        for row in match_quantifiers(hypothesis).unquantified_nodes:
            # A covert quantifier spans its noun's modifiers too, of which those on the left are simple to identify.
            modifiers = [
                arc.source
                for arc in hypothesis.arcs
                if arc.target == row and arc.label == "ARG1" and _is_premodifier(nodes[arc.source], nodes[row])
            ]
            hypothesis.arcs.append(Arc(self._add_node(_COVERT_QUANTIFIERS, None, [row, *modifiers]), row, BV, 1.0))

    def _add_prefixes(self) -> None:
        nodes = self.hypothesis.nodes
        text = self.hypothesis.graph.text or ""
        for error in list(find_prefix_errors(nodes, text)):
            # The prefix node added for an earlier stem may cover this one too.
            if error.is_missing and error in find_prefix_errors(find_overlapping_nodes(nodes, error.node), text):
                self._add_source(_list_prefix_predicates(error.prefix), "e", {"ARG1": nodes.index(error.node)})

    def _add_conjunctions(self, components: Components) -> None:
        """Join the components by their likeliest tops, as the ERG joins the clauses of a run-on sentence."""
        hypothesis = self.hypothesis
        tops = [max(rows, key=hypothesis.s_top.item) for rows in components.list_components()]
        for left, right in pairwise(sorted(tops, key=lambda row: hypothesis.nodes[row].id)):
            self._add_source(["implicit_conj"], "e", {"ARG1": left, "ARG2": right})

    def _add_source(self, predicates: Iterable[str], variable_type: str | None, targets: dict[str, int]) -> None:
        """Add a node with an arc to each of `targets`, which maps roles to rows."""
        source = self._add_node(predicates, variable_type, list(targets.values()))
        self.hypothesis.arcs += [Arc(source, target, role, 1.0) for role, target in targets.items()]

    def _add_node(self, predicates: Iterable[str], variable_type: str | None, covered_rows: list[int]) -> int:
        """Add a node with the best of `predicates`, anchored over `covered_rows`, and return its row."""
        nodes = self.hypothesis.nodes
        first_node = nodes[covered_rows[0]]
        predicate, score = self.tagging.choose_predicate(self.heads[covered_rows[0]], predicates)
        score = max(score, _MIN_TAG_SCORE)
        self.added_score += score
        offsets = [offset for row in covered_rows for offset in nodes[row].span or ()]
        spans = [node.span for node in nodes if node.span]
        anchors = (extend_anchor((min(offsets), max(offsets)), spans),) if offsets else ()
        probability = None if first_node.probability is None else float(compute_sigmoid(np.array(score)))
        nodes.append(Node(first_node.id, predicate, anchors, (), variable_type, probability))
        return len(nodes) - 1


def _is_premodifier(node: Node, noun: Node) -> bool:
    if not (node.span and noun.span and split_label(node.label or "")[1].startswith(_PREMODIFIER_FRAME_PREFIXES)):
        return False
    return node.span[0] < noun.span[0] and node.span[1] <= noun.span[1]


def _find_redundant_nodes(nodes: Sequence[Node], text: str) -> set[Node]:
    """Return the repeated prefix nodes, and each stem whose prefix is already included in an unsegmented predicate."""
    redundant = {error.node for error in find_prefix_errors(nodes, text) if not error.is_missing}
    remaining = [node for node in nodes if node not in redundant]
    for error in find_prefix_errors(remaining, text):
        prefix_node = Node(len(nodes) + 1, _list_prefix_predicates(error.prefix)[0], error.node.anchors)
        word_nodes = [*find_overlapping_nodes(remaining, error.node), prefix_node]
        if any(not other.is_missing for other in find_prefix_errors(word_nodes, text)):
            redundant.add(error.node)
    return redundant


def _list_prefix_predicates(prefix: str) -> list[str]:
    return [predicate for predicate, spelling in get_prefix_predicates().items() if spelling == prefix]
