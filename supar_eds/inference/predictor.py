"""The base class of trained parsers, with `parse`, `predict`, `evaluate` and `stream`. Imports no torch."""

import dataclasses
import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from functools import cached_property, partial
from typing import Any, ClassVar, Protocol, Self, SupportsIndex, overload

import numpy as np

from supar_eds import formats
from supar_eds.errors import TooLongError
from supar_eds.formats.common.files import STANDARD_STREAM, FilePath
from supar_eds.formats.common.output_guard import check_not_overwritten, reject_in_place_write
from supar_eds.formats.documents import number_graphs, split_document
from supar_eds.formats.registry import get_output_format
from supar_eds.formats.streams import GraphRecord, write_records
from supar_eds.formats.text_input import is_plain_text
from supar_eds.graph import Graph
from supar_eds.inference.backend import InferenceBackend
from supar_eds.inference.streaming import map_batches
from supar_eds.inference.tasks import stream_tasks
from supar_eds.inference.text_normalization import NormalizedSentence, build_input_graph, parse_normalized
from supar_eds.inference.worker_pool import WorkerSpec
from supar_eds.preprocessing.datasets import GraphSource, iter_graphs, load_dataset
from supar_eds.preprocessing.encoder_input import EncoderInput, EncoderInputBuilder
from supar_eds.preprocessing.gc_threshold import raise_gc_threshold
from supar_eds.settings.encoder import EncoderSettings

logger = logging.getLogger(__name__)

PROBABILITY_DECIMALS = 4
# A smaller task has too few sentences of each length, so that its batches have more padding.
_MIN_TASK_CHARACTERS = 32_000
# About three batches.
_TASK_CHARACTERS_PER_BATCH_SUBWORD = 12

LengthErrorHandler = Callable[[TooLongError], None]
"""Called with the error of a sentence that exceeds a size limit. The sentence is then skipped."""


class PredictionTransform(Protocol):
    """Converts graphs to the arrays that a model reads, and is saved in `model.json`."""

    FORM: EncoderInputBuilder

    def encode_graph(self, graph: Graph) -> Sized:
        """Return `graph` encoded for the model. Its length is the graph's size in a batch."""

    def check_framework(self, graph: Graph) -> None:
        """Raise `InputError` if `graph` is of a framework that the model was not trained on."""

    def serialize_state(self) -> dict[str, Any]:
        """Return the vocabularies and rules as JSON values."""

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        """Restore a transform from the result of `serialize_state`."""


