"""Predicts HEAD and DEPREL for batches of thousands of sentences. Imports no torch."""

import dataclasses
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate
from operator import itemgetter
from typing import Any

import numpy as np

from supar_eds.arc_standard.decoding import ActionScorer, DecodedArcs, decode_greedily, decode_with_beam
from supar_eds.arc_standard.first_layer import FirstLayerTable
from supar_eds.arc_standard.settings import ArcStandardSettings
from supar_eds.arc_standard.stanza_tagger import StanzaTagger
from supar_eds.arc_standard.transform import (
    FORM,
    ID,
    ArcStandardTransform,
    EncodedSentence,
    Row,
    get_gold_heads,
    get_word_rows,
)
from supar_eds.errors import SettingsError
from supar_eds.formats.codecs.conllu.canonical import CanonicalSentence, decode_sentences
from supar_eds.formats.common.extras import COLUMNS
from supar_eds.formats.common.files import FilePath
from supar_eds.formats.common.ud_columns import Columns, list_node_columns
from supar_eds.formats.common.validation import require_text
from supar_eds.formats.streams import GraphRecord, encode_record, is_conllu_file, read_records
from supar_eds.graph import Graph, KeyValuePairs, build_node
from supar_eds.inference.predictor import PROBABILITY_DECIMALS, LengthErrorHandler, Predictor
from supar_eds.inference.tasks import stream_tasks
from supar_eds.preprocessing.batching import build_sorted_batches
from supar_eds.preprocessing.sentences import MAX_TOKENS

# Bounds the precomputed table: the number of its words times the width of the first layer.
_MAX_TABLE_SIZE = 2_500_000
# About 15,000 words. In a smaller task, fewer words share each row of the table.
_TASK_CHARACTERS = 100_000
_WORD_IDS = np.arange(MAX_TOKENS + 1).astype(str).astype(object)


