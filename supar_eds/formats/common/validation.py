"""Structural checks on every graph that is read or written."""

from collections import Counter
from collections.abc import Iterable, Iterator

from supar_eds.errors import InputError
from supar_eds.formats.common.files import FilePath, get_display_name
from supar_eds.graph import Anchor, Graph


def check_graph(graph: Graph, line: int | None = None) -> Graph:
    """Return `graph` if its node ids, edges, tops and anchors are consistent.

    Raises:
        InputError: They are not. The error has the line number `line`.
        TypeError: `graph` is not a `Graph`.
    """
    if not isinstance(graph, Graph):
        raise TypeError(f"expected a supar_eds.Graph, not {type(graph).__module__}.{type(graph).__name__}")
    ids = {node.id for node in graph.nodes}
    if len(ids) < len(graph.nodes):
        ((duplicate_id, _),) = Counter(node.id for node in graph.nodes).most_common(1)
        raise InputError(f"duplicate node id {duplicate_id}", line=line)
    for edge in graph.edges:
        if edge.source not in ids or edge.target not in ids:
            missing = edge.target if edge.source in ids else edge.source
            raise InputError(f"edge from {edge.source} to {edge.target} names the missing node {missing}", line=line)
    for top in graph.tops:
        if top not in ids:
            raise InputError(f"the top is the missing node {top}", line=line)
    if len(graph.top_probabilities) not in (0, len(graph.tops)):
        expected = f"0 or len(tops) = {len(graph.tops)}"
        raise InputError(f"top_probabilities has {len(graph.top_probabilities)} values, expected {expected}", line=line)
    text_length = len(graph.text or "")
    for node in graph.nodes:
        for start, end in node.anchors:
            if not 0 <= start <= end <= text_length:
                check_anchor((start, end), graph.text, line)
    return graph


def require_text(graphs: Iterable[Graph], path: FilePath | None) -> Iterator[Graph]:
    """Yield `graphs`, and raise an `InputError` that names `path` at the first graph whose text is `None`."""
    for number, graph in enumerate(graphs, 1):
        if graph.text is None:
            line = graph.location.line if path and graph.location else None
            raise InputError(f"graph {graph.id or number} has no text", path and get_display_name(path), line)
        yield graph


def check_anchor(anchor: Anchor, text: str | None, line: int | None) -> None:
    """Raise an `InputError` at `line` if `anchor` is reversed, negative or outside `text`."""
    start, end = anchor
    if end < start:
        raise InputError(f"anchor {start}:{end} ends before it starts", line=line)
    if start < 0 or (text is not None and end > len(text)):
        length_note = "" if text is None else f", which has {len(text)} characters"
        raise InputError(f"anchor {start}:{end} is outside the text{length_note}", line=line)
