"""Encoding of sentences and nodes as arrays: the part of the transform that prediction needs, without torch."""

import dataclasses
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from supar_eds.biaffine.constraints import Constraints
from supar_eds.biaffine.node_sequences import select_tokens
from supar_eds.graph import Anchor, Graph, Node
from supar_eds.lexicon.predicates import split_label
from supar_eds.preprocessing.encoder_input import Batch, EncoderInput, EncoderInputBuilder
from supar_eds.preprocessing.frameworks import check_framework
from supar_eds.preprocessing.padding import build_length_mask, pad_sequences, round_to_multiple
from supar_eds.preprocessing.sentences import TokenFinder, build_encoder_input, build_sentence_error, tokenize_graph
from supar_eds.preprocessing.subwords import N_SHAPES
from supar_eds.preprocessing.vocabulary import UNKNOWN, Vocabulary

N_RANKS = 4

# The columns of `EncodedGraph.nodes`.
FRAME, START, END, RANK = range(4)


@dataclass(slots=True)
class EncodedGraph:
    """A graph as arrays. Token indices start at 1; an unanchored node has token index 0."""

    graph: Graph
    tokens: list[Anchor]
    encoder_input: EncoderInput
    ordered_nodes: list[Node]  # the nodes, in the order of the rows below
    nodes: np.ndarray  # [n_nodes, 4]
    edges: np.ndarray | None = None  # [n_edges, 3]: source, target, label
    tops: list[int] | None = None
    tagging_data: Any = None  # set by the encoding for node prediction
    node_sequences: tuple[EncoderInput, ...] = ()  # with `--span node-sequence`, the start tokens and the end tokens

    def __len__(self) -> int:
        return max(map(len, self.node_sequences)) if self.node_sequences else len(self.encoder_input)


def list_encoder_inputs(sentences: Iterable[EncodedGraph]) -> list[EncoderInput]:
    """Return the rows of the encoder's batch: each sentence's text, or else its two node sequences."""
    return [row for sentence in sentences for row in sentence.node_sequences or (sentence.encoder_input,)]


def compute_occurrence_ranks(keys: Iterable[Hashable]) -> list[int]:
    """Return the number of earlier occurrences of each key, which distinguishes otherwise identical nodes."""
    counts: dict[Hashable, int] = {}
    ranks = []
    for key in keys:
        counts[key] = count = counts.get(key, -1) + 1
        ranks.append(count)
    return ranks


def get_node_key(node: Node) -> tuple[Any, ...]:
    """Return a sort key for `node` that does not depend on its id."""
    return node.span or (-1, -1), node.label or "", node.carg or "", node.anchors


def _sort_nodes(graph: Graph) -> list[Node]:
    identities = list(map(get_node_key, graph.nodes))
    if len(set(identities)) < len(identities):
        details = (repr((node.type, sorted(node.properties, key=repr))) for node in graph.nodes)
        identities = list(zip(identities, details, strict=True))
    return [graph.nodes[index] for index in sorted(range(len(identities)), key=identities.__getitem__)]


def _infer_training_frameworks(state: dict[str, Any]) -> list[str]:
    """Infer the frameworks of a model that does not list them. Its `framework` key defaults to `eds`."""
    if state.get("framework", "eds") != "eds":
        return [state["framework"]]
    has_surface_predicates = any(split_label(f"_lemma{frame}")[0] == "lemma" for frame in state["frames"])
    return ["eds"] if has_surface_predicates and state["top_label"] == "TOP" else []


class SpanEncoding:
    """Encodes graphs. As in SuPar, `FORM` encodes the text and `PHEAD` edge labels; `FRAME` encodes node labels."""

    n_features = N_SHAPES

    def __init__(self, FORM: EncoderInputBuilder) -> None:
        super().__init__()
        self.FORM = FORM
        self.FRAME = Vocabulary([UNKNOWN])
        self.PHEAD = Vocabulary()
        self.constraints = Constraints()
        self.top_label = "TOP"
        self.calibration: dict[str, list[float]] = {}
        self.training_frameworks: list[str] = []
        self.uses_node_sequences = False

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self.FRAME)} frames, {len(self.PHEAD)} edge labels)"

    def serialize_state(self) -> dict[str, Any]:
        """Return the vocabularies, constraints and calibration as JSON values."""
        return {
            "labels": self.PHEAD,
            "top_label": self.top_label,
            "constraints": dataclasses.asdict(self.constraints),
            "frames": self.FRAME,
            "calibration": self.calibration,
            "training_frameworks": self.training_frameworks,
            "uses_node_sequences": self.uses_node_sequences,
            **self.FORM.serialize_state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Restore an encoding from the result of `serialize_state`."""
        encoding = cls(EncoderInputBuilder.from_state(state))
        encoding.FRAME = Vocabulary(state["frames"])
        encoding.PHEAD = Vocabulary(state["labels"])
        encoding.constraints = Constraints(**state["constraints"])
        encoding.top_label = state["top_label"]
        for category, coefficients in state.get("calibration", {}).items():
            encoding.calibration[category] = np.asarray_chkfinite(coefficients, float).reshape(2).tolist()
        encoding.training_frameworks = state.get("training_frameworks") or _infer_training_frameworks(state)
        encoding.uses_node_sequences = bool(state.get("uses_node_sequences"))
        return encoding

    def check_framework(self, graph: Graph) -> None:
        """Raise `InputError` for a graph whose framework the training graphs did not have."""
        check_framework(graph, self.training_frameworks)

    def encode_graph(self, graph: Graph, order: list[Node] | None = None) -> EncodedGraph:
        """Encode the text and nodes of `graph`.

        Without `order`, the nodes are sorted, so the result does not depend on their ids, order or edges.
        If `uses_node_sequences`, they keep the graph's order instead, and a node's position is its index in that order.

        Raises:
            InputError: An anchor is outside the text.
        """
        text = graph.text or ""
        tokens = tokenize_graph(graph)
        if self.uses_node_sequences:
            order = list(graph.nodes)
        elif order is None:
            order = _sort_nodes(graph)
        rows = []
        find_tokens = TokenFinder(tokens)
        for node in order:
            start, end = node.span or (0, 0)
            if not 0 <= start <= end <= len(text):
                raise build_sentence_error(graph, f"has the anchor {start}:{end} of node {node.id} outside the text")
            rows.append((self.FRAME.ids.get(split_label(node.label or "")[1], 0), *find_tokens((start, end))))
        nodes = np.array(
            [(*row, rank) for row, rank in zip(rows, compute_occurrence_ranks(rows), strict=True)], np.int64
        ).reshape(-1, 4)
        sentence = EncodedGraph(graph, tokens, build_encoder_input(self.FORM, graph, tokens), order, nodes)
        if self.uses_node_sequences:
            sentence.node_sequences = (
                select_tokens(sentence.encoder_input, nodes[:, START]),
                select_tokens(sentence.encoder_input, nodes[:, END] + 1),
            )
            nodes[:, START] = nodes[:, END] = np.arange(1, len(nodes) + 1)
            nodes[:, RANK] = 0
        return sentence

    def collate_nodes(self, rows: Sequence[np.ndarray], step: int = 1) -> Batch:
        """Return the `nodes` and `node_mask` of a batch, padded to a multiple of `step`."""
        sizes = [len(nodes) for nodes in rows]
        width = round_to_multiple(max(sizes), step)
        return {"nodes": pad_sequences(rows, width), "node_mask": build_length_mask(sizes, width)}
