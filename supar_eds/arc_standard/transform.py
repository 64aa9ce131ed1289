"""Encodes sentences as embedding ids, and gold trees as transitions. Imports no torch."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from supar_eds.arc_standard.settings import ArcStandardSettings
from supar_eds.arc_standard.system import LEFT_ARC, RIGHT_ARC, SHIFT, ArcStandardConfigurations, Oracle
from supar_eds.arc_standard.trees import has_cycle, projectivize_tree
from supar_eds.errors import InputError
from supar_eds.formats.codecs.conllu.canonical import CanonicalSentence
from supar_eds.formats.common.escaping import MISSING, get_pair_value
from supar_eds.formats.common.extras import COLUMNS
from supar_eds.formats.common.token_table import join_forms
from supar_eds.formats.common.ud_columns import Columns, list_node_columns
from supar_eds.graph import Graph
from supar_eds.inference.greedy_decoding import run_transitions
from supar_eds.preprocessing.encoder_input import EncoderInput, EncoderInputBuilder
from supar_eds.preprocessing.frameworks import check_framework
from supar_eds.preprocessing.sentences import MAX_CHARACTERS, MAX_TOKENS, build_sentence_error, check_size
from supar_eds.preprocessing.subwords import N_SHAPES
from supar_eds.preprocessing.vocabulary import Vocabulary
from supar_eds.preprocessing.word_tables import SUFFIX, WORD, WordTables

logger = logging.getLogger(__name__)

ID, FORM, HEAD, DEPREL = map(Columns._fields.index, ("id", "form", "head", "deprel"))
# FEATS can be legitimately empty for a word, but these columns cannot.
_REQUIRED_TAG_COLUMNS = {name: Columns._fields.index(name) for name in ("upos", "xpos")}
# A required column is used only if more than this fraction of the training words has a value in it.
_MIN_FILLED_FRACTION = 0.5
_MAX_UNKNOWN_TAG_FRACTION = 0.6

Row = tuple[str, ...]
"""A word's `Columns`."""


@dataclass(slots=True)
class EncodedSentence:
    """A sentence with its word rows and, in training, its oracle steps."""

    source: Graph | CanonicalSentence
    rows: list[Row]
    encoder_input: EncoderInput | None = None
    """Set only for a pretrained encoder."""
    words: np.ndarray | None = None  # [n_words, n_columns]; training only
    tree: np.ndarray | None = None  # [1 + n_words, 2]: projectivized head, label id
    steps: np.ndarray | None = None  # [n_steps, n_columns]: positions, labels, legal mask, gold transition, gold label

    def __len__(self) -> int:
        return len(self.encoder_input) if self.encoder_input else len(self.rows) + 1


