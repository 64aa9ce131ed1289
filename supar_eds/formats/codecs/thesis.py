"""The five columns of Greenberg (2022): a line `! token token ...`, then `ID TAG START END EDGES` for each node.

Data that the columns cannot store precedes them in comments, each with a name and a JSON value.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from supar_eds.errors import InputError
from supar_eds.formats.codecs.conllu.deps import ROOT_ID, DepsReader, encode_deps
from supar_eds.formats.common.blocks import Block, split_blocks, warn_if_unterminated
from supar_eds.formats.common.dropped_fields import GraphField, iter_dropped_fields
from supar_eds.formats.common.escaping import (
    MISSING,
    check_type,
    dump_json,
    escape_field,
    freeze_value,
    get_pair_value,
    parse_json,
    unescape_optional_field,
)
from supar_eds.formats.common.extras import TOP_LABELS, WHITESPACE_TOKENS
from supar_eds.formats.common.output_guard import record_dropped_data
from supar_eds.formats.common.ud_columns import add_basic_edges
from supar_eds.formats.common.validation import check_graph
from supar_eds.graph import Anchor, Graph, Location, Node
from supar_eds.tokens import split_tokens_at, tokenize_text

_COMMENT = re.compile(r"# (id|input|framework|node \d+) = (.*)")
_OPTIONAL_STRING = (str, type(None))
_COLUMN_COUNT = 5


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield one graph for each block of `lines`."""
    for block in split_blocks(lines):
        graph = check_graph(_decode_graph(block, path), block.start_line)
        warn_if_unterminated(block, path)
        yield replace(graph, location=Location(path, block.start_line))


def _decode_graph(block: Block, path: str) -> Graph:
    metadata: dict[str, Any] = {}
    rows = enumerate(block.lines, block.start_line)
    line = block.start_line
    try:
        for line, content in rows:  # noqa: B007 (the error names the line)
            if not content.startswith("#"):
                break
            if comment := _COMMENT.fullmatch(content):
                metadata[comment[1]] = parse_json(comment[2])
            else:
                record_dropped_data(path, "comments")
        if not content.startswith("!"):
            raise ValueError("expected the line of tokens, which starts with !")
        forms = content[1:].split()
        text = check_type(metadata.get("input", " ".join(forms)), _OPTIONAL_STRING, "the input")
        tokens = _locate_tokens(forms, text or "")
        nodes: dict[str, Node] = {}
        incoming = []
        for line, content in rows:
            fields = content.rstrip().split("\t" if "\t" in content else None)
            if len(fields) != _COLUMN_COUNT:
                raise ValueError(f"expected {_COLUMN_COUNT} columns, found {len(fields)}")
            row_id, *_, edges = fields
            if row_id in nodes:
                raise ValueError(f"duplicate node id {row_id}")
            node_metadata = check_type(metadata.get(f"node {row_id}", {}), dict, "a node's comment")
            nodes[row_id] = _decode_node(fields, tokens, node_metadata)
            incoming.append((line, nodes[row_id].id, edges))
        if not nodes and not block.is_terminated:
            raise ValueError("the file ends before the graph's first row: it is truncated")
        deps = DepsReader({row_id: node.id for row_id, node in nodes.items()}, "TOP")
        for line, target, edges in incoming:  # noqa: B007
            deps.add_row(target, edges)
        return Graph(
            id=check_type(metadata.get("id"), _OPTIONAL_STRING, "the id"),
            text=text,
            nodes=tuple(nodes.values()),
            framework=check_type(metadata.get("framework", "eds"), _OPTIONAL_STRING, "the framework"),
            **deps.build_graph_fields(
                () if "input" in metadata or _split_text(text, []) == tokens else ((WHITESPACE_TOKENS, True),)
            ),
        )
    except ValueError as error:
        raise InputError(str(error), line=line) from None


def _locate_tokens(forms: list[str], text: str) -> list[Anchor]:
    tokens = []
    end = 0
    for form in forms:
        start = text.find(form, end)
        if start < 0:
            raise ValueError(f"the token {form!r} is not in the input")
        end = start + len(form)
        tokens.append((start, end))
    return tokens


