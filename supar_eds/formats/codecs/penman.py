"""EDS in PyDelphin's PENMAN notation: lowercase roles are a node's properties, and the other roles are edges."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from supar_eds.errors import InputError
from supar_eds.formats.common.dropped_fields import iter_dropped_fields
from supar_eds.formats.common.escaping import quote_string
from supar_eds.formats.common.extras import METADATA
from supar_eds.formats.common.penman_tree import Entry, read_atom, read_entries, write_atom, write_entry
from supar_eds.formats.common.predications import UNSUPPORTED_EDS_FIELDS, Predication, assemble_graph, assign_node_names
from supar_eds.graph import Graph, Location
from supar_eds.graph_algorithms import INVERSE_SUFFIX

_SPAN = re.compile(r"<(-?\d{1,18}):(-?\d{1,18})>")
_TOKEN_LNK = re.compile(r"<[\d#@ -]*>")  # Chart vertices, an edge or tokens: no character offsets.


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the EDS graphs in `lines`."""
    return (replace(_decode_graph(entry), location=Location(path, entry.line)) for entry in read_entries(lines, path))


def _decode_graph(entry: Entry) -> Graph:
    arguments: dict[str, list[tuple[str | None, str]]] = {instance.variable: [] for instance in entry.instances}
    predications = []
    for variable, concept, branches in entry.instances:
        fields = {}
        for role, atom in branches:
            if atom not in arguments and (role.islower() or atom.startswith('"')):
                if role in fields:
                    raise InputError(f"node {variable} has :{role} twice", line=entry.line)
                fields[role] = read_atom(atom)
            elif atom in arguments and role.endswith(INVERSE_SUFFIX):
                arguments[atom].append((role.removesuffix(INVERSE_SUFFIX) or None, variable))
            else:
                arguments[variable].append((role or None, atom))
        lnk_field = fields.pop("lnk", "")
        lnk = _SPAN.fullmatch(lnk_field)
        if lnk_field and not lnk and not _TOKEN_LNK.fullmatch(lnk_field):
            raise InputError(f"the :lnk of {variable} must be <START:END>, found {lnk_field[:40]!r}", line=entry.line)
        span = (int(lnk[1]), int(lnk[2])) if lnk else None
        carg = fields.pop("carg", None)
        variable_type = fields.pop("type", None)
        predications.append(
            Predication(variable, concept, span, carg, variable_type, fields.items(), arguments[variable])
        )
    return replace(assemble_graph(entry.id, entry.text, entry.top, predications, entry.line), extras=entry.extras)


def encode_graph(graph: Graph) -> str:
    """Return `graph` as EDS in PENMAN, after its metadata comments."""
    names = assign_node_names(graph)
    variables = set(names.values())
    attributes = {}
    for node in graph.nodes:
        span = node.span
        carg = node.carg
        pairs = [("lnk", f'"<{span[0]}:{span[1]}>"')] if span else []
        if carg is not None:
            pairs.append(("carg", quote_string(carg)))
        if node.type is not None:
            pairs.append(("type", write_atom(node.type, variables)))
        pairs += [(name.lower(), write_atom(str(value), variables)) for name, value in node.morphosemantics]
        attributes[node.id] = pairs
    return write_entry(graph, names, attributes)


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Return the names of the data in `graph` that EDS in PENMAN cannot store."""
    return iter_dropped_fields(graph, *UNSUPPORTED_EDS_FIELDS, kept_extras=[METADATA])
