"""Stream a parser's predictions to a file, with a progress bar."""

import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from supar_eds import formats
from supar_eds.cmds.derivations import convert_framework
from supar_eds.errors import InputError, SettingsError, TooLongError
from supar_eds.formats.documents import number_graphs
from supar_eds.formats.registry import get_output_codec, get_output_format
from supar_eds.formats.streams import GraphRecord, encode_record, write_records
from supar_eds.graph import Graph

if TYPE_CHECKING:
    from supar_eds.inference.predictor import Predictor

logger = logging.getLogger(__name__)


class LengthErrorLog:
    """Logs each sentence that exceeds the parser's limits, and counts them."""

    def __init__(self) -> None:
        self.count = 0

    def log_error(self, error: TooLongError) -> None:
        """Log `error`, and increment `count`."""
        self.count += 1
        logger.error(f"error: {error}")

    def log_summary(self, written_count: int) -> None:
        """Log how many sentences were skipped and written, if any was skipped."""
        if self.count:
            logger.error(f"error: {self.count:,} skipped as too long, {written_count:,} written")

    def get_exit_status(self) -> int:
        """Return 1 if a sentence was skipped, and otherwise 0."""
        return 1 if self.count else 0


@contextmanager
def track_progress[Result](results: Iterable[Result], output_path: str) -> Iterator[Iterable[Result]]:
    """Yield the results of sentences with a progress bar, and collect garbage less often while they are consumed."""
    from supar_eds.preprocessing.gc_threshold import raise_gc_threshold

    with raise_gc_threshold():
        # A bar would be interleaved with graphs on the same terminal. Even a disabled one starts a process for a lock.
        if not sys.stderr.isatty() or (output_path == "-" and sys.stdout.isatty()):
            yield results
            return
        from tqdm import tqdm

        with tqdm(results, unit=" sentences", delay=1) as progress_bar:
            yield progress_bar


def write_predictions(
    parser: Predictor,
    graphs: Iterable[Graph],
    path: str,
    format: str,
    *,
    nodes: bool,
    prob: bool,
    piped: bool,
    tokenized: bool | None = None,
    framework: str | None = None,
    skeleton: str | None = None,
    graph_path: str | None = None,
) -> int:
    """Write a prediction for each of `graphs`, skipping and logging those that exceed the parser's limits.

    Args:
        parser: The loaded model.
        graphs: The input graphs.
        path: The output file. `-` is standard output.
        format: The output format.
        nodes: If true, predict the nodes from each graph's text.
        prob: If true, write probabilities.
        piped: If true, flush the pending batches whenever the input pauses.
        tokenized: Whether the texts are space-separated treebank tokens. `None` detects it for each sentence.
        framework: The framework to convert the predictions to, if any.
        skeleton: For the `profile` format, the profile whose items the graphs belong to.
        graph_path: The file that `graphs` are read from, if the parser may read it instead.

    Returns:
        The exit status: 1 if a graph was skipped, and 0 otherwise.
    """
    from supar_eds.inference.streaming import insert_flush_markers

    parser.check_output_format(format)
    length_errors = LengthErrorLog()
    if nodes:
        graphs = number_graphs(graphs)
    inputs = insert_flush_markers(graphs) if piped else graphs
    report_losses = prob or not nodes
    # The profile writer needs the graphs themselves.
    convert = None if format == "profile" else partial(_encode_prediction, format=format, framework=framework)
    refuse = length_errors.log_error
    records = parser.stream_file_records(graph_path, format, prob, refuse) if graph_path else None
    predictions: Iterator[Any] = records or parser.map_predictions(convert, inputs, nodes, prob, refuse, tokenized)
    with track_progress(predictions, path) as results:
        if convert:
            written_count = write_records(results, path, format, report_losses=report_losses)
        else:
            converted_graphs = convert_framework(results, framework)
            written_count = formats.write(
                converted_graphs, path, format, report_losses=report_losses, skeleton=skeleton
            )
    length_errors.log_summary(written_count)
    return length_errors.get_exit_status()


def _encode_prediction(graph: Graph, format: str, framework: str | None) -> GraphRecord:
    (graph,) = convert_framework([graph], framework)
    return encode_record(graph, format)


def resolve_output_format(path: str, format: str | None) -> str:
    """Return `format` or, if that is `None`, the format of `path`. This needs no model, so it can run before loading.

    Raises:
        SettingsError: The format is unknown, read-only or `text`.
    """
    try:
        format = format or get_output_format(path)
    except InputError:
        raise SettingsError(
            f"{path}: end the name in .conllu, .eds, .mrp, .json or .penman to select its format"
        ) from None
    if get_output_codec(format) is get_output_codec("text"):
        raise SettingsError("plain text cannot store graphs: choose another format, such as .conllu, .eds or .mrp")
    return format
