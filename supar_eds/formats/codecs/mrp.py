"""The JSON lines of the MRP 2019 and 2020 shared tasks."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from supar_eds.errors import InputError
from supar_eds.formats.common.escaping import check_type, dump_json, freeze_value, parse_json
from supar_eds.formats.common.extras import check_extras
from supar_eds.formats.common.lines import enumerate_lines
from supar_eds.formats.common.token_table import has_token_list
from supar_eds.formats.common.ud_columns import add_basic_edges
from supar_eds.formats.common.validation import check_graph
from supar_eds.graph import Edge, Graph, KeyValuePairs, Location, Node
from supar_eds.graph_algorithms import get_connected_node_ids

_FLAVORS = {"dm": 0, "psd": 0, "pas": 0, "ud": 0, "eds": 1, "ptg": 1, "ucca": 1, "amr": 2, "drg": 2}
_VERSION = 1.1
# mtool ignores a graph without `time`. A constant keeps the output reproducible.
_DEFAULT_TIME = "1970-01-01"
_OPTIONAL_STRING = (str, type(None))
_OPTIONAL_NUMBER = (int, float, type(None))


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield one graph for each non-blank line."""
    for line_number, line in enumerate_lines(lines):
        if line.isspace():
            continue
        try:
            graph = _decode_graph(check_type(parse_json(line), dict, "a graph"))
        except json.JSONDecodeError as error:
            cause = f"not one complete graph in JSON: {error.msg.removesuffix(' at')} at column {error.pos + 1}"
            raise InputError(cause, line=line_number) from None
        except ValueError as error:
            raise InputError(str(error), line=line_number) from None
        yield replace(check_extras(check_graph(graph, line_number), line_number), location=Location(path, line_number))


def _decode_graph(fields: dict[str, Any]) -> Graph:
    """Build a graph by removing the known keys from `fields`. The remaining keys become its extras."""
    if not fields.keys() & {"id", "input", "nodes"}:
        raise ValueError("not an MRP graph: it has no id, input or nodes")
    graph_id = check_type(fields.pop("id", None), (*_OPTIONAL_STRING, int), "the graph's id")
    framework = check_type(fields.pop("framework", None), _OPTIONAL_STRING, "the framework")
    # The writer restores these defaults, so they are not stored in the extras.
    for name, default in (("flavor", _FLAVORS.get(framework)), ("version", _VERSION), ("time", _DEFAULT_TIME)):
        if fields.get(name) == default:
            fields.pop(name, None)
    return Graph(
        id=None if graph_id is None else str(graph_id),
        text=check_type(fields.pop("input", None), _OPTIONAL_STRING, "the input"),
        nodes=tuple(map(_decode_node, _pop_list(fields, "nodes", dict))),
        edges=tuple(map(_decode_edge, _pop_list(fields, "edges", dict))),
        tops=tuple(_pop_list(fields, "tops", int)),
        framework=framework,
        top_label=check_type(fields.pop("top_label", "TOP"), str, "top_label"),
        top_probabilities=tuple(_pop_list(fields, "top_probabilities", (int, float))),
        # Values of another type are some other program's, and stay in the extras.
        document_id=fields.pop("document_id") if type(fields.get("document_id")) is str else None,
        offset=fields.pop("offset") if type(fields.get("offset")) is int else None,
        extras=_freeze_extras(fields),
    )


def _decode_node(fields: dict[str, Any]) -> Node:
    return Node(
        check_type(fields.pop("id", None), int, "a node's id"),
        _pop_label(fields),
        tuple(
            (
                check_type(anchor.get("from"), int, "an anchor's start"),
                check_type(anchor.get("to"), int, "an anchor's end"),
            )
            for anchor in _pop_list(fields, "anchors", dict)
        ),
        _pop_pairs(fields, "properties"),
        check_type(fields.pop("type", None), _OPTIONAL_STRING, "a node's type"),
        check_type(fields.pop("probability", None), _OPTIONAL_NUMBER, "a probability"),
        _freeze_extras(fields),
    )


