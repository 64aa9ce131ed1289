"""SimpleMRS."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from delphin.codecs import simplemrs
from delphin.exceptions import PyDelphinSyntaxError
from delphin.mrs import MRS

from supar_eds.errors import InputError
from supar_eds.formats.common.brackets import (
    OTHER_WHITESPACE_PATTERN,
    STRING_PATTERN,
    normalize_whitespace,
    split_brackets,
)
from supar_eds.formats.common.escaping import LINE_BREAK_PATTERN, quote_string
from supar_eds.formats.scoped_structures import decode_structure, list_dropped_parts
from supar_eds.graph import Graph, Location
from supar_eds.semantics.mrs import to_mrs

# ACE does not escape the quotes in a carg, or quote an unknown word that contains brackets, quotes or underscores.
_UNESCAPED_CARG = (
    rf'(?<!\S)(?P<role>CARG:\s*+)(?!{STRING_PATTERN}(?:\s++[\w-]++:|\s*+\](?:[\s>\[]|\Z)))"(?P<carg>\S*)"(?=\s)'
)
# An unknown word can contain no-break spaces, so the predicate ends only before its anchor, string or label.
_SURFACE_PREDICATE = rf'(?<![^\s\[])_(?:\S|{OTHER_WHITESPACE_PATTERN}++(?!\s|LBL:|["<]))++'
_LITERAL_PATTERN = rf"{_UNESCAPED_CARG}|{STRING_PATTERN}|{_SURFACE_PREDICATE}"
# An unterminated string takes the rest of its line, so that each later quote does not start another scan.
_LITERAL_OR_UNTERMINATED_PATTERN = rf'{_LITERAL_PATTERN}|".*'
_LNK = re.compile(r"<[-\d:#@]*>?\Z")
_PLAIN_PREDICATE = re.compile(r"[a-z][\w+-]*|_[^\s_]+_[nvajrscpqxud](?:_[^\s_]+)?")
# PyDelphin quotes only a predicate that has whitespace or brackets, and this character counts as whitespace.
_QUOTE_TRIGGER = "\x1f"


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the EDS of each MRS in `lines`."""
    for line, source, is_bracketed in split_brackets(lines, "[]", _LITERAL_PATTERN):
        if not is_bracketed:
            raise InputError(f"expected [ to start an MRS, found {source[:20]!r}", line=line)
        yield decode_mrs(source, location=Location(path, line))


def decode_mrs(source: str, text: str | None = None, location: Location | None = None) -> Graph:
    """Return the EDS of the SimpleMRS in `source`.

    Args:
        source: One MRS.
        text: The sentence. The default is the MRS's surface string.
        location: Where `source` starts, for errors.

    Raises:
        InputError: The MRS is malformed, or cannot be converted.
    """
    return decode_structure("MRS", partial(_parse_mrs, source), text, location)


def _parse_mrs(source: str) -> MRS:
    source = normalize_whitespace(source, _LITERAL_OR_UNTERMINATED_PATTERN)
    try:
        return _decode_whole_mrs(source)
    except PyDelphinSyntaxError:
        return _decode_whole_mrs(re.sub(_LITERAL_OR_UNTERMINATED_PATTERN, _quote_token, source))


def _decode_whole_mrs(source: str) -> MRS:
    """`simplemrs.decode` would return the part before a misread `]`. `loads` raises an error at the remaining input."""
    structures = simplemrs.loads(source)
    if len(structures) != 1:
        raise InputError(f"malformed MRS: expected 1 complete structure, found {len(structures)}")
    return structures[0]


def _quote_token(match: re.Match[str]) -> str:
    """Return a match of `_LITERAL_PATTERN` as a string literal that PyDelphin's lexer accepts."""
    if match["role"]:
        return match["role"] + quote_string(match["carg"])
    if match[0].startswith('"'):
        return match[0]
    lnk = _LNK.search(match[0])
    predicate = match[0][: lnk.start()] if lnk else match[0]
    if predicate.endswith('_rel"'):  # ACE sometimes prints only the closing quote.
        predicate = predicate.removesuffix('"')
    return quote_string(predicate) + (lnk[0] if lnk else "")


def encode_graph(graph: Graph) -> str:
    """Return the MRS of `graph` as indented SimpleMRS, with its text."""
    return encode_mrs(graph, has_text=True, indent=True) + "\n"


def encode_mrs(graph: Graph, *, has_text: bool, indent: bool) -> str:
    """Return the SimpleMRS of `graph`. Its strings cannot hold line breaks, so those become spaces."""
    mrs = to_mrs(graph)
    mrs.surface = LINE_BREAK_PATTERN.sub(" ", mrs.surface) if has_text and mrs.surface is not None else None
    for predication in mrs.rels:
        if predication.carg:
            predication.args["CARG"] = LINE_BREAK_PATTERN.sub(" ", predication.carg)
        if not _PLAIN_PREDICATE.fullmatch(predication.predicate):
            predication.predicate = LINE_BREAK_PATTERN.sub(" ", predication.predicate) + _QUOTE_TRIGGER
    return simplemrs.encode(mrs, indent=indent).replace(_QUOTE_TRIGGER, "")


def list_dropped_fields(graph: Graph) -> Iterator[str]:
    """Yield the names of the data in `graph` that SimpleMRS cannot store."""
    if graph.id is not None:
        yield "ids"
    yield from list_dropped_parts(graph)
