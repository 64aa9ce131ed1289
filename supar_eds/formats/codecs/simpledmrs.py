"""SimpleDMRS.

PyDelphin's codec escapes nothing, and cannot read back a `"` in a string or the `/` in an unknown word's predicate.
So strings get backslash escapes here, and symbols are percent-encoded.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from delphin.codecs import simpledmrs
from delphin.dmrs import DMRS

from supar_eds.errors import InputError
from supar_eds.formats.common.brackets import split_brackets
from supar_eds.formats.common.escaping import (
    decode_percent_escapes,
    encode_percent_escapes,
    quote_string,
    unquote_string,
)
from supar_eds.formats.scoped_structures import decode_structure, list_dropped_parts
from supar_eds.graph import Graph, Location
from supar_eds.semantics.dmrs import to_dmrs

_HEADER = re.compile(r"dmrs(?:\s+\S+)?")
# What would end a symbol, or start an arrow, in PyDelphin's lexer.
_UNSAFE = re.compile(r"""[\s\x00-\x1f"'()/:;<=>\[\]{}]|\A-(?=-)""")


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the EDS of each DMRS, with the DMRS as its `origin`."""
    header = ""
    line = 0
    for line, source, is_bracketed in split_brackets(lines, "{}"):
        if not is_bracketed:
            header = f"{header} {source}".lstrip()
        if not _HEADER.fullmatch(header):
            raise InputError(f"expected `dmrs {{` to start a DMRS, found {(header or source)[:20]!r}", line=line)
        if is_bracketed:
            yield decode_structure("DMRS", partial(_parse_dmrs, f"{header} {source}"), location=Location(path, line))
            header = ""
    if header:
        raise InputError("the last DMRS has no {: is the file cut off?", line=line)


def _parse_dmrs(source: str) -> DMRS:
    return _map_strings(simpledmrs.decode(source), decode_percent_escapes, lambda string: unquote_string(f'"{string}"'))


def encode_graph(graph: Graph) -> str:
    """Return the DMRS of an EDS."""
    structure = _map_strings(
        to_dmrs(graph), partial(encode_percent_escapes, unsafe=_UNSAFE), lambda string: quote_string(string)[1:-1]
    )
    return simpledmrs.encode(structure, indent=True) + "\n"


def _map_strings(structure: DMRS, map_symbol: Callable[[str], str], map_string: Callable[[str], str]) -> DMRS:
    """Apply `map_symbol` to the unquoted fields of `structure` and `map_string` to the quoted ones, in place."""
    structure.identifier = structure.identifier and map_symbol(structure.identifier) or None
    structure.surface = structure.surface and map_string(structure.surface)
    for node in structure.nodes:
        node.predicate = map_symbol(node.predicate)
        node.carg = node.carg and map_string(node.carg)
        node.properties = {map_symbol(name): map_symbol(value) for name, value in node.properties.items()}
    for link in structure.links:
        link.role = link.role and map_symbol(link.role)
    return structure


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Name the fields of `graph` that the format cannot store."""
    return list_dropped_parts(graph)
