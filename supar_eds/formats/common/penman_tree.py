"""PENMAN syntax for the AMR and EDS codecs: trees, metadata comments, and the layout of a graph as a tree."""

import logging
import re
from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import penman

from supar_eds.errors import InputError
from supar_eds.formats.common.brackets import (
    OTHER_WHITESPACE_PATTERN,
    STRING_PATTERN,
    normalize_whitespace,
    split_brackets,
)
from supar_eds.formats.common.escaping import (
    LINE_BREAK_PATTERN,
    decode_percent_escapes,
    encode_percent_escapes,
    get_pair_value,
    quote_string,
    remove_whitespace,
    unquote_string,
)
from supar_eds.formats.common.extras import METADATA
from supar_eds.formats.common.output_guard import record_dropped_data
from supar_eds.formats.common.ud_columns import add_basic_edges
from supar_eds.graph import Edge, Graph, KeyValuePairs
from supar_eds.graph_algorithms import INVERSE_SUFFIX

logger = logging.getLogger("supar_eds")

_FRAGMENT_ROLE = "FRAGMENT"
"""PENMAN requires a connected graph, so this role attaches each further component to the root. It is not an edge."""
_NO_TOP_KEY = "no-top"

_STRING_OR_COMMENT = rf"{STRING_PATTERN}|(?<![^\s()])#.*"
# Two symbols are never adjacent, so a no-break space between them is part of one symbol.
_SPACED_SYMBOL = rf'(?<![^\s(/])[^\s"()/:]++(?:{OTHER_WHITESPACE_PATTERN}++[^\s"()/:]++)++'
_UNSAFE_IN_SYMBOL = re.compile(r'[\s\x00-\x1f"()/:~]|\A#|\A\Z')
_UNSAFE_IN_ROLE = re.compile(rf'[\s\x00-\x1f"()/:~]|\A{_FRAGMENT_ROLE}\Z')
_MISSING_TARGET = re.compile(r'(/|:[^\s"()/:~]*)\s*(?=[:)])')
_ALIGNMENT = re.compile(r"~(?:[a-z]\.?)?[\d,]+\Z")
_METADATA_ITEM = re.compile(r"::(\S+) ?(.*?)(?=\s::\S|\Z)")
_SINGLE_VALUED_KEYS = ("id", "id-exact", "snt", "snt-exact", _NO_TOP_KEY)
"""The metadata that describes the graph itself. Other names, such as JAMR's `::node`, may repeat."""


class Instance(NamedTuple):
    """One PENMAN node."""

    variable: str
    concept: str | None
    branches: list[tuple[str, str]]
    """Roles without their colon, and variables or constants as they were written."""


class Entry(NamedTuple):
    """One PENMAN graph with its metadata. `line` is the number of the graph's first line."""

    line: int
    id: str | None
    text: str | None
    top: str | None
    instances: list[Instance]
    extras: KeyValuePairs