class Predictor[SettingsT: EncoderSettings, TransformT: PredictionTransform](ABC):
    """A trained parser, whose model runs on an `InferenceBackend`.

    A subclass sets the class attributes, implements the abstract methods, and has an entry in `registry.PARSERS`.
    """

    NAME: ClassVar[str]
    """The parser's name in `model.json` and in the registry."""
    SETTINGS: ClassVar[type[SettingsT]]
    TRANSFORM: ClassVar[type[TransformT]]
    CAN_SHARE_GPU: ClassVar[bool] = False
    """Whether the predictor accepts a `DeviceArray`, and calls the backend so few times per batch that worker
    processes can forward their calls to this process."""

    args: SettingsT
    transform: TransformT
    backend: InferenceBackend
    reload_model: Callable[[], Predictor] | None = None
    """Loads the same model again. If it is set, pickling stores this function instead of the weights."""
    worker_spec: WorkerSpec | None = None
    """If it is set, a large input is predicted in worker processes."""

    def __init__(self, args: SettingsT, transform: TransformT, backend: InferenceBackend) -> None:
        self.args = args
        self.transform = transform
        self.backend = backend

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """Pickle a loaded parser as a call of `reload_model`, so that another process loads the model from disk."""
        return (self.reload_model, ()) if self.reload_model else super().__reduce_ex__(protocol)

    def stream(
        self,
        graphs: Iterable[Graph | None],
        nodes: bool = False,
        prob: bool = False,
        refuse: LengthErrorHandler | None = None,
        tokenized: bool | None = None,
    ) -> Iterator[Graph]:
        """Yield one predicted graph per input graph, lazily and in input order.

        Args:
            graphs: Input graphs. A `None` element flushes the pending batches.
            nodes: If true, ignore the input nodes and predict them from `Graph.text`.
            prob: If true, set the probabilities of the predicted nodes, edges and tops.
            refuse: Called with the `TooLongError` of each oversized input, which is then skipped.
            tokenized: With `nodes`, whether each text is space-separated treebank tokens. By default, a model that
                was trained on untokenized text detects it.

        Raises:
            TooLongError: An input exceeds `MAX_CHARACTERS`, `MAX_TOKENS` or `MAX_NODES`, and `refuse` is `None`.
        """
        return self.map_predictions(None, graphs, nodes, prob, refuse, tokenized)

    def map_predictions(
        self,
        convert: Callable[[Graph], Any] | None,
        graphs: Iterable[Graph | None],
        nodes: bool = False,
        prob: bool = False,
        refuse: LengthErrorHandler | None = None,
        tokenized: bool | None = None,
    ) -> Iterator[Any]:
        """Yield `convert(graph)` for each graph of `stream`, computed in the process that predicts the graph.

        `convert` must be importable, or a `partial` of such a function, and its results must be picklable.
        """
        # A prediction that happens to equal its input must not get the input's gold scope from `to_mrs`.
        graphs = (dataclasses.replace(graph, origin=None) if graph and graph.origin else graph for graph in graphs)
        predict = partial(_predict_in_process, convert, nodes, prob, tokenized)
        spec = self._get_worker_spec()
        task_size = self._get_task_size(nodes)
        if spec is None or task_size is None:
            return predict(self, graphs, refuse)
        predict(self, (), refuse)  # If the model cannot predict nodes, this raises before the first result is read.
        return stream_tasks(predict, self, spec, graphs, refuse, task_size)

    def stream_file_records(
        self, path: FilePath, format: str, prob: bool = False, refuse: LengthErrorHandler | None = None
    ) -> Iterator[GraphRecord] | None:
        """Return the predictions for the graph file `path`, encoded in `format`, or `None` to use `stream` instead.

        A subclass overrides this for the files that it predicts faster without graphs. `prob` and `refuse` are as for
        `stream`.
        """
        return None

    def _get_worker_spec(self) -> WorkerSpec | None:
        """Return `worker_spec`, or `None` if `backend` has been replaced since it was set."""
        spec = self.worker_spec
        return spec if spec is not None and spec.backend is self.backend else None

    def _get_task_size(self, nodes: bool) -> int | None:
        """Return the number of characters in one task of a worker process, or `None` to use only threads."""
        return max(_MIN_TASK_CHARACTERS, _TASK_CHARACTERS_PER_BATCH_SUBWORD * self.backend.batch_size)

    def _stream_normalized(
        self,
        graphs: Iterable[Graph | None],
        nodes: bool,
        prob: bool,
        refuse: LengthErrorHandler | None,
        tokenized: bool | None,
    ) -> Iterator[Graph]:
        if not nodes:
            return self._stream_predictions(graphs, nodes, prob, refuse)
        if not self._expects_untokenized_text:
            tokenized = False
        is_erg_model = self._is_erg_model
        sentences = (None if graph is None else NormalizedSentence(graph, tokenized, is_erg_model) for graph in graphs)
        return parse_normalized(
            lambda texts, skip: self._stream_predictions(texts, nodes, prob, skip), sentences, refuse
        )

    @abstractmethod
    def _stream_predictions(
        self, graphs: Iterable[Graph | None], nodes: bool, prob: bool, refuse: LengthErrorHandler | None
    ) -> Iterator[Graph]:
        """Predict as `stream` does, without normalizing the texts."""

    @property
    def _expects_untokenized_text(self) -> bool:
        return False

    @cached_property
    def _is_erg_model(self) -> bool:
        """Whether the model is known to predict the predicates and roles of the packaged SEM-I."""
        return False

    @abstractmethod
    def _get_metric_name(self, nodes: bool) -> str:
        """Return the metric of `evaluate`. If `nodes` is true, the graphs are predicted from text."""

    @property
    def display_format(self) -> str:
        """The name of the default output format on a terminal."""
        return "eds"

    def check_output_format(self, format: str) -> None:  # noqa: B027 (an optional hook)
        """Raise an error if `format` cannot store what the parser predicts."""

    def check_gold(self, graphs: Sequence[Graph], nodes: bool = False) -> None:
        """Raise `InputError` if predictions cannot be scored against `graphs`. `nodes` is as in `evaluate`."""
        for graph in graphs:
            self.transform.check_framework(graph)

    @overload
    def parse(self, text: str, prob: bool = False, tokenized: bool | None = None) -> Graph: ...  # type: ignore[overload-overlap]
    @overload
    def parse(
        self, text: Iterable[Sequence[str]], prob: bool = False, tokenized: bool | None = None
    ) -> list[Graph]: ...
    def parse(
        self, text: str | Iterable[Sequence[str]], prob: bool = False, tokenized: bool | None = None
    ) -> Graph | list[Graph]:
        """Return a graph for one sentence, or a list of graphs for several.

        Args:
            text: One sentence, or an iterable in which each element is a sentence: a string, or a list of tokens.
                The text of a token list's graph is the tokens joined by spaces. Strings are not split into sentences.
            prob: As for `stream`.
            tokenized: As for `stream`.

        Raises:
            TooLongError: A sentence exceeds a size limit.
            TypeError: A sentence is neither a `str` nor a list of `str`.
        """
        sentences = [text] if isinstance(text, str | bytes) else text
        inputs = [build_input_graph(sentence, number) for number, sentence in enumerate(sentences, 1)]
        graphs = list(self.stream(inputs, nodes=True, prob=prob, tokenized=tokenized))
        return graphs[0] if isinstance(text, str) else graphs

    def parse_document(
        self, text: str, id: str | None = None, *, format: str = "text", prob: bool = False
    ) -> list[Graph]:
        """Return a graph for each sentence of a document, with `text[graph.offset :]` starting with `graph.text`.

        Args:
            text: The document.
            id: The `document_id` of the graphs.
            format: `text` or `markdown`.
            prob: As for `stream`.

        Raises:
            TooLongError: A sentence exceeds the limits.
        """
        if not isinstance(text, str):
            raise TypeError(f"the document is of type {type(text).__name__}, not str")
        sentences = split_document(text, None if id is None else str(id), format)
        return list(self.stream(number_graphs(sentences), nodes=True, prob=prob))

    @raise_gc_threshold()
    def predict(self, data: GraphSource | Graph, pred: FilePath | None = None, prob: bool = False) -> Any:
        """Predict graphs, and return them or write them to a file.

        Args:
            data: A graph, an iterable of graphs, or the path of a graph file or a plain text file.
            pred: The output path, or `-` for CoNLL-U on standard output.
            prob: If true, set the probabilities of the predictions.

        Returns:
            `None` if `pred` is set. Otherwise one graph if `data` is a graph, or else a list of graphs.
        """
        nodes = isinstance(data, str | os.PathLike) and is_plain_text(data)
        if isinstance(data, str | os.PathLike) and pred is not None:
            check_not_overwritten([data], pred)
            format = get_output_format(pred)
            if (records := self.stream_file_records(data, format, prob)) is not None:
                write_records(records, pred, format)
                return None
        graphs = self.stream(iter_graphs([data] if isinstance(data, Graph) else data), nodes, prob)
        predictions = self._write_or_return_graphs(graphs, pred)
        return predictions[0] if predictions and isinstance(data, Graph) else predictions

    def _write_or_return_graphs(self, graphs: Iterable[Graph], pred: FilePath | None) -> list[Graph] | None:
        if pred is None:
            return list(graphs)
        self.check_output_format("conllu" if pred == STANDARD_STREAM else formats.get_format_from_path(pred))
        formats.write(reject_in_place_write(graphs, pred), pred)
        return None

    def evaluate(self, data: GraphSource, nodes: bool = False) -> dict[str, Any]:
        """Predict the gold graphs of `data`, and score the predictions against them.

        Args:
            data: Gold graphs, or the path of a graph file.
            nodes: If true, predict from the text alone instead of from the gold nodes.

        Returns:
            The metric's scores. The `missing` key lists the ids of oversized graphs, which count as empty.
        """
        from supar_eds.scoring.metrics import score_pairs

        gold = load_dataset(data, "evaluation", lambda graphs: self.check_gold(graphs, nodes))
        gold = [dataclasses.replace(graph, id=graph.id or str(number)) for number, graph in enumerate(gold, 1)]
        pairs, length_errors = self._predict_gold_pairs(gold, nodes)
        for error in length_errors:
            logger.warning(f"{error}; it counts as an empty graph")
        return {
            **score_pairs(pairs, self._get_metric_name(nodes)),
            "missing": [gold[error.index].id for error in length_errors],
        }

    def _predict_gold_pairs(
        self, gold: Sequence[Graph], nodes: bool, prob: bool = False
    ) -> tuple[list[tuple[Graph, Graph]], list[TooLongError]]:
        """Return (gold, predicted) pairs, and the errors of the oversized graphs, whose predictions are empty."""
        from tqdm import tqdm

        length_errors: list[TooLongError] = []
        stream = self.stream(gold, nodes, prob, length_errors.append)
        predictions = iter(list(tqdm(stream, total=len(gold), unit=" sentences", delay=1, leave=False, disable=None)))
        skipped_indices = {error.index for error in length_errors}
        pairs = [
            (graph, Graph() if index in skipped_indices else next(predictions)) for index, graph in enumerate(gold)
        ]
        return pairs, length_errors

    def _stream_batches(
        self,
        process: Callable[[list[Any]], list[Graph]],
        graphs: Iterable[Graph | None],
        refuse: LengthErrorHandler | None,
    ) -> Iterator[Graph]:
        def iter_encoded_graphs() -> Iterator[Any]:
            for index, graph in enumerate(graphs):
                if graph is not None:
                    self.transform.check_framework(graph)
                try:
                    yield None if graph is None else self.transform.encode_graph(graph)
                except TooLongError as error:
                    error.index = index
                    if refuse is None:
                        raise
                    refuse(error)

        return map_batches(process, iter_encoded_graphs(), self._get_sentence_size, *self._get_batch_limits())

    def _get_sentence_size(self, sentence: Any) -> int:
        return len(sentence)

    def _get_batch_limits(self) -> tuple[int, int]:
        """Return the maximum batch size and the number of concurrent batches."""
        return self.backend.batch_size, self.backend.worker_count

    def _run_encoder(self, encoder_inputs: Sequence[EncoderInput]) -> np.ndarray:
        """Return the encoder's token states, of shape `[batch_size, n_tokens, n_hidden]`."""
        input_builder = self.transform.FORM
        batch = input_builder.collate_inputs(encoder_inputs)
        x = self.backend("encode", *(batch[name] for name in input_builder.input_names))[0]
        return x if self.CAN_SHARE_GPU else np.asarray(x)


def _predict_in_process(
    convert: Callable[[Graph], Any] | None,
    nodes: bool,
    prob: bool,
    tokenized: bool | None,
    parser: Predictor,
    graphs: Iterable[Graph | None],
    refuse: LengthErrorHandler | None,
) -> Iterator[Any]:
    predictions = parser._stream_normalized(graphs, nodes, prob, refuse, tokenized)
    return predictions if convert is None else map(convert, predictions)
