"""PyDelphin's EDS JSON, with `id` and `text` added. A file is an array with one graph on each line."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from supar_eds.errors import InputError
from supar_eds.formats.common.brackets import JSON_ARRAY_FRAME, split_json_objects
from supar_eds.formats.common.dropped_fields import GraphField, iter_dropped_fields
from supar_eds.formats.common.escaping import MISSING, check_type, dump_json, parse_json
from supar_eds.formats.common.output_guard import record_dropped_data
from supar_eds.formats.common.predications import (
    NO_SPAN,
    UNSUPPORTED_EDS_FIELDS,
    Predication,
    assemble_graph,
    disassemble_graph,
)
from supar_eds.graph import Graph, Location

DELIMITERS = JSON_ARRAY_FRAME

_OPTIONAL_STRING = (str, type(None))
_GRAPH_KEYS = frozenset({"id", "text", "top", "nodes"})
_NODE_KEYS = frozenset({"label", "edges", "lnk", "type", "properties", "carg"})


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the graphs of a JSON array, or of JSON lines."""
    for line, source in split_json_objects(lines):
        try:
            fields = parse_json(source, object_pairs_hook=_build_unique_mapping)
            graph = _decode_graph(fields, line)
        except json.JSONDecodeError as error:
            raise InputError(f"malformed JSON: {error.msg}", line=line + error.lineno - 1) from None
        except ValueError as error:
            raise InputError(str(error), line=line) from None
        if not (_GRAPH_KEYS.issuperset(fields) and all(map(_NODE_KEYS.issuperset, fields["nodes"].values()))):
            record_dropped_data(path, "unknown JSON keys")
        yield replace(graph, location=Location(path, line))


def _build_unique_mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError(f"duplicate node id or key {Counter(name for name, _ in pairs).most_common(1)[0][0]}")
    return fields


def _decode_graph(fields: dict[str, Any], line: int) -> Graph:
    if isinstance(fields.get("nodes"), list):
        raise ValueError("the nodes are a list, as in MRP: end the name in .mrp, or pass --from mrp")
    nodes = check_type(fields.get("nodes"), dict, "`nodes`")
    graph_id = check_type(fields.get("id"), (*_OPTIONAL_STRING, int), "the graph's id")
    return assemble_graph(
        None if graph_id is None else str(graph_id),
        check_type(fields.get("text"), _OPTIONAL_STRING, "the text"),
        check_type(fields.get("top"), _OPTIONAL_STRING, "the top"),
        [_decode_node(name, check_type(node, dict, f"node {name}")) for name, node in nodes.items()],
        line,
    )


def _decode_node(name: str, fields: dict[str, Any]) -> Predication:
    lnk = check_type(fields.get("lnk") or {}, dict, "a lnk")
    return Predication(
        name,
        check_type(fields.get("label"), str, f"the label of {name}"),
        (check_type(lnk.get("from"), int, "a lnk's start"), check_type(lnk.get("to"), int, "a lnk's end"))
        if lnk
        else NO_SPAN,
        check_type(fields.get("carg"), _OPTIONAL_STRING, "a carg"),
        check_type(fields.get("type"), _OPTIONAL_STRING, "a type"),
        _get_string_pairs(fields, "properties"),
        _get_string_pairs(fields, "edges"),
    )


def _get_string_pairs(fields: dict[str, Any], name: str) -> list[tuple[str, str]]:
    return [(key, check_type(value, str, key)) for key, value in check_type(fields.get(name) or {}, dict, name).items()]


def encode_graph(graph: Graph) -> str:
    """Return `graph` as a JSON object on one line."""
    top, predications = disassemble_graph(graph)
    nodes = {
        node.name: _drop_none_values(
            label=node.predicate or MISSING,
            edges={role or MISSING: target for role, target in node.arguments},
            lnk=node.span and {"from": node.span[0], "to": node.span[1]},
            type=node.type,
            properties=dict(node.properties) or None,
            carg=node.carg,
        )
        for node in predications
    }
    return dump_json(_drop_none_values(id=graph.id, text=graph.text) | {"top": top, "nodes": nodes}) + "\n"


def _drop_none_values(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Return the names of the data in `graph` that EDS JSON cannot store."""
    return iter_dropped_fields(graph, GraphField.REPEATED_ROLES, *UNSUPPORTED_EDS_FIELDS)
