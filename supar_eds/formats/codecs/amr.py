"""AMR in PENMAN, represented as in MRP: constants are node properties, and edges keep their written direction."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from supar_eds.formats.common.dropped_fields import GraphField, iter_dropped_fields
from supar_eds.formats.common.escaping import get_pair_value, quote_string
from supar_eds.formats.common.extras import METADATA, REQUOTED, VARIABLE
from supar_eds.formats.common.penman_tree import Entry, read_atom, read_entries, write_atom, write_entry
from supar_eds.formats.common.predications import assign_node_ids, assign_node_names
from supar_eds.graph import Edge, Graph, KeyValuePairs, Location, Node
from supar_eds.graph_algorithms import get_normal_role

_UNQUOTED_CONSTANT = re.compile(r"[+-]|[+-]?\d+(\.\d+)?|imperative|interrogative|expressive")


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the AMR graphs in `lines`."""
    return (replace(_decode_graph(entry), location=Location(path, entry.line)) for entry in read_entries(lines, path))


def _decode_graph(entry: Entry) -> Graph:
    ids = assign_node_ids((instance.variable for instance in entry.instances), entry.line)
    nodes = []
    edges = []
    for variable, concept, branches in entry.instances:
        constants = [(role, atom) for role, atom in branches if atom not in ids]
        edges += [
            Edge(ids[variable], ids[atom], role or None, (), get_normal_role(role))
            for role, atom in branches
            if atom in ids
        ]
        properties = tuple((role, read_atom(atom)) for role, atom in constants)
        requoted = tuple(
            position
            for position, (_, atom) in enumerate(constants)
            if atom.startswith('"') == bool(_UNQUOTED_CONSTANT.fullmatch(read_atom(atom)))
        )
        extras: KeyValuePairs = ((VARIABLE, variable), *([(REQUOTED, requoted)] if requoted else []))
        nodes.append(Node(ids[variable], concept, (), properties, extras=extras))
    tops = () if entry.top is None else (ids[entry.top],)
    return Graph(entry.id, entry.text, tuple(nodes), tuple(edges), tops, "amr", extras=entry.extras)


def encode_graph(graph: Graph) -> str:
    """Return `graph` as AMR in PENMAN, after its metadata comments."""
    names = assign_node_names(graph)
    variables = set(names.values())
    attributes: dict[int, list[tuple[str, str]]] = {node.id: [] for node in graph.nodes}
    for node in graph.nodes:
        requoted = get_pair_value(node.extras, REQUOTED, ())
        for position, (role, value) in enumerate(node.properties):
            is_unquoted = bool(_UNQUOTED_CONSTANT.fullmatch(str(value))) != (position in requoted)
            atom = write_atom(str(value), variables) if is_unquoted else quote_string(str(value))
            attributes[node.id].append((role, atom))
    return write_entry(graph, names, attributes)


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Return the names of the data in `graph` that AMR cannot store."""
    unsupported_fields = (
        GraphField.ANCHORS,
        GraphField.TYPES,
        GraphField.EXTRA_TOPS,
        GraphField.ATTRIBUTES,
        GraphField.PROBABILITIES,
    )
    return iter_dropped_fields(graph, *unsupported_fields, kept_extras=[METADATA])
