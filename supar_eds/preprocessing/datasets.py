"""Reading and validation of a parser's input graphs, from a file or an iterable."""

import os
from collections.abc import Callable, Iterable, Sequence

from supar_eds import formats
from supar_eds.errors import InputError
from supar_eds.formats.common.files import FilePath, get_display_name
from supar_eds.formats.common.validation import check_graph, require_text
from supar_eds.graph import Graph
from supar_eds.preprocessing.gc_threshold import raise_gc_threshold

GraphSource = FilePath | Iterable[Graph]


def iter_graphs(data: GraphSource) -> Iterable[Graph]:
    """Return the validated graphs of `data`, a file path or an iterable of graphs, lazily."""
    return formats.read(data) if isinstance(data, str | os.PathLike) else map(check_graph, data)


@raise_gc_threshold()
def load_dataset(
    data: GraphSource, dataset_name: str, check_graphs: Callable[[Sequence[Graph]], object] | None = None
) -> list[Graph]:
    """Read all graphs of `data` into a list.

    Args:
        data: A file path, or an iterable of graphs.
        dataset_name: The dataset's name in error messages, such as `training`.
        check_graphs: An additional validation. The path is added to any `InputError` that it raises.

    Raises:
        InputError: A graph is invalid or has no text, or no graph has nodes.
    """
    path = data if isinstance(data, str | os.PathLike) else None
    graphs = list(require_text(iter_graphs(data), path))
    if not any(graph.nodes for graph in graphs):
        raise InputError(
            f"the {dataset_name} set is empty: it has no graph with nodes", path and get_display_name(path)
        )
    try:
        if check_graphs:
            check_graphs(graphs)
    except InputError as error:
        raise InputError(error.cause, get_display_name(path) if path else error.path, error.line) from None
    return graphs
