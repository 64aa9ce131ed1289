"""Well-formedness of EDS graphs. `docs/validation.md` defines the rules."""

import graphlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from supar_eds.formats.common.validation import check_graph
from supar_eds.graph import Graph, Node
from supar_eds.graph_algorithms import Components
from supar_eds.semantics.prefixes import find_prefix_errors
from supar_eds.semantics.signatures import BV, get_signature, get_variable_type

RULES = ("top", "acyclic", "connected", "quantifier", "role", "prefix")
_MAX_REPORTED_ROLE_COUNT = 8

IndexedEdge = tuple[int, int, str, float]
"""The indices of an edge's source and target in a list of nodes, its uppercase role and its probability."""


class Violation(NamedTuple):
    """One violation of a well-formedness rule."""

    rule: str
    """One of `RULES`."""
    node_id: int | None
    """`None` if the violation concerns the whole graph."""
    message: str


def validate(graph: Graph) -> list[Violation]:
    """Return the violations of the well-formedness rules in an EDS graph; the list is empty if it is well-formed.

    Raises:
        InputError: An edge or a top refers to a node that `graph` does not have.

    Example:
        >>> [violation.message for violation in validate(Graph(nodes=(Node(1, "_dog_n_1", type="x"),), tops=(1,)))]
        ['_dog_n_1 has 0 quantifiers, expected 1']
    """
    check_graph(graph)
    violations = []
    if graph.nodes and len(graph.tops) != 1:
        violations.append(Violation("top", None, f"the graph has {len(graph.tops)} tops, expected 1"))
    if cycle := find_cycle(graph):
        node = next(node for node in graph.nodes if node.id == cycle[0])
        violations.append(_build_violation("acyclic", node, "is on a cycle"))
    indices = {node.id: index for index, node in enumerate(graph.nodes)}
    arcs = [(indices[edge.source], indices[edge.target], (edge.label or "").upper(), 1.0) for edge in graph.edges]
    return [*violations, *find_semantic_violations(graph.nodes, arcs, graph.text or "")]


def find_cycle(graph: Graph) -> list[int]:
    """Return the node ids of one directed cycle, or an empty list if `graph` is acyclic."""
    sorter = graphlib.TopologicalSorter[int]()
    for edge in graph.edges:
        sorter.add(edge.source, edge.target)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def find_semantic_violations(nodes: Sequence[Node], arcs: Iterable[IndexedEdge], text: str) -> Iterator[Violation]:
    """Lazily yield the violations of all rules except `top` and `acyclic`, which every decoder satisfies."""
    components = Components(range(len(nodes)))
    roles: list[tuple[str, ...]] = [()] * len(nodes)
    quantifier_counts = [0] * len(nodes)
    for source, target, role, _ in arcs:
        components.merge_components(source, target)
        # No synopsis has this many roles, and a longer tuple would take quadratic time to build.
        if len(roles[source]) < _MAX_REPORTED_ROLE_COUNT:
            roles[source] += (role,)
        if role == BV:
            quantifier_counts[target] += 1
    if components.count > 1:
        for component in components.list_components()[1:]:
            node = min((nodes[index] for index in component), key=attrgetter("id"))
            yield _build_violation("connected", node, f"is in a disconnected component of size {len(component)}")
    for node, node_roles, quantifier_count in zip(nodes, roles, quantifier_counts, strict=True):
        for rule, message in _check_node(node.label, node.type, node_roles, quantifier_count):
            yield _build_violation(rule, node, message)
    for error in find_prefix_errors(nodes, text):
        message = "has no node for its prefix" if error.is_missing else "repeats another node's prefix"
        yield _build_violation("prefix", error.node, f"{message} {error.prefix}-")


@lru_cache(maxsize=1 << 16)
def _check_node(
    predicate: str | None, node_type: str | None, roles: tuple[str, ...], quantifier_count: int
) -> list[tuple[str, str]]:
    """Return the rule and the message of each violation by a node with these outgoing `roles` and incoming BV edges."""
    signature = get_signature(predicate)
    variable_type = get_variable_type(Node(0, predicate, type=node_type))
    violations = []
    if len(set(roles)) < len(roles) or not signature.allows_roles(set(roles)):
        violations.append(("role", f"has no synopsis with the roles [{', '.join(sorted(roles))}]"))
    if signature.is_quantifier:
        if BV not in roles:
            violations.append(("quantifier", "is a quantifier without a BV edge"))
        if quantifier_count:
            violations.append(("quantifier", "is a quantifier and the target of a BV edge"))
    elif variable_type not in ("x", None):
        if quantifier_count:
            violations.append(("quantifier", f"is the target of a BV edge and has type {variable_type}, expected x"))
    elif quantifier_count > 1 or (variable_type == "x" and not quantifier_count):
        violations.append(("quantifier", f"has {quantifier_count} quantifiers, expected 1"))
    return violations


def _build_violation(rule: str, node: Node, message: str) -> Violation:
    span = "<{}:{}>".format(*node.span) if node.span else ""
    return Violation(rule, node.id, f"{node.label or '_'}{span} {message}")
