"""The immutable graph type for every framework, modeled on MRP (Oepen et al. 2019)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

Anchor = tuple[int, int]
"""Character offsets into the graph's text; the end is exclusive."""

KeyValuePairs = tuple[tuple[str, Any], ...]
"""Names with their values, in order."""

CARG = "carg"


class Node(NamedTuple):
    """A graph node. `id` is unique within its graph, and `label` is its predicate, concept or lemma."""

    id: int
    label: str | None = None
    anchors: tuple[Anchor, ...] = ()
    properties: KeyValuePairs = ()
    """The constant argument (`carg`) and the morphosemantic properties (`TENSE`, `NUM`, ...)."""
    type: str | None = None
    """The type of an EDS node's variable: `e`, `x`, `i`, ..."""
    probability: float | None = None
    extras: KeyValuePairs = ()
    """Format-specific data that a codec needs to write the node again."""

    @property
    def carg(self) -> str | None:
        """The constant argument, such as a name or a number, or `None`."""
        for name, value in self.properties:
            if name.lower() == CARG:
                return str(value)
        return None

    @property
    def morphosemantics(self) -> KeyValuePairs:
        """The properties other than `carg`."""
        return tuple(pair for pair in self.properties if pair[0].lower() != CARG)

    @property
    def span(self) -> Anchor | None:
        """The shortest character range that covers all the anchors, or `None` if there are no anchors."""
        if len(self.anchors) < 2:
            return self.anchors[0] if self.anchors else None
        return min(start for start, _ in self.anchors), max(end for _, end in self.anchors)


class Edge(NamedTuple):
    """A directed edge between two nodes, identified by `Node.id`. `label` is its role."""

    source: int
    target: int
    label: str | None = None
    attributes: KeyValuePairs = ()
    normal: str | None = None
    """For an inverted AMR edge, its label in the opposite direction."""
    probability: float | None = None
    extras: KeyValuePairs = ()
    """Format-specific data that a codec needs to write the edge again."""


# These take a tuple of all the fields. They take half the time of the constructors, for code that runs once per word.
build_node: Callable[[tuple[Any, ...]], Node] = partial(tuple.__new__, Node)
build_edge: Callable[[tuple[Any, ...]], Edge] = partial(tuple.__new__, Edge)


class Phrase(NamedTuple):
    """A part of a sentence."""

    text: str
    """The characters of `span`, without any Markdown markup."""
    span: Anchor


class Origin(NamedTuple):
    """The MRS or DMRS that an EDS was read from. It applies only while the graph has these nodes, edges and tops."""

    parse: Callable[[], Any]
    """Returns a new copy of the PyDelphin structure."""
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
    tops: tuple[int, ...]


class Location(NamedTuple):
    """An input's name, and the number of a line in it, from 1."""

    path: str
    line: int


@dataclass(frozen=True, slots=True)
class Graph:
    """A sentence and its graph. Edges and tops refer to `Node.id`. Use `dataclasses.replace` for a modified copy."""

    id: str | None = None
    text: str | None = None
    nodes: tuple[Node, ...] = ()
    edges: tuple[Edge, ...] = ()
    tops: tuple[int, ...] = ()
    framework: str | None = None
    """`eds`, `dm`, `psd`, `ucca`, `amr`, `ud`, or `None` if the file does not specify it."""
    top_label: str = "TOP"
    """The CoNLL-U label of the edge from 0 to a top: `TOP`, or `root` in most token-level files."""
    top_probabilities: tuple[float, ...] = ()
    extras: KeyValuePairs = ()
    """Format-specific data that a codec needs to write the graph again."""
    origin: Origin | None = field(default=None, compare=False, repr=False, kw_only=True)
    """Lets `to_mrs` and `to_dmrs` restore the scope of an MRS or DMRS input. With `None`, they predict it."""
    document_id: str | None = field(default=None, kw_only=True)
    """The document that the sentence is from: a file's path, or the `id` of a JSON line."""
    offset: int | None = field(default=None, kw_only=True)
    """Where `text` starts in that document, in characters. Anchors count from the start of `text`."""
    location: Location | None = field(default=None, compare=False, repr=False, kw_only=True)
    """Where the graph starts in the file that it was read from, for error messages. No format stores it."""

    def get_node(self, node_id: int) -> Node:
        """Return the node whose `id` is `node_id`.

        Raises:
            KeyError: The graph has no such node.
        """
        for node in self.nodes:
            if node.id == node_id:
                return node
        raise KeyError(f"the graph has no node with id {node_id!r}")

    def get_arguments(self, node: Node | int) -> dict[str | None, Node]:
        """Return the target of each outgoing edge of a node or node id, by role. A repeated role has its last one."""
        return {edge.label: self.get_node(edge.target) for edge in self.get_outgoing_edges(node)}

    def get_outgoing_edges(self, node: Node | int) -> list[Edge]:
        """Return the edges whose source is the node or node id."""
        node_id = self._resolve_node(node).id
        return [edge for edge in self.edges if edge.source == node_id]

    def get_incoming_edges(self, node: Node | int) -> list[Edge]:
        """Return the edges whose target is the node or node id."""
        node_id = self._resolve_node(node).id
        return [edge for edge in self.edges if edge.target == node_id]

    def get_text(self, node: Node | int) -> str | None:
        """Return the characters of the node's span, or `None` if it has no anchor or the graph has no text."""
        span = self._resolve_node(node).span
        return None if span is None or self.text is None else self.text[span[0] : span[1]]

    def _resolve_node(self, node: Node | int) -> Node:
        return self.get_node(node.id if isinstance(node, Node) else node)

    def _repr_svg_(self) -> str:
        """Return the SVG image that a notebook displays for the graph."""
        from supar_eds.drawing import to_svg

        return to_svg(self)
