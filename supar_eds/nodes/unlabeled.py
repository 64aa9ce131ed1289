"""Encodes unlabeled sentences for a student and its teachers, in worker processes. Imports no torch."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import batched, chain
from typing import NamedTuple

import joblib
import numpy as np

from supar_eds.biaffine.encoding import EncodedGraph
from supar_eds.errors import TooLongError
from supar_eds.graph import Graph
from supar_eds.nodes.encoding import NodeEncoding
from supar_eds.nodes.tag_mask import collate_tag_mask
from supar_eds.preprocessing.batching import draw_static_batches
from supar_eds.preprocessing.encoder_input import Batch
from supar_eds.preprocessing.gc_threshold import raise_gc_threshold
from supar_eds.preprocessing.sentences import MAX_TOKENS, tokenize_graph

_SENTENCES_PER_TASK = 5000
_SUBWORDS_PER_TASK = 100_000


class UnlabeledBatch(NamedTuple):
    """One batch of sentences, as the input arrays of each model."""

    lengths: list[int]
    inputs: list[Batch]


class UnlabeledCorpus:
    """The non-empty `texts` that have at most `max_len` tokens, for the models that use `encodings`."""

    def __init__(
        self, texts: Sequence[str], encodings: Sequence[NodeEncoding], max_len: int | None, thread_count: int | None
    ) -> None:
        self._states = tuple(json.dumps(encoding.serialize_state()) for encoding in encodings)
        self._worker_count = min(thread_count or joblib.cpu_count(), 1 + len(texts) // _SENTENCES_PER_TASK)
        tasks = (
            joblib.delayed(_measure_lengths)(self._states, chunk, max_len or MAX_TOKENS)
            for chunk in batched(texts, _SENTENCES_PER_TASK, strict=False)
        )
        lengths = list(chain.from_iterable(joblib.Parallel(self._worker_count)(tasks)))
        self.texts = [text for text, length in zip(texts, lengths, strict=True) if length]
        self.lengths = [length for length in lengths if length]

    def generate_batches(self, batch_size: int, rng: np.random.Generator) -> Iterator[UnlabeledBatch]:
        """Yield static batches of `batch_size` subwords. The workers encode ahead of the consumer."""
        batches = [
            ([self.texts[index] for index in batch.indices], batch.width)
            for batch in draw_static_batches(self.lengths, batch_size, rng)
        ]
        tasks = (
            joblib.delayed(_collate_batches)(self._states, chunk)
            for chunk in batched(batches, max(1, _SUBWORDS_PER_TASK // batch_size), strict=False)
        )
        return chain.from_iterable(joblib.Parallel(self._worker_count, return_as="generator", batch_size=1)(tasks))


@lru_cache(maxsize=1)
def _restore_encodings(states: tuple[str, ...]) -> list[NodeEncoding]:
    return [NodeEncoding.from_state(json.loads(state)) for state in states]


def _measure_lengths(states: tuple[str, ...], texts: Sequence[str], max_token_count: int) -> list[int]:
    """Return each text's largest subword count in any encoding, or 0 for a text that is left out."""
    tokenizers = [
        encoding.FORM.subword_tokenizer for encoding in _restore_encodings(states) if encoding.FORM.subword_tokenizer
    ]
    lengths = [0] * len(texts)
    for index, text in enumerate(texts):
        with suppress(TooLongError):
            tokens = tokenize_graph(Graph(text=text))
            if 0 < len(tokens) <= max_token_count:
                lengths[index] = max(len(tokenizer(text, tokens).ids) for tokenizer in tokenizers)
    return lengths


@raise_gc_threshold()
def _collate_batches(states: tuple[str, ...], batches: Sequence[tuple[list[str], int]]) -> list[UnlabeledBatch]:
    student, *teachers = _restore_encodings(states)
    collated_batches = []
    for texts, width in batches:
        student_sentences = [student.encode_graph(Graph(text=text)) for text in texts]
        inputs = [_collate_sentences(student, student_sentences, width)]
        for teacher in teachers:
            sentences = [teacher.encode_graph(Graph(text=text)) for text in texts]
            aligned_tags = _align_batch_tags(teacher, sentences, student, student_sentences)
            inputs.append(_collate_sentences(teacher, sentences, width) | {"aligned_tags": aligned_tags})
        collated_batches.append(UnlabeledBatch(list(map(len, student_sentences)), inputs))
    return collated_batches


def _collate_sentences(encoding: NodeEncoding, sentences: Sequence[EncodedGraph], width: int) -> Batch:
    arrays = encoding.FORM.collate_inputs([sentence.encoder_input for sentence in sentences], width)
    return arrays | collate_tag_mask(encoding.build_tag_mask(sentences, width), sentences)


def _align_batch_tags(
    teacher: NodeEncoding,
    teacher_sentences: Sequence[EncodedGraph],
    student: NodeEncoding,
    student_sentences: Sequence[EncodedGraph],
) -> np.ndarray:
    """Return the sentence, token, teacher tag and student tag of each pair that `NodeEncoding.align_tags` finds."""
    rows = []
    for row, sentence_pair in enumerate(zip(teacher_sentences, student_sentences, strict=True)):
        candidate_pairs = zip(*(sentence.tagging_data.candidates for sentence in sentence_pair), strict=True)
        for token, (teacher_candidates, student_candidates) in enumerate(candidate_pairs, 1):
            if teacher_candidates != student_candidates:
                rows += [
                    [row, token, *tags] for tags in teacher.align_tags(teacher_candidates, student, student_candidates)
                ]
    return np.array(rows, np.int64).reshape(-1, 4)