def _decode_node(fields: list[str], tokens: list[Anchor], node_metadata: dict[str, Any]) -> Node:
    row_id, label, first, stop, _ = fields
    if not row_id.isdecimal() or row_id == ROOT_ID:
        raise ValueError(f"a node's ID must be a positive integer, found {row_id!r}")
    anchors: tuple[Anchor, ...] = ()
    if (first, stop) not in ((MISSING, MISSING), ("-1", "-1")):
        if not (first.isdecimal() and stop.isdecimal() and int(first) < int(stop) <= len(tokens)):
            raise ValueError(f"the span from {first} to {stop} is not within the {len(tokens)} tokens")
        anchors = ((tokens[int(first)][0], tokens[int(stop) - 1][1]),)
    if "anchors" in node_metadata:
        anchors = _decode_pairs(node_metadata["anchors"], int, int, "the anchors")
    return Node(
        check_type(node_metadata.get("id", int(row_id)), int, "a node's id"),
        unescape_optional_field(label),
        anchors,
        _decode_pairs(node_metadata.get("properties", []), str, object, "the properties"),
        check_type(node_metadata.get("type"), _OPTIONAL_STRING, "a type"),
    )


def _decode_pairs(items: Any, first_type: type, second_type: type, description: str) -> tuple[tuple[Any, Any], ...]:
    pairs = [check_type(item, list, description) for item in check_type(items, list, description)]
    return tuple(
        (check_type(first, first_type, description), freeze_value(check_type(second, second_type, description)))
        for first, second in pairs
    )


def _split_text(text: str | None, split_offsets: list[int]) -> list[Anchor]:
    # A cluster of combining characters can include a space, which the token line cannot represent.
    spaces = [offset for match in re.finditer(r"\s", text or "") for offset in match.span()]
    tokens = split_tokens_at(tokenize_text(text or ""), split_offsets + spaces)
    return [(start, end) for start, end in tokens if text and not text[start].isspace()]


def encode_graph(graph: Graph) -> str:
    """Return `graph` as comments, a token line and node rows. Raise `InputError` if it has anchors but no text."""
    if graph.text is None and any(node.anchors for node in graph.nodes):
        raise InputError("it has no text to tokenize")
    graph = add_basic_edges(graph)
    text = graph.text or ""
    split_offsets = [offset for node in graph.nodes for anchor in node.anchors for offset in anchor]
    if get_pair_value(graph.extras, WHITESPACE_TOKENS):
        tokens = split_tokens_at([match.span() for match in re.finditer(r"\S+", text)], split_offsets)
    else:
        tokens = _split_text(text, split_offsets)
    forms = [text[start:end] for start, end in tokens]
    tokens = _locate_tokens(forms, text)  # Use the spans that the reader will compute.
    starts = [start for start, _ in tokens]
    ends = [end for _, end in tokens]
    metadata = _drop_defaults(
        id=(graph.id, None), input=(graph.text, " ".join(forms)), framework=(graph.framework or "eds", "eds")
    )
    row_ids = [str(number) for number in range(1, len(graph.nodes) + 1)]
    rows = []
    for row_id, node, (edges, _) in zip(row_ids, graph.nodes, encode_deps(graph, row_ids), strict=True):
        start, end = node.span or (0, 0)
        first = bisect_right(ends, start)
        stop = bisect_left(starts, end)
        token_anchors = ((starts[first], ends[stop - 1]),) if first < stop else ()
        span = f"{first}\t{stop}" if token_anchors else f"{MISSING}\t{MISSING}"
        rows.append(f"{row_id}\t{escape_field(node.label)}\t{span}\t{edges}")
        if node_metadata := _drop_defaults(
            id=(node.id, int(row_id)),
            anchors=(node.anchors, token_anchors),
            properties=(node.properties, ()),
            type=(node.type, None),
        ):
            metadata[f"node {row_id}"] = node_metadata
    comments = [f"# {name} = {dump_json(value)}" for name, value in metadata.items()]
    return "\n".join([*comments, " ".join(["!", *forms]), *rows]) + "\n\n"


def _drop_defaults(**values_and_defaults: tuple[Any, Any]) -> dict[str, Any]:
    return {name: value for name, (value, default) in values_and_defaults.items() if value != default}


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Return the names of the data in `graph` that the format cannot store."""
    return iter_dropped_fields(
        graph, GraphField.ATTRIBUTES, GraphField.NORMALS, GraphField.PROBABILITIES, kept_extras=[TOP_LABELS]
    )
