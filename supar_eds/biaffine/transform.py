"""SuPar's `CoNLL` transform for nodes that cover any span of the text: vocabularies and gold arrays."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from supar.utils.transform import Transform

from supar_eds import formats
from supar_eds.biaffine.constraints import Constraints
from supar_eds.biaffine.encoding import EncodedGraph, SpanEncoding, get_node_key, list_encoder_inputs
from supar_eds.biaffine.settings import NODE_SEQUENCE, BiaffineSettings
from supar_eds.biaffine.supar_dataset import GraphSentence, TensorField
from supar_eds.biaffine.targets import collate_targets, get_node_step
from supar_eds.biaffine.token_lists import build_token_graph, read_token_lists
from supar_eds.errors import InputError
from supar_eds.formats.common.files import FilePath
from supar_eds.graph import Anchor, Graph, Node
from supar_eds.graph_algorithms import compute_depths
from supar_eds.lexicon.predicates import split_label
from supar_eds.preprocessing.datasets import iter_graphs
from supar_eds.preprocessing.encoder_input import Batch
from supar_eds.preprocessing.frameworks import infer_framework
from supar_eds.preprocessing.padding import LENGTH_STEP
from supar_eds.preprocessing.sentences import build_sentence_error, filter_by_length, fit_input_builder


def sort_gold_nodes(graph: Graph) -> list[Node]:
    """Sort the nodes, breaking ties by graph structure so that each occurrence rank has a consistent role."""
    order = sorted(graph.nodes, key=get_node_key)
    if len(set(map(get_node_key, order))) == len(order):
        return order
    depths = compute_depths(graph)
    node_spans = {node.id: node.span or (-1, -1) for node in order}
    target_spans: dict[int, list[Anchor]] = {node.id: [] for node in order}
    for edge in graph.edges:
        target_spans[edge.source].append(node_spans[edge.target])
    return sorted(order, key=lambda node: (get_node_key(node), sorted(target_spans[node.id]), depths[node.id]))


class SpanTransform(SpanEncoding, Transform):
    """A SuPar transform that learns vocabularies, and encodes gold graphs for training."""

    fields = ["FORM", "FRAME", "PHEAD"]
    LEMMA = POS = None
    args = BiaffineSettings()
    """The settings with which a `Dataset` collates its batches. The parser sets its own."""

    @property
    def src(self) -> tuple[Any, ...]:
        """The input fields."""
        return self.FORM, self.FRAME

    @property
    def tgt(self) -> tuple[Any, ...]:
        """The target fields."""
        return (self.PHEAD,)

    def fit_vocabularies(self, graphs: Sequence[Graph], args: BiaffineSettings) -> None:
        """Learn the vocabularies and constraints from `graphs`, or extend them."""
        self.uses_node_sequences = args.span == NODE_SEQUENCE
        corpus = filter_by_length(graphs, args.max_len)
        fit_input_builder(self.FORM, corpus, args.min_freq, is_new=not self.PHEAD)
        self._fit_labels([graph for graph, _ in corpus], args)
        self.training_frameworks = sorted({*self.training_frameworks, *filter(None, map(infer_framework, graphs))})

    def _fit_labels(self, graphs: Sequence[Graph], args: BiaffineSettings) -> None:
        self.constraints = Constraints.learn_from_graphs(graphs, self.constraints if self.PHEAD else None)
        frames = Counter(split_label(node.label or "")[1] for graph in graphs for node in graph.nodes)
        # Frames that occur once train the embedding of the unknown frame.
        self.FRAME.add_names(frame for frame, count in frames.items() if count > 1)
        self.PHEAD.add_names(edge.label or "" for graph in graphs for edge in graph.edges)
        if not self.PHEAD:
            raise InputError("the training set has no edges to learn from")
        self.top_label = Counter(graph.top_label for graph in graphs).most_common(1)[0][0]

    def load(
        self, data: Any, lang: str | None = None, max_len: int | None = None, **kwargs: Any
    ) -> list[GraphSentence]:
        """Return the sentences of a `Dataset`, from a path, graphs or token lists. `max_len` limits their tokens."""
        token_lists = read_token_lists(data, lang)
        graphs = list(iter_graphs(data) if token_lists is None else map(build_token_graph, token_lists))
        if not graphs:
            raise InputError("the dataset is empty")
        if max_len is not None:
            graphs = [graph for graph, _ in filter_by_length(graphs, max_len)]
        return [GraphSentence(self, graph) for graph in graphs]

    def save(self, path: FilePath, sentences: Iterable[GraphSentence]) -> None:
        """Write the graphs of `sentences` to `path`."""
        formats.write((sentence.graph for sentence in sentences), path)

    @property
    def flattened_fields(self) -> list[TensorField]:
        """The fields of a `Batch`."""
        return [TensorField(self._collate_sentences)]

    def __call__(self, sentences: Iterable[GraphSentence]) -> list[TensorField]:
        """Encode `sentences` for `Dataset.build`, with their gold targets if `training`."""
        for sentence in sentences:
            graph = sentence.graph
            self.check_framework(graph)
            try:
                encoded = self.encode_gold(graph) if self.training else self.encode_graph(graph)
            except KeyError as error:
                raise build_sentence_error(
                    graph,
                    f"has the label {error}, which is not in the model's vocabulary: "
                    "call transform.eval() to build the dataset without targets",
                ) from None
            sentence.transformed[TensorField.name] = encoded
        return self.flattened_fields

    def _collate_sentences(self, sentences: Sequence[EncodedGraph]) -> Batch:
        if sentences[0].edges is not None:
            return self.collate_gold(sentences, self.args)
        inputs = self.FORM.collate_inputs(list_encoder_inputs(sentences))
        return inputs | self.collate_nodes([sentence.nodes for sentence in sentences])

    def encode_gold(self, graph: Graph) -> EncodedGraph:
        """Encode `graph` with its edges and tops."""
        sentence = self.encode_graph(graph, sort_gold_nodes(graph))
        node_rows = {node.id: row for row, node in enumerate(sentence.ordered_nodes)}
        edges = [
            (node_rows[edge.source], node_rows[edge.target], self.PHEAD.ids[edge.label or ""]) for edge in graph.edges
        ]
        sentence.edges = np.array(edges, np.int64).reshape(-1, 3)
        sentence.tops = [node_rows[top] for top in graph.tops]
        return sentence

    def collate_gold(
        self, sentences: Sequence[EncodedGraph], args: BiaffineSettings, width: int | None = None
    ) -> Batch:
        """Return a training batch. The columns of `edge_targets` are the sentence, source, target and label.

        With `width`, the sentences are padded to that many subwords, and few distinct shapes occur.
        """
        batch = self.FORM.collate_inputs(list_encoder_inputs(sentences), width or LENGTH_STEP)
        node_step = get_node_step(width) if width else 2 * LENGTH_STEP
        batch |= self.collate_nodes([sentence.nodes for sentence in sentences], node_step)
        batch["top_weights"] = np.zeros(batch["node_mask"].shape, np.float32)
        edges = []
        for row, sentence in enumerate(sentences):
            assert sentence.edges is not None and sentence.tops is not None
            edges.append(sentence.edges)
            batch["top_weights"][row, sentence.tops] = 1
        rows = np.arange(len(sentences)).repeat(list(map(len, edges)))
        coordinates = np.column_stack((rows, np.concatenate(edges)))
        return batch | collate_targets("edge", coordinates, batch["node_mask"], is_static=bool(width))
