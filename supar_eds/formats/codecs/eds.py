"""Native EDS.

PyDelphin can load everything that this module writes, but its codec is not used. That codec cannot read a predicate
with `:` or `,` or a carg with a quote, lowercases predicates, and drops a truncated graph without an error.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from delphin.sembase import property_priority

from supar_eds.errors import InputError
from supar_eds.formats.common.dropped_fields import GraphField, iter_dropped_fields
from supar_eds.formats.common.escaping import (
    MISSING,
    decode_percent_escapes,
    encode_percent_escapes,
    quote_string,
    unquote_string,
)
from supar_eds.formats.common.lines import enumerate_lines
from supar_eds.formats.common.predications import UNSUPPORTED_EDS_FIELDS, Predication, assemble_graph, disassemble_graph
from supar_eds.graph import Graph, Location

_NAME = r"[^\s:,|\[\]{}]+"
_ID = re.compile(r"\s*#([^\s{]+)")
_GRAPH_START = re.compile(rf"\s*\{{(?:\s*(?P<top>{_NAME})?:(?![^\s}}]))?(?:\s*\((?:cyclic)? *(?:fragmented)?\))?")
# Only an unknown word's predicate may contain `("`, so the carg is tried at most twice and matching takes linear time.
_PREDICATE = r'\S[^\s(<{\[]*+(?:(?:[<{\[]|\((?!"))[^\s(<{\[]*+)*?|(?>\S+?_u_unknown)'
_MAX_UNESCAPED_CARG_LENGTH = 1000  # PyDelphin leaves quotes inside a carg as they are.
_NODE = re.compile(
    rf"""\s*+\|?\s*+ (?P<name>{_NAME}) : (?P<predicate>{_PREDICATE})
    (?: <(?P<start>-?\d{{1,18}}):(?P<end>-?\d{{1,18}})> | <[\d\#@\ -]+> )?
    (?: \( (?P<carg>"(?:[^"\\]|\\.)*+" | ".{{0,{_MAX_UNESCAPED_CARG_LENGTH}}}?") \) )?
    (?: \{{ (?P<properties>[^{{}}]*) \}} )?
    \[ (?P<arguments>[^\[\]]*) \] (?![^\s}}])""",
    re.VERBOSE,
)
_GRAPH_END = re.compile(r"\s*\}")
_BLANK = re.compile(r"\s*\Z")

# The characters that end a symbol, or start another token type, in PyDelphin's lexer.
_UNSAFE_IN_SYMBOL = re.compile(r"[\s\x00-\x1f:,<(\[\]{}]|\A[#|]|\A_\Z")


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the graphs in `lines`. They have no text."""
    graph_id = None
    top = None
    predications: list[Predication] | None = None  # None between graphs.
    first_line = 0
    for line_number, line in enumerate_lines(lines):
        position = 0
        while not _BLANK.match(line, position):
            if predications is None:
                if graph_id is None and (match := _ID.match(line, position)):
                    graph_id = _unescape_symbol(match[1]) or MISSING
                elif match := _GRAPH_START.match(line, position):
                    top = match["top"]
                    predications = []
                else:
                    raise InputError(
                        f"expected {{ to start a graph, found {line[position:].strip()[:40]!r}", line=line_number
                    )
                first_line = line_number
            elif match := _GRAPH_END.match(line, position):
                if top == MISSING and all(predication.name != MISSING for predication in predications):
                    top = None
                graph = assemble_graph(graph_id, None, top, predications, first_line)
                yield replace(graph, location=Location(path, first_line))
                graph_id = None
                predications = None
            elif match := _NODE.match(line, position):
                predications.append(_decode_node(match, line_number))
            else:
                raise InputError(f"expected a node or }}, found {line[position:].strip()[:40]!r}", line=line_number)
            position = match.end()
    if graph_id is not None or predications is not None:
        raise InputError("the graph that starts here has no closing }: is the file truncated?", line=first_line)


def _decode_node(match: re.Match[str], line: int) -> Predication:
    properties = _split_list(match["properties"] or "")
    # The variable's type comes first, with no comma after it.
    variable_type = _unescape_symbol(properties[0].pop(0)) if properties and len(properties[0]) % 2 else None
    if properties == [[]]:
        properties = []
    arguments = _split_list(match["arguments"])
    if any(len(item) != 2 for item in properties + arguments):
        raise InputError(f"the properties and edges of {match['name']} must be pairs such as `ARG1 x3`", line=line)
    return Predication(
        match["name"],
        _unescape_symbol(match["predicate"]),
        (int(match["start"]), int(match["end"])) if match["start"] else None,
        match["carg"] and unquote_string(match["carg"]),
        variable_type,
        [(_unescape_symbol(name) or "", _unescape_symbol(value) or "") for name, value in properties],
        [(_unescape_symbol(role), target) for role, target in arguments],
        line,
    )


def _split_list(source: str) -> list[list[str]]:
    return [item.split() for item in source.split(",")] if source.strip() else []


def encode_graph(graph: Graph) -> str:
    """Return `graph` as native EDS, with one line for each node."""
    top, predications = disassemble_graph(graph)
    lines = [f"#{_escape_symbol(graph.id)}"] if graph.id else []
    lines.append("{" if top is None else f"{{{top}:")
    for name, predicate, span, carg, variable_type, properties, arguments, _ in predications:
        anchor = f"<{span[0]}:{span[1]}>" if span else ""
        constant = "" if carg is None else f"({quote_string(carg)})"
        edges = ", ".join([f"{_escape_symbol(role)} {target}" for role, target in arguments])
        variable = _encode_variable(variable_type, tuple(properties))
        lines.append(f" {name}:{_escape_symbol(predicate)}{anchor}{constant}{variable}[{edges}]")
    return "\n".join(lines) + "\n}\n\n"


@lru_cache(maxsize=1 << 12)
def _encode_variable(variable_type: str | None, properties: tuple[tuple[str, str], ...]) -> str:
    if not properties:
        return f"{{{_escape_symbol(variable_type)}}}" if variable_type else ""
    ordered = sorted(properties, key=lambda pair: property_priority(pair[0]))
    pairs = ", ".join(f"{_escape_symbol(name)} {_escape_symbol(value)}" for name, value in ordered)
    return f"{{{_escape_symbol(variable_type)} {pairs}}}"  # PyDelphin requires a type before the properties.


@lru_cache(maxsize=1 << 16)
def _escape_symbol(symbol: str | None) -> str:
    return encode_percent_escapes(symbol, _UNSAFE_IN_SYMBOL) if symbol else MISSING


def _unescape_symbol(symbol: str) -> str | None:
    return None if symbol == MISSING else decode_percent_escapes(symbol)


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Return the names of the data in `graph` that native EDS cannot store."""
    return iter_dropped_fields(graph, GraphField.TEXT, *UNSUPPORTED_EDS_FIELDS)