class ArcStandardPredictor(Predictor[ArcStandardSettings, ArcStandardTransform]):
    """Predicts the HEAD and DEPREL of each word by arc-standard transitions."""

    NAME = "arc-standard"
    SETTINGS = ArcStandardSettings
    TRANSFORM = ArcStandardTransform

    @property
    def display_format(self) -> str:
        """The default output format."""
        return "conllu"

    def _get_metric_name(self, nodes: bool) -> str:
        return "las"

    def check_output_format(self, format: str) -> None:
        """Raise `SettingsError` unless `format` is CoNLL-U."""
        if format != "conllu":
            raise SettingsError(f"only CoNLL-U has HEAD and DEPREL, which this parser predicts: {format} does not")

    def check_gold(self, graphs: Sequence[Graph], nodes: bool = False) -> None:
        """Raise `InputError` if a gold graph has no valid tree or, unless `nodes` is true, lacks the model's tags."""
        super().check_gold(graphs, nodes)
        for graph in graphs:
            get_gold_heads(graph, rows := get_word_rows(graph))
            if not nodes:  # With `nodes`, Stanza predicts the tags.
                self.transform.check_tags(graph, rows)

    def stream_file_records(
        self, path: FilePath, format: str, prob: bool = False, refuse: LengthErrorHandler | None = None
    ) -> Iterator[GraphRecord] | None:
        """From a CoNLL-U file to CoNLL-U, without `prob`, return the predictions with almost no graphs built."""
        if prob or format != "conllu" or not is_conllu_file(path):
            return None
        sentences: Iterator[Any] = read_records(path, "conllu", decode_sentences)
        sentences = require_text(sentences, path)
        if (spec := self._get_worker_spec()) is None:
            return _predict_records(self, sentences, refuse)
        return stream_tasks(_predict_records, self, spec, sentences, refuse, _TASK_CHARACTERS)

    def _stream_predictions(
        self,
        graphs: Iterable[Graph | None],
        nodes: bool = False,
        prob: bool = False,
        refuse: LengthErrorHandler | None = None,
    ) -> Iterator[Graph]:
        """Yield each input graph with a predicted tree. With `nodes`, Stanza first tokenizes and tags its text."""
        return self._stream_batches(
            partial(self._parse_batch, prob=prob), self._tagger(graphs) if nodes else graphs, refuse
        )

    @cached_property
    def _tagger(self) -> StanzaTagger:
        return StanzaTagger(self.args.lang, bool(self.transform.tags), self.args.device)

    def _get_task_size(self, nodes: bool) -> int | None:
        """Use only threads for graphs: pickling one takes as long as parsing it, and a process would load Stanza."""
        return None

    def _get_sentence_size(self, sentence: EncodedSentence) -> int:
        """Without an encoder, count a quarter of the words: a larger chunk has fewer steps and table rows per word."""
        return len(sentence) if self.transform.FORM.subword_tokenizer else len(sentence.rows) // 4

    def _get_batch_limits(self) -> tuple[int, int]:
        """Use small batches with a pretrained encoder. Without one, nothing is padded, and a chunk is one batch."""
        has_encoder = self.transform.FORM.subword_tokenizer is not None
        return _MAX_TABLE_SIZE // (4 * self.args.n_hidden) if has_encoder else sys.maxsize, self.backend.worker_count

    def _parse_batch(self, sentences: list[EncodedSentence], prob: bool) -> list[Any]:
        """Return a graph for each graph, and a `GraphRecord` for each `CanonicalSentence`."""
        rows = [row for sentence in sentences for row in sentence.rows]
        if self.transform.FORM.subword_tokenizer:
            word_indices = np.arange(len(rows), dtype=np.int32)
        else:
            word_indices, rows = _deduplicate_rows(rows, [FORM, *map(Columns._fields.index, self.transform.tags)])
        if len(rows) * self.args.n_hidden > _MAX_TABLE_SIZE and (middle := len(sentences) // 2):
            return self._parse_batch(sentences[:middle], prob) + self._parse_batch(sentences[middle:], prob)
        lengths = [len(sentence.rows) for sentence in sentences]
        score_actions = self._build_scorer(self._precompute_table(sentences, rows), word_indices, lengths)
        if self.args.beam_size > 1:
            arcs = decode_with_beam(lengths, score_actions, prob, self.args.beam_size)
        else:
            arcs = decode_greedily(lengths, score_actions, prob)
        return list(_attach_arcs(sentences, arcs, self.transform.LABEL))

    def _build_scorer(self, table: FirstLayerTable, word_indices: np.ndarray, lengths: list[int]) -> ActionScorer:
        """`word_indices` has the index of each word of the batch among the words of `table`."""
        transform = self.transform
        # By position: `NONE`, and then each sentence's root, which has id 1, and its words.
        word_ids = np.pad(np.insert(word_indices + 2, list(accumulate(lengths[:-1], initial=0)), 1), (1, 0))
        # For each combination of legal transitions, 0 for an allowed action and -inf for any other.
        action_penalties = np.where(transform.allowed_actions, 0, -np.inf).astype(np.float32)

        def score_actions(positions: np.ndarray, labels: np.ndarray, legal: np.ndarray) -> np.ndarray:
            scores = self.backend("score", table.sum_rows(word_ids[positions], labels))[0]
            return scores + action_penalties[transform.get_action_mask_indices(legal)]

        return score_actions

    def _precompute_table(self, sentences: Sequence[EncodedSentence], rows: Sequence[Row]) -> FirstLayerTable:
        """Return the first layer's table for the root, the words in `rows`, and the labels."""
        transform = self.transform
        label_count = len(transform.LABEL) - 1
        padding = ((1, label_count), (0, 0))
        if transform.FORM.subword_tokenizer:
            context = np.pad(np.concatenate(self._compute_context_vectors(sentences)), padding)
        else:
            context = np.zeros((1, self.args.n_token_hidden), np.float32)
        words = np.pad(transform.WORDS.encode_columns(transform.build_columns(rows)), padding)
        word_table = np.asarray(self.backend("precompute_words", words, context)[0])
        label_table = np.asarray(self.backend("precompute_labels", np.arange(label_count))[0])
        width = self.args.n_hidden
        return FirstLayerTable(word_table.reshape(len(words), -1, width), label_table.reshape(label_count, -1, width))

    def _compute_context_vectors(self, sentences: Sequence[EncodedSentence]) -> list[np.ndarray]:
        vectors_by_index: dict[int, np.ndarray] = {}
        for batch in build_sorted_batches(list(map(len, sentences)), self.backend.batch_size):
            x = self._run_encoder(
                [encoder_input for index in batch if (encoder_input := sentences[index].encoder_input)]
            )
            vectors_by_index |= {
                index: token_vectors[1 : len(sentences[index].rows) + 1]
                for index, token_vectors in zip(batch, x, strict=True)
            }
        return [vectors_by_index[index] for index in range(len(sentences))]


def _predict_records(
    parser: ArcStandardPredictor, sentences: Iterable[Any], refuse: LengthErrorHandler | None
) -> Iterator[GraphRecord]:
    for result in parser._stream_predictions(sentences, refuse=refuse):
        yield encode_record(result, "conllu") if isinstance(result, Graph) else result


def _deduplicate_rows(rows: list[Row], columns: list[int]) -> tuple[np.ndarray, list[Row]]:
    """Return an id for each row, and one row for each id. Rows have the same id if they are equal in `columns`."""
    keys = list(map(itemgetter(*columns), rows))
    rows_by_key = dict(zip(keys, rows, strict=True))
    ids_by_key = {key: index for index, key in enumerate(rows_by_key)}
    return np.fromiter(map(ids_by_key.__getitem__, keys), np.int32, len(keys)), list(rows_by_key.values())


def _attach_arcs(
    sentences: Sequence[EncodedSentence], arcs: DecodedArcs, label_names: Sequence[str]
) -> Iterator[Graph | GraphRecord]:
    heads = _WORD_IDS[arcs.heads].tolist()
    labels = np.array(label_names, object)[arcs.labels].tolist()
    probabilities = [None] * len(heads)
    if arcs.probabilities is not None:
        probabilities = arcs.probabilities.round(PROBABILITY_DECIMALS).tolist()
    end = 0
    for sentence in sentences:
        words = slice(end, end := end + len(sentence.rows))
        if isinstance(sentence.source, CanonicalSentence):
            yield GraphRecord(sentence.source.encode_tree(heads[words], labels[words]), ())
        else:
            row_ids = ["0", *[row[ID] for row in sentence.rows]]
            head_ids = [row_ids[head] for head in arcs.heads[words].tolist()]
            yield _set_tree(sentence.source, zip(head_ids, labels[words], probabilities[words], strict=True))


def _set_tree(graph: Graph, arcs: Iterator[tuple[str, str, float | None]]) -> Graph:
    """Return `graph` with new HEAD and DEPREL columns, consuming one item of `arcs` per word."""
    nodes = []
    for node, row in zip(graph.nodes, list_node_columns(graph), strict=True):
        row_id, form, upos, xpos, feats, _, _, misc = row
        if "." not in row_id:
            head, deprel, probability = next(arcs)
            node_id, label, anchors, properties, node_type, _, old_extras = node
            extras: KeyValuePairs = ((COLUMNS, (row_id, form, upos, xpos, feats, head, deprel, misc)),)
            if len(old_extras) > 1:
                extras += tuple(pair for pair in old_extras if pair[0] != COLUMNS)
            node = build_node((node_id, label, anchors, properties, node_type, probability, extras))
        nodes.append(node)
    return dataclasses.replace(graph, nodes=tuple(nodes), framework=graph.framework or "ud")