class ArcStandardTransform:
    """Converts CoNLL-U graphs to network inputs and training examples.

    Attributes:
        LABEL: The dependency labels. Id 0 denotes a missing arc.
        root_labels: The labels that the root's dependent may have.
    """

    n_features = N_SHAPES

    def __init__(self, input_builder: EncoderInputBuilder) -> None:
        assert input_builder.word_tables
        self.FORM = EncoderInputBuilder(input_builder.subword_tokenizer)
        self.WORDS = input_builder.word_tables
        self.LABEL = Vocabulary([MISSING])
        self.root_labels: list[str] = []

    def serialize_state(self) -> dict[str, Any]:
        """Return the transform's state as JSON-compatible values."""
        return {
            "labels": self.LABEL,
            "root_labels": self.root_labels,
            "words": self.WORDS.serialize_state(),
            **self.FORM.serialize_state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Restore a transform from the result of `serialize_state`."""
        transform = cls(EncoderInputBuilder.from_state(state))
        transform.LABEL = Vocabulary(state["labels"])
        transform.root_labels = state["root_labels"]
        return transform

    @property
    def tags(self) -> list[str]:
        """The names of the CoNLL-U tag columns that the model reads."""
        return [name for name in self.WORDS.columns if name in Columns._fields]

    @cached_property
    def allowed_actions(self) -> np.ndarray:
        """The mask [4, n_actions] of allowed actions, indexed by `get_action_mask_indices`.

        Only the arc from the root has a root label, unless all labels are root labels.
        """
        is_root = np.isin(self.LABEL[1:], self.root_labels)
        allowed = np.zeros((4, 2 * len(self.LABEL) - 1), bool)
        allowed[0, 2::2] = is_root
        allowed[1::2, 0] = True
        allowed[2:, 1:] = ~is_root.repeat(2) | is_root.all()
        return allowed

    @staticmethod
    def get_action_mask_indices(legal: np.ndarray) -> np.ndarray:
        """Return the `allowed_actions` row of each row of `legal`: bit 0 is SHIFT, and bit 1 is LEFT-ARC."""
        return legal[:, SHIFT] + 2 * legal[:, LEFT_ARC]

    def check_framework(self, graph: Graph | CanonicalSentence) -> None:
        """Raise `InputError` for a graph of another framework, unless its nodes are CoNLL-U words."""
        if isinstance(graph, Graph) and graph.nodes and get_pair_value(graph.nodes[0].extras, COLUMNS) is None:
            check_framework(graph, ["ud"])

    def fit_vocabularies(self, graphs: Sequence[Graph], args: ArcStandardSettings) -> None:
        """Fit or extend the vocabularies. The first call also selects the tag columns and the root label."""
        corpus = [rows for _, rows in _select_trainable_graphs(graphs, args.max_len)]
        words = [row for rows in corpus for row in rows]
        if not self.root_labels:
            self.FORM.fit_window_size([join_forms(row[FORM] for row in rows) for rows in corpus])
            columns = self.build_columns(words)
            filled_fractions = {name: 1 - columns[name].count(MISSING) / len(words) for name in self.tags}
            unused_columns = [
                name
                for name, fraction in filled_fractions.items()
                if fraction <= (_MIN_FILLED_FRACTION if name in _REQUIRED_TAG_COLUMNS else 0)
            ]
            tables = {name: table for name, table in self.WORDS.tables.items() if name not in unused_columns}
            self.WORDS = WordTables(tables, self.WORDS.n_pretrained)
            logger.info(f"the model reads the words, and these columns: {', '.join(self.tags).upper() or 'none'}")
        self.WORDS.fit_vocabularies([self.build_columns(words)], args.min_freq)
        self.LABEL.add_names(row[DEPREL] for row in words)
        root_label_counts = Counter(row[DEPREL] for row in words if row[HEAD] == "0")
        self.root_labels = self.root_labels or [root_label_counts.most_common(1)[0][0]]

    def build_columns(self, rows: Sequence[Row]) -> dict[str, Sequence[str]]:
        """Transpose `rows` into named columns, and add the word and suffix features."""
        columns = dict(zip(Columns._fields, zip(*rows, strict=True), strict=False)) or dict.fromkeys(
            Columns._fields, ()
        )
        return {
            **columns,
            WORD: columns["form"],
            SUFFIX: ["^" + form[-2:] if form[:1].isupper() else form[-2:] for form in columns["form"]],
        }

    def encode_graph(self, graph: Graph | CanonicalSentence) -> EncodedSentence:
        """Encode the words of `graph`.

        Raises:
            TooLongError: The sentence exceeds `MAX_CHARACTERS` or `MAX_TOKENS`.
            InputError: The graph has no word rows, or lacks the model's tags.
        """
        if isinstance(graph, CanonicalSentence):
            rows = graph.list_word_rows()
            if len(graph.comments) + len(graph.text) <= MAX_CHARACTERS and not self._find_untagged_column(rows):
                return self._encode_rows(graph, rows)
            graph = graph.decode_graph()  # An error message needs the graph's id and text.
        check_size(graph, len(graph.text or ""), MAX_CHARACTERS, "characters")
        rows = get_word_rows(graph)
        check_size(graph, len(rows), MAX_TOKENS, "words")
        self.check_tags(graph, rows)
        return self._encode_rows(graph, rows)

    def _encode_rows(self, source: Graph | CanonicalSentence, rows: list[Row]) -> EncodedSentence:
        return EncodedSentence(
            source, rows, self.FORM(*join_forms(row[FORM] for row in rows)) if self.FORM.subword_tokenizer else None
        )

    def check_tags(self, graph: Graph, rows: Sequence[Row]) -> None:
        """Raise `InputError` if the UPOS or XPOS column that the model reads is missing or uses another tag set."""
        if name := self._find_untagged_column(rows):
            raise build_sentence_error(
                graph,
                f"lacks the {name.upper()} tags that this model was trained on: "
                "tag it, or parse its text with --nodes and --lang",
            )

    def _find_untagged_column(self, rows: Sequence[Row]) -> str | None:
        for name, column in _REQUIRED_TAG_COLUMNS.items():
            if name in self.WORDS.tables and self._is_untagged(name, [row[column] for row in rows]):
                return name
        return None

    def _is_untagged(self, name: str, tags: list[str]) -> bool:
        """Return whether the `tags` of column `name` are missing or come from another tag set.

        A few missing tags are accepted if the training data also has some. Another tag set is assumed only for more
        than two distinct unknown tags, since one or two can be rare tags, as in a foreign quotation.
        """
        known_tags = self.WORDS.tables[name].ids
        if not (unknown_tags := [tag for tag in tags if tag not in known_tags or tag == MISSING]):
            return False
        exceeds_limit = len(unknown_tags) > max(2, _MAX_UNKNOWN_TAG_FRACTION * len(tags))
        if MISSING in unknown_tags:
            return exceeds_limit or MISSING not in known_tags
        return exceeds_limit and len(set(unknown_tags)) > 2

    def build_examples(self, graphs: Sequence[Graph], max_len: int | None) -> list[EncodedSentence]:
        """Return the sentences of at most `max_len` words, with the oracle's steps for their projectivized trees."""
        selected = _select_trainable_graphs(graphs, max_len)
        sentences = [self._encode_rows(graph, rows) for graph, rows in selected]
        state = ArcStandardConfigurations([len(sentence.rows) for sentence in sentences])
        heads = [0]
        labels = [0]
        lifted_count = 0
        for sentence, (graph, rows), root in zip(sentences, selected, state.roots.tolist(), strict=True):
            gold = get_gold_heads(graph, rows)
            lifted = projectivize_tree(gold)
            if lifted != gold:
                lifted_count += 1
            heads += [0, *(root + head for head in lifted[1:])]
            labels += [0, *(self.LABEL.ids[row[DEPREL]] for row in sentence.rows)]
            sentence.tree = np.column_stack((lifted, labels[root:]))
            sentence.words = self.WORDS.encode_columns(self.build_columns(sentence.rows))
        logger.info(
            f"{lifted_count:,} training trees have crossing arcs or several roots, and are lifted to projective ones"
        )
        oracle = Oracle(state, np.array(heads), np.array(labels))
        steps = []

        def record_step(rows: np.ndarray, legal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            positions, arc_labels = state.extract_features(rows)
            gold = oracle(rows, legal)
            # Relative to its sentence, the root has position 1.
            relative_positions = np.where(positions > 0, positions - state.roots[rows, None] + 1, 0)
            steps.append(np.column_stack((rows, relative_positions, arc_labels, legal, *gold)).astype(np.int32))
            return gold

        run_transitions(state, record_step)
        table = np.concatenate(steps)
        table = table[np.argsort(table[:, 0], kind="stable")]
        steps_by_sentence = np.split(table[:, 1:], np.bincount(table[:, 0]).cumsum()[:-1])
        for sentence, sentence_steps in zip(sentences, steps_by_sentence, strict=True):
            sentence.steps = sentence_steps
        return sentences


def encode_actions(transitions: np.ndarray | int, labels: np.ndarray) -> np.ndarray:
    """Return the action id of each transition with its label. The label of SHIFT is 0."""
    return 2 * labels - np.equal(transitions, LEFT_ARC)


def decode_actions(actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the transitions and the labels of `actions`. This is the inverse of `encode_actions`."""
    return np.where(actions == 0, SHIFT, RIGHT_ARC - actions % 2), (actions + 1) // 2


def get_word_rows(graph: Graph) -> list[Row]:
    """Return the CoNLL-U columns of each word, excluding empty nodes.

    Raises:
        InputError: The graph has a node without columns, or has text but no nodes.
    """
    rows = list_node_columns(graph)
    if None in rows or (not rows and (graph.text or "").strip()):
        raise build_sentence_error(graph, "has no words with tags: give CoNLL-U with a row for each word")
    return [row for row in rows if "." not in row[ID]]


def _select_trainable_graphs(graphs: Sequence[Graph], max_len: int | None) -> list[tuple[Graph, list[Row]]]:
    max_word_count = min(max_len or MAX_TOKENS, MAX_TOKENS)
    length_checked_graphs = (graph for graph in graphs if graph.nodes and len(graph.text or "") <= MAX_CHARACTERS)
    selected = [
        (graph, rows) for graph in length_checked_graphs if 0 < len(rows := get_word_rows(graph)) <= max_word_count
    ]
    if not selected:
        raise InputError("the training set is empty once the sentences that are too long are left out")
    for graph, rows in selected:
        get_gold_heads(graph, rows)
    return selected


def get_gold_heads(graph: Graph, rows: Sequence[Row]) -> list[int]:
    """Return the head position of each word, after an unused element 0.

    Raises:
        InputError: A word lacks a valid HEAD or a DEPREL, or the heads form a cycle.
    """
    positions_by_id = {"0": 0} | {row[ID]: position for position, row in enumerate(rows, 1)}
    for row in rows:
        if row[HEAD] not in positions_by_id or row[DEPREL] == MISSING:
            raise build_sentence_error(graph, f"has no HEAD or DEPREL for word {row[ID]}")
    heads = [0, *(positions_by_id[row[HEAD]] for row in rows)]
    if has_cycle(heads):
        raise build_sentence_error(graph, "has a cycle of HEADs")
    return heads
