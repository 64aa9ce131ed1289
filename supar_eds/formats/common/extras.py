"""The keys that the codecs store in `extras`, and the schema that each value must match when read from JSON."""

from typing import Any

from supar_eds.errors import InputError
from supar_eds.graph import Graph
from supar_eds.normalization.text_edits import TextEdit

# On nodes.
VARIABLE = "variable"
"""The node's name in EDS or PENMAN."""
COLUMNS = "conllu.columns"
"""A token's row without LEMMA and DEPS, which are the node's label and its incoming edges."""
UNUSED_COLUMNS = "conllu.unused"
"""FORM, UPOS, XPOS, HEAD, DEPREL and the unknown MISC items, where span CoNLL-U has them filled."""
REQUOTED = "amr.requoted"
"""The indices of the constants whose quoting differs from the AMR convention."""

# On graphs.
COMMENTS = "conllu.comments"
MULTIWORD_ROWS = "conllu.multiword"
BASIC_EDGES = "conllu.basic_edges"
"""The edges and tops were copied from HEAD and DEPREL, because DEPS was empty."""
TOP_LABELS = "conllu.top_labels"
"""Node ids with their labels, for the tops whose label is not the graph's `top_label`."""
TOKENS = "sdp.tokens"
"""Every token of a graph from SDP. MRP needs the list, having no nodes for unconnected tokens."""
METADATA = "penman.metadata"
MARKUP = "markdown.markup"
"""The start, end and replacement of each piece of markup in the text."""
WHITESPACE_TOKENS = "thesis.tokenized"
"""The text is its tokens joined by spaces, and must not be tokenized again."""

# A tuple schema matches exactly its items. A list schema matches any number of its single item.
_SCHEMAS: dict[str, Any] = {
    VARIABLE: str,
    COLUMNS: (str,) * 8,
    UNUSED_COLUMNS: (str,) * 6,
    REQUOTED: [int],
    COMMENTS: [str],
    MULTIWORD_ROWS: [(str,) * 10],
    TOP_LABELS: [(int, str)],
    TOKENS: [(str,) * 4],
    METADATA: [(str, str)],
    MARKUP: [(int, int, str)],
}


def check_extras(graph: Graph, line: int | None = None) -> Graph:
    """Return `graph`, or raise an `InputError` at `line` if one of its extras does not match its schema."""
    for name, value in [*graph.extras, *(pair for node in graph.nodes for pair in node.extras)]:
        if name in _SCHEMAS and not _matches_schema(value, _SCHEMAS[name]):
            raise InputError(f"the field `{name}` is invalid", line=line)
    if markup := get_markup(graph):
        offsets = [0, *(offset for edit in markup for offset in (edit.start, edit.end)), len(graph.text or "")]
        if offsets != sorted(offsets):
            raise InputError(f"the offsets of the field `{MARKUP}` are out of order or outside the text", line=line)
    return graph


def _matches_schema(value: Any, schema: Any) -> bool:
    if isinstance(schema, type):
        return isinstance(value, schema)
    if not isinstance(value, tuple):
        return False
    item_schemas = schema * len(value) if isinstance(schema, list) else schema
    return len(value) == len(item_schemas) and all(map(_matches_schema, value, item_schemas, strict=True))


def get_markup(graph: Graph) -> list[TextEdit]:
    """Return the edits that remove Markdown or HTML markup from the graph's text."""
    return [TextEdit(*edit) for name, edits in graph.extras if name == MARKUP for edit in edits]
