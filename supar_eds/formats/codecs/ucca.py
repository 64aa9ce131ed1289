"""UCCA XML (Abend and Rappoport 2013), read as one graph for each sentence of a passage."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, cast
from xml.etree import ElementTree
from xml.parsers.expat import ErrorString

from supar_eds.errors import InputError
from supar_eds.formats.common.lines import enumerate_lines
from supar_eds.graph import Edge, Graph, Location, Node

_SENTENCE_END_MARKS = (".", "?", "!")
_QUOTES = ("'", '"', "`", "»", "«")
_MAIN_RELATIONS = {"P", "S"}
_REMOTE_ATTRIBUTES = (("remote", True),)

_LineNumbers = dict[ElementTree.Element, int]


class _Token(NamedTuple):
    id: str
    form: str
    is_punctuation: bool
    paragraph: str | None
    line: int


class _UnitEdge(NamedTuple):
    source: str
    target: str
    categories: list[str]
    is_remote: bool
    line: int


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the sentences of each passage. The input may be a concatenation of XML files."""
    for root, line_numbers in _iter_documents(lines):
        yield from _Passage(root, line_numbers).build_graphs(path)


def _iter_documents(lines: Iterable[str]) -> Iterator[tuple[ElementTree.Element, _LineNumbers]]:
    """Yield the root element of each XML document, with the line number of each of its elements."""
    parser: ElementTree.XMLPullParser | None = None
    is_complete = is_in_comment = False
    line_numbers: _LineNumbers = {}
    first_line_number = line_number = 0
    for line_number, line in enumerate_lines(lines):
        # The parser of a complete document still reads the comments that follow it.
        if parser is None or (is_complete and not is_in_comment and line.lstrip().startswith(("<?xml ", "<root"))):
            if line.isspace():
                continue
            is_complete = False
            parser = ElementTree.XMLPullParser(("start", "end"))
            line_numbers = {}
            first_line_number = line_number
        if "<!--" in line or "-->" in line:
            is_in_comment = line.rfind("<!--") > line.rfind("-->")
        if "<!DOCTYPE" in line:
            raise InputError("UCCA XML has no DOCTYPE declaration", line=line_number)
        try:
            parser.feed(line)
            parser.flush()
            events = cast("list[tuple[str, ElementTree.Element]]", list(parser.read_events()))
        except ElementTree.ParseError as error:
            cause = f"invalid XML: {ErrorString(error.code)}"
            raise InputError(cause, line=first_line_number + error.position[0] - 1) from None
        for event, element in events:
            if event == "start":
                line_numbers[element] = line_number
            elif element is next(iter(line_numbers)):
                yield element, line_numbers
                is_complete = True
    if parser is not None and not is_complete:
        raise InputError("the passage has no closing </root>: is the file truncated?", line=line_number)


def _get_attributes(element: ElementTree.Element) -> dict[str, str]:
    """Return the attributes of the `<attributes>` child of `element`."""
    return next((child.attrib for child in element.iterfind("attributes")), {})