def _decode_edge(fields: dict[str, Any]) -> Edge:
    return Edge(
        check_type(fields.pop("source", None), int, "an edge's source"),
        check_type(fields.pop("target", None), int, "an edge's target"),
        _pop_label(fields),
        _pop_pairs(fields, "properties" if "properties" in fields else "attributes"),  # Renamed in MRP 1.0.
        check_type(fields.pop("normal", None), _OPTIONAL_STRING, "an edge's normal"),
        check_type(fields.pop("probability", None), _OPTIONAL_NUMBER, "a probability"),
        _freeze_extras(fields),
    )


def _pop_label(fields: dict[str, Any]) -> str | None:
    label = check_type(fields.pop("label", None), (str, *_OPTIONAL_NUMBER), "a label")
    return None if label is None else str(label)


def _pop_list(fields: dict[str, Any], name: str, item_type: type | tuple[type, ...]) -> list[Any]:
    items = fields.pop(name, None)
    if items is None:
        return []
    description = f"one of the {name}"
    return [check_type(item, item_type, description) for item in check_type(items, list, name)]


def _pop_pairs(fields: dict[str, Any], name: str) -> KeyValuePairs:
    names = _pop_list(fields, name, str)
    values = _pop_list(fields, "values", object)
    if len(names) != len(values):
        raise ValueError(f"{len(names)} {name} but {len(values)} values")
    return tuple(zip(names, map(freeze_value, values), strict=True)) if names else ()


def _freeze_extras(fields: dict[str, Any]) -> KeyValuePairs:
    return tuple((name, freeze_value(value)) for name, value in fields.items()) if fields else ()


def encode_graph(graph: Graph) -> str:
    """Return `graph` as a JSON object on one line."""
    graph = add_basic_edges(graph)
    extras = dict(graph.extras)
    nodes: Iterable[Node] = graph.nodes
    if has_token_list(graph):  # In MRP, DM and PSD have no nodes for unconnected tokens.
        connected_ids = get_connected_node_ids(graph)
        nodes = (node for node in graph.nodes if node.id in connected_ids)
    fields = {
        "flavor": extras.pop("flavor", _FLAVORS.get(graph.framework or "")),
        "framework": graph.framework,
        "version": extras.pop("version", _VERSION),
        "time": extras.pop("time", _DEFAULT_TIME),
        "document_id": graph.document_id,
        "offset": graph.offset,
        "input": graph.text,
        "tops": graph.tops,
        "top_label": None if graph.top_label == "TOP" else graph.top_label,
        "top_probabilities": [float(probability) for probability in graph.top_probabilities] or None,
        "nodes": [_encode_node(node) for node in nodes],
        "edges": [_encode_edge(edge) for edge in graph.edges],
    }
    present_fields = {name: value for name, value in fields.items() if value is not None}
    return (
        dump_json({"id": graph.id} | present_fields | extras) + "\n"
    )  # mtool requires the key `id`, even if it is null.


def _encode_node(node: Node) -> dict[str, Any]:
    fields: dict[str, Any] = {"id": node.id}
    if node.label is not None:
        fields["label"] = node.label
    if node.properties:
        fields["properties"], fields["values"] = zip(*node.properties, strict=True)
    if node.anchors:
        fields["anchors"] = [{"from": start, "to": end} for start, end in node.anchors]
    if node.type is not None:
        fields["type"] = node.type
    if node.probability is not None:
        fields["probability"] = float(node.probability)
    fields.update(node.extras)
    return fields


def _encode_edge(edge: Edge) -> dict[str, Any]:
    fields: dict[str, Any] = {"source": edge.source, "target": edge.target}
    if edge.label is not None:
        fields["label"] = edge.label
    if edge.normal is not None:
        fields["normal"] = edge.normal
    if edge.attributes:
        fields["attributes"], fields["values"] = zip(*edge.attributes, strict=True)
    if edge.probability is not None:
        fields["probability"] = float(edge.probability)
    fields.update(edge.extras)
    return fields


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Return no names, since MRP stores every field."""
    return ()
