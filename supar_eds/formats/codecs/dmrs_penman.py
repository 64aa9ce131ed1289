"""DMRS in PENMAN, with PyDelphin's roles. Comments hold the id, the text and the index, which PyDelphin drops."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from delphin import dmrs
from delphin.lnk import Lnk

from supar_eds.errors import InputError
from supar_eds.formats.common.escaping import MISSING, get_pair_value, quote_string
from supar_eds.formats.common.extras import METADATA
from supar_eds.formats.common.penman_tree import Entry, read_atom, read_entries, write_atom, write_entry
from supar_eds.formats.scoped_structures import decode_structure, list_dropped_parts
from supar_eds.graph import CARG, Edge, Graph, Location, Node
from supar_eds.graph_algorithms import INVERSE_SUFFIX, Components
from supar_eds.semantics.dmrs import to_dmrs

_LINK_ROLE = re.compile(rf"(?P<role>.*)-(?P<post>EQ|NEQ|HEQ|H|NIL)(?P<inverse>{INVERSE_SUFFIX})?")
# PENMAN holds connected graphs only, so this role joins the components. PyDelphin needs a post in every role.
_FRAGMENT_ROLE = "FRAGMENT-NIL"


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the EDS of each DMRS, with the DMRS as its `origin`."""
    for entry in read_entries(lines, path):
        yield decode_structure("DMRS", partial(_build_dmrs, entry), location=Location(path, entry.line))


def _build_dmrs(entry: Entry) -> dmrs.DMRS:
    # The numbers in the variables record the original node order.
    instances = sorted(entry.instances, key=lambda instance: int(re.sub(r"\D", "", instance.variable)[:9] or 0))
    node_ids = {instance.variable: node_id for node_id, instance in enumerate(instances, dmrs.FIRST_NODE_ID)}
    if len(node_ids) < len(instances):
        raise InputError("two nodes have the same variable")
    nodes = []
    links = []
    for variable, concept, branches in instances:
        attributes = {}
        for role, atom in branches:
            if not (match := _LINK_ROLE.fullmatch(role)):
                if atom in node_ids and not role.islower():
                    raise InputError(f"the role {role} of {variable} has no post, such as {role}-NEQ")
                attributes[role.lower()] = read_atom(atom)
            elif atom not in node_ids:
                raise InputError(f"{role} of {variable} points to the missing node {atom}")
            elif not role.startswith(_FRAGMENT_ROLE):
                start, end = (atom, variable) if match["inverse"] else (variable, atom)
                links.append(dmrs.Link(node_ids[start], node_ids[end], match["role"], match["post"]))
        nodes.append(
            dmrs.Node(
                node_ids[variable],
                concept or MISSING,
                type=attributes.pop(dmrs.CVARSORT, None),
                carg=attributes.pop(CARG, None),
                lnk=Lnk(lnk) if (lnk := attributes.pop("lnk", None)) else None,
                properties={name.upper(): value for name, value in attributes.items()},
            )
        )
    index = get_pair_value(get_pair_value(entry.extras, METADATA, ()), "index")
    top = node_ids.get(entry.top or "")
    return dmrs.DMRS(top, node_ids.get(index), nodes, links, surface=entry.text, identifier=entry.id)


def encode_graph(graph: Graph) -> str:
    """Return the DMRS of an EDS."""
    structure = to_dmrs(graph)
    quantifiers = {link.start for link in structure.links if link.role == dmrs.RESTRICTION_ROLE}
    indices = {node.id: index for index, node in enumerate(structure.nodes)}
    names = {
        index: f"{'q' if node.id in quantifiers else node.type or '_'}{index + 1}"
        for index, node in enumerate(structure.nodes)
    }
    variables = set(names.values())
    attributes = {}
    for index, node in enumerate(structure.nodes):
        strings = [("lnk", str(node.lnk) or None), (CARG, node.carg)]
        symbols = [(dmrs.CVARSORT, node.type), *node.properties.items()]
        attributes[index] = [(name, quote_string(value)) for name, value in strings if value is not None]
        attributes[index] += [(name.lower(), write_atom(value, variables)) for name, value in symbols if value]
    edges = [Edge(indices[link.start], indices[link.end], f"{link.role or ''}-{link.post}") for link in structure.links]
    root = indices.get(structure.top, 0)
    components = Components(range(len(names)))
    for edge in edges:
        components.merge_components(edge.source, edge.target)
    edges += [Edge(root, index, _FRAGMENT_ROLE) for index in names if components.merge_components(root, index)]
    tree = Graph(
        id=graph.id,
        text=graph.text,
        nodes=tuple(Node(index, node.predicate) for index, node in enumerate(structure.nodes)),
        edges=tuple(edges),
        tops=() if structure.top is None else (root,),
        extras=() if structure.index is None else ((METADATA, (("index", names[indices[structure.index]]),)),),
    )
    return write_entry(tree, names, attributes)


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Name the fields of `graph` that the format cannot store."""
    return list_dropped_parts(graph)