class _Passage:
    """The tokens (layer 0) and units (layer 1) of the passage `root`."""

    def __init__(self, root: ElementTree.Element, line_numbers: _LineNumbers) -> None:
        self.line_numbers = line_numbers
        if root.tag != "root":
            raise InputError(f"expected the <root> of a UCCA passage, found <{root.tag}>", line=line_numbers[root])
        self.id = self._require_attribute(root, "passageID")
        self.is_split = root.find("layer/node/extra[@orig_paragraph]") is not None
        """Whether the UCCA toolkit has already split the file into sentences."""
        self.tokens = list(map(self._decode_token, root.iterfind("layer[@layerID='0']/node")))
        units = root.findall("layer[@layerID='1']/node")
        if not self.tokens:
            raise InputError(f"passage {self.id} has no tokens in layer 0", line=line_numbers[root])
        node_ids = set()
        for element in (*root.iterfind("layer[@layerID='0']/node"), *units):
            if (node_id := self._require_attribute(element, "ID")) in node_ids:
                raise InputError(f"duplicate node ID {node_id!r}", line=line_numbers[element])
            node_ids.add(node_id)
        self.unit_ids = [unit.attrib["ID"] for unit in units if _get_attributes(unit).get("implicit") != "True"]
        self.linkage_ids = {unit.attrib["ID"] for unit in units if unit.get("type") == "LKG"}
        self.edges = [self._decode_edge(unit, edge) for unit in units for edge in unit.iterfind("edge")]
        self.primary_edges: dict[str, _UnitEdge] = {}
        """The edge from each node's primary parent."""
        for edge in self.edges:
            if edge.target not in node_ids:
                raise InputError(f"the edge's toID {edge.target!r} is not a node of the passage", line=edge.line)
            is_primary = not edge.is_remote and edge.source not in self.linkage_ids
            if is_primary and self.primary_edges.setdefault(edge.target, edge).source != edge.source:
                raise InputError(f"node {edge.target!r} has two primary parents", line=edge.line)
        anchored_ids = self._collect_ancestors(self.tokens)
        self.word_unit_ids = self._collect_ancestors(token for token in self.tokens if not token.is_punctuation)
        """The units that dominate a word."""
        self.empty_unit_owners = {
            unit_id: next(filter(anchored_ids.__contains__, self._list_ancestors(unit_id)), None)
            for unit_id in self.unit_ids
            if unit_id not in anchored_ids
        }
        """For each unit whose children are all remote or implicit, its lowest ancestor that dominates a token."""

    def _require_attribute(self, element: ElementTree.Element, name: str) -> str:
        if not (value := element.get(name)):
            raise InputError(f"<{element.tag}> lacks the attribute {name}", line=self.line_numbers[element])
        return value

    def _decode_token(self, element: ElementTree.Element) -> _Token:
        attributes = _get_attributes(element)
        if "text" not in attributes:
            raise InputError("the token has no <attributes> with a text", line=self.line_numbers[element])
        is_punctuation = element.get("type") == "Punctuation"
        token_id = self._require_attribute(element, "ID")
        return _Token(
            token_id, attributes["text"], is_punctuation, attributes.get("paragraph"), self.line_numbers[element]
        )

    def _decode_edge(self, unit: ElementTree.Element, element: ElementTree.Element) -> _UnitEdge:
        categories = [self._require_attribute(category, "tag") for category in element.iterfind("category")]
        return _UnitEdge(
            unit.attrib["ID"],
            self._require_attribute(element, "toID"),
            categories or [self._require_attribute(element, "type")],
            _get_attributes(element).get("remote") == "True",
            self.line_numbers[element],
        )

    def _list_ancestors(self, node_id: str) -> list[str]:
        """Return the units above `node_id` along primary edges, from its parent to the top."""
        ancestors: dict[str, None] = {}
        while edge := self.primary_edges.get(node_id):
            node_id = edge.source
            if node_id in ancestors:
                raise InputError(f"the primary edges form a cycle through node {node_id!r}", line=edge.line)
            ancestors[node_id] = None
        return list(ancestors)

    def _collect_ancestors(self, tokens: Iterable[_Token]) -> set[str]:
        return {unit_id for token in tokens for unit_id in self._list_ancestors(token.id)}

    def _find_sentence_starts(self) -> list[int]:
        """Return the index of each sentence's first token, by the rule of the UCCA toolkit.

        A sentence ends with a paragraph, or with an end mark that is the last token of a top-level scene or follows
        one. The punctuation after that mark belongs to the same sentence, up to the second of two equal quotes or,
        unlike in the toolkit, the end of the paragraph. A sentence never consists of punctuation alone.
        """
        tokens = self.tokens
        scene_ids = {edge.source for edge in self.edges if _MAIN_RELATIONS.intersection(edge.categories)}
        scene_tokens: dict[str, list[int]] = {}
        for index, token in enumerate(tokens):
            if scenes := [unit_id for unit_id in self._list_ancestors(token.id)[:-1] if unit_id in scene_ids]:
                scene_tokens.setdefault(scenes[-1], []).append(index)
        first_indices = {indices[0] for indices in scene_tokens.values()}
        last_indices = {indices[-1] for indices in scene_tokens.values()}
        starts = []
        has_ended = False
        for index, (token, next_token) in enumerate(pairwise(tokens)):
            has_ended |= token.form in _SENTENCE_END_MARKS and (
                index in last_indices or (index - 1 in last_indices and index not in first_indices)
            )
            is_trailing = next_token.is_punctuation and not (token.form in _QUOTES and next_token.form == token.form)
            if token.paragraph != next_token.paragraph or (has_ended and not is_trailing):
                starts.append(index + 1)
                has_ended = False
        spans = pairwise([*starts, len(tokens)])
        return [0, *(start for start, end in spans if not all(token.is_punctuation for token in tokens[start:end]))]

    def build_graphs(self, path: str) -> Iterator[Graph]:
        """Yield each sentence's graph. With several sentences, an id is the passage's id and a three-digit index."""
        starts = [0] if self.is_split else self._find_sentence_starts()
        for index, (start, end) in enumerate(pairwise([*starts, len(self.tokens)])):
            graph = self._build_graph(f"{self.id}{index:03}" if len(starts) > 1 else self.id, self.tokens[start:end])
            yield replace(graph, location=Location(path, self.tokens[start].line))

    def _find_edge_source(self, edge: _UnitEdge, included_ids: Container[str]) -> str | None:
        """Return the source of `edge` in `included_ids`. For a primary edge, that is its target's lowest ancestor."""
        if edge.source in included_ids:
            return edge.source
        ancestors = self._list_ancestors(edge.target) if self.primary_edges.get(edge.target) is edge else ()
        return next(filter(included_ids.__contains__, ancestors), None)

    def _build_graph(self, graph_id: str, tokens: list[_Token]) -> Graph:
        """Return the units above `tokens`, the linkages between those units, and the edges among them all.

        A unit whose words are all in other sentences is omitted, and its punctuation moves to the next unit above it.
        """
        anchors: dict[str, list[tuple[int, int]]] = {}
        offset = 0
        for token in tokens:
            if edge := self.primary_edges.get(token.id):
                anchors.setdefault(edge.source, []).append((offset, offset + len(token.form)))
            offset += len(token.form) + 1
        words = [token for token in tokens if not token.is_punctuation] or tokens
        included_ids = (self._collect_ancestors(tokens) - self.word_unit_ids) | self._collect_ancestors(words)
        included_ids.update(anchors)
        included_ids |= self.linkage_ids - {edge.source for edge in self.edges if edge.target not in included_ids}
        included_ids |= {unit_id for unit_id, owner in self.empty_unit_owners.items() if owner in included_ids}
        unit_ids = dict.fromkeys([*anchors, *(unit_id for unit_id in self.unit_ids if unit_id in included_ids)])
        node_ids = {unit_id: node_id for node_id, unit_id in enumerate(unit_ids)}
        nodes = tuple(Node(node_id, None, tuple(anchors.get(unit_id, ()))) for unit_id, node_id in node_ids.items())
        edges = tuple(
            Edge(node_ids[source], node_ids[edge.target], category, _REMOTE_ATTRIBUTES if edge.is_remote else ())
            for edge in self.edges
            if edge.target in node_ids and (source := self._find_edge_source(edge, node_ids))
            for category in edge.categories
        )
        top_ids = sorted(
            (name for name in node_ids if name not in self.primary_edges), key=self.linkage_ids.__contains__
        )
        text = " ".join(token.form for token in tokens)
        return Graph(graph_id, text, nodes, edges, tuple(map(node_ids.__getitem__, top_ids)), "ucca")