class _Header:
    """The metadata comments that precede one graph."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self.other_items: list[tuple[str, str]] = []
        self.first_line = 0
        self.last_line = 0

    def add_comment(self, comment: str, line: int) -> None:
        """Raise `InputError` if `comment` starts another entry, so that this one has no graph."""
        follows_blank_line = line > self.last_line + 1
        self.last_line = line
        for name, value in _read_metadata(comment):
            self.first_line = self.first_line or line
            if name not in _SINGLE_VALUED_KEYS:
                self.other_items.append((name, value))
                continue
            value = value.strip()
            is_repeated = name in self.values and (follows_blank_line or value != self.values[name])
            if is_repeated or (follows_blank_line and name == "id" and "snt" in self.values):
                cause = f"the entry that starts here has no graph: `::{name}` on line {line} starts another entry"
                raise InputError(cause, line=self.first_line)
            self.values[name] = value

    def get_exact_value(self, name: str) -> str | None:
        """Return the value of `::NAME-exact` or, without one, of `::NAME`."""
        one_line_value = self.values.get(name)
        if f"{name}-exact" not in self.values:
            return one_line_value
        exact = unquote_string(self.values[f"{name}-exact"])
        if one_line_value is not None and remove_whitespace(one_line_value) != remove_whitespace(exact):
            cause = f"`::{name}` and `::{name}-exact` disagree: correct or delete `::{name}-exact`"
            raise InputError(cause, line=self.first_line)
        return exact


def read_entries(lines: Iterable[str], path: str) -> Iterator[Entry]:
    """Yield the entries in `lines`. Token alignments are dropped with a warning that names `path`.

    Raises:
        InputError: The PENMAN is malformed or truncated, or an entry has metadata but no graph.
    """
    header = _Header()
    has_warned = False
    for line, source, is_bracketed in split_brackets(lines, "()", _STRING_OR_COMMENT):
        if not is_bracketed:
            if not source.startswith("#"):
                raise InputError(f"expected ( to start a graph, found {source[:20]!r}", line=line)
            header.add_comment(source, line)
            if source.partition("::")[0].strip("# \t"):
                record_dropped_data(path, "comments")
            continue
        structure = re.sub(_STRING_OR_COMMENT, lambda match: "" if match[0][0] == "#" else '""', source)
        if missing_target := _MISSING_TARGET.search(structure):
            raise InputError(
                f"nothing follows {missing_target[1]}", line=line + structure.count("\n", 0, missing_target.start())
            )
        if "#" in source and any(match[0] == "#" for match in re.findall(_STRING_OR_COMMENT, source)):
            record_dropped_data(path, "comments")
        if "~" in structure and not has_warned:
            record_dropped_data(path, "the token alignments")
            logger.warning("%s: dropped the token alignments (~e.N)", path)
            has_warned = True
        instances = _parse_instances(normalize_whitespace(source, f"{_STRING_OR_COMMENT}|{_SPACED_SYMBOL}"), line)
        top = instances[0].variable if instances and _NO_TOP_KEY not in header.values else None
        extras = ((METADATA, tuple(header.other_items)),) if header.other_items else ()
        yield Entry(line, header.get_exact_value("id"), header.get_exact_value("snt"), top, instances, extras)
        header = _Header()
    if header.first_line:
        raise InputError("no graph follows the last comments: is the file truncated?", line=header.last_line)


def _read_metadata(comment: str) -> list[tuple[str, str]]:
    if sentence := re.fullmatch(r"#\s*::snt\s(.*)", comment, re.DOTALL):  # A sentence may contain `::`.
        return [("snt", sentence[1])]
    # A leading tab is kept: JAMR's `::node` and `::edge` lines are tab-separated.
    return [(name, value.rstrip().lstrip(" ")) for name, value in _METADATA_ITEM.findall(comment)]


def _parse_instances(source: str, line: int) -> list[Instance]:
    # Penman's grammar has no comments inside a graph.
    source = re.sub(_STRING_OR_COMMENT, lambda match: "" if match[0][0] == "#" else match[0], source)
    try:
        pending = [penman.parse(source).node]
    except penman.DecodeError as error:
        raise InputError(f"malformed PENMAN: {error.message}", line=line + (error.lineno or 1) - 1) from None
    except RecursionError:
        raise InputError("the graph is nested too deeply", line=line) from None
    instances: list[Instance] = []
    while pending:
        variable, branches = pending.pop()
        if variable is None:
            if instances:
                raise InputError("a node has no variable", line=line)
            break
        concept = None
        atomic_branches = []
        for role, target in branches:
            role = _ALIGNMENT.sub("", role)
            if role == "/":
                concept = read_atom(_ALIGNMENT.sub("", target))
            elif role[1:] != _FRAGMENT_ROLE:
                atom = target[0] if isinstance(target, tuple) else _ALIGNMENT.sub("", target)
                atomic_branches.append((decode_percent_escapes(role[1:]), atom))
        instances.append(Instance(variable, concept, atomic_branches))
        pending += [target for _, target in reversed(branches) if isinstance(target, tuple)]
    return instances


def read_atom(atom: str) -> str:
    """Return the value of a symbol or a quoted string."""
    return unquote_string(atom) if atom.startswith('"') else atom


def write_atom(value: str, variables: Container[str] = ()) -> str:
    """Return `value` as a symbol, or as a quoted string if it has reserved characters or is one of `variables`."""
    return quote_string(value) if _UNSAFE_IN_SYMBOL.search(value) or value in variables else value


def write_entry(graph: Graph, names: Mapping[int, str], attributes: Mapping[int, Sequence[tuple[str, str]]]) -> str:
    """Return `graph` in PENMAN, after its metadata comments.

    Args:
        graph: The graph to encode.
        names: The variable of each node, by node id.
        attributes: The roles and the encoded constants of each node, by node id.

    Raises:
        InputError: The tree's depth exceeds the recursion limit.
    """
    graph = add_basic_edges(graph)
    comments = _write_metadata("id", graph.id) + _write_metadata("snt", graph.text)
    for name, value in get_pair_value(graph.extras, METADATA, ()):
        separator = "" if value.startswith("\t") else " "
        comments.append(f"# ::{name}{separator}{value}".rstrip())
    if graph.nodes and not graph.tops:
        comments.append(f"# ::{_NO_TOP_KEY}")
    try:
        tree = penman.format(penman.Tree(_build_tree(graph, names, attributes)), indent=4) if graph.nodes else "()"
    except RecursionError:
        raise InputError("the PENMAN tree would be nested too deeply") from None
    return "\n".join([*comments, tree]) + "\n\n"


def _write_metadata(name: str, value: str | None) -> list[str]:
    if value is None:
        return []
    one_line_value = re.sub(":(?=:)", ": ", LINE_BREAK_PATTERN.sub(" ", value)).strip()
    if one_line_value == value:
        return [f"# ::{name} {value}"]
    return [f"# ::{name} {one_line_value}", f"# ::{name}-exact " + quote_string(value).replace(":", "\\u003a")]


def _build_tree(graph: Graph, names: Mapping[int, str], attributes: Mapping[int, Sequence[tuple[str, str]]]) -> Any:
    trees: dict[int, tuple[str, list[Any]]] = {}
    for node in graph.nodes:
        concept = [] if node.label is None else [("/", write_atom(node.label))]
        trees[node.id] = (names[node.id], concept + [(_encode_role(role), atom) for role, atom in attributes[node.id]])
    roots, defined_nodes = _find_spanning_forest(graph)
    for index, edge in enumerate(graph.edges):
        if defined_nodes.get(index) == edge.source:
            trees[edge.target][1].append(
                (_encode_role(edge.normal or (edge.label or "") + INVERSE_SUFFIX), trees[edge.source])
            )
        else:
            target = trees[edge.target] if index in defined_nodes else names[edge.target]
            trees[edge.source][1].append((_encode_role(edge.label or ""), target))
    trees[roots[0]][1].extend((f":{_FRAGMENT_ROLE}", trees[root]) for root in roots[1:])
    return trees[roots[0]]


def _find_spanning_forest(graph: Graph) -> tuple[list[int], dict[int, int]]:
    """Return each component's root, and a mapping from each tree edge's index to the node that it defines.

    An edge is inverted only if no forward edge reaches a new node.
    """
    incident_edges: dict[int, list[tuple[int, Edge]]] = {node.id: [] for node in graph.nodes}
    for index, edge in enumerate(graph.edges):
        incident_edges[edge.source].append((index, edge))
        incident_edges[edge.target].append((index, edge))
    roots: list[int] = []
    defined_nodes: dict[int, int] = {}
    for root in [*graph.tops[:1], *incident_edges]:
        forward_queue: deque[tuple[int | None, int]] = deque([(None, root)])
        backward_queue: deque[tuple[int | None, int]] = deque()
        while forward_queue or backward_queue:
            edge_index, node = (forward_queue or backward_queue).popleft()
            if node not in incident_edges:
                continue
            if edge_index is None:
                roots.append(node)
            else:
                defined_nodes[edge_index] = node
            for index, edge in incident_edges.pop(node):
                if edge.source == node:
                    forward_queue.append((index, edge.target))
                else:
                    backward_queue.append((index, edge.source))
    return roots, defined_nodes


def _encode_role(label: str) -> str:
    return f":{encode_percent_escapes(label, _UNSAFE_IN_ROLE)}"
