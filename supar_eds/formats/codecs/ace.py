"""The output of the ACE parser, read as one EDS for each sentence."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from supar_eds.errors import InputError
from supar_eds.formats.codecs.simplemrs import decode_mrs
from supar_eds.formats.common.lines import enumerate_lines
from supar_eds.graph import Graph, Location

logger = logging.getLogger("supar_eds")

_LOG_PREFIXES = ("NOTE:", "WARNING:", "ERROR:")
# The derivation follows the MRS, unless ACE ran with -T.
_MRS_WITH_DERIVATION = re.compile(r"(\[.*?>\s*\])\s*(;.*)?", re.DOTALL)


class _ParseResult(NamedTuple):
    line: int
    text: str | None
    mrs_sources: list[str]


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the best reading of each sentence, with ids from 1. A sentence without a reading has no nodes."""
    unparsed_count = 0
    dropped_mrs_count = 0
    for number, (line, text, mrs_sources) in enumerate(_iter_parse_results(lines), 1):
        graph = Graph(text=text, framework="eds")
        if not mrs_sources:
            unparsed_count += 1
        dropped_mrs_count += len(mrs_sources[1:])
        try:
            graph = decode_mrs(mrs_sources[0], text) if mrs_sources else graph
        except InputError as error:  # ACE omits some required quotes. One malformed MRS must not stop the reader.
            logger.warning("%s:%d: sentence %d gets an empty graph: %s", path, line, number, error.cause)
        yield replace(graph, id=str(number), location=Location(path, line))
    if unparsed_count:
        logger.warning("%s: %d sentences have no parse, and get empty graphs", path, unparsed_count)
    if dropped_mrs_count:
        logger.warning("%s: dropped %d readings after the sentences' first", path, dropped_mrs_count)


def _iter_parse_results(lines: Iterable[str]) -> Iterator[_ParseResult]:
    """Yield each sentence's line, text and MRSs. With -q, ACE prints no text, and blank lines end each sentence."""
    sentence: _ParseResult | None = None
    mrs_lines: list[str] = []  # The lines of an MRS, which -f spreads over several.
    line_number = 0
    expects_mrs = False
    is_quiet = True  # Until a `SENT:` line occurs.
    for line_number, line in enumerate_lines(lines):
        if line.isspace() and is_quiet and sentence and not mrs_lines:
            yield sentence
            sentence = None
        if line.isspace() or line.startswith(_LOG_PREFIXES):
            continue
        if is_quiet and sentence is None and line.startswith("["):
            sentence = _ParseResult(line_number, None, [])
        if line.startswith(("SENT: ", "SKIP: ")) and not mrs_lines:
            if sentence:
                yield sentence
            sentence = _ParseResult(line_number, line[len("SENT: ") :].rstrip("\n"), [])
            is_quiet = is_quiet and line.startswith("SKIP")
            expects_mrs = line.startswith("SENT") or not line.endswith("\n")
        elif sentence and (line.startswith("[") or mrs_lines) and not line.startswith(("SENT: ", "SKIP: ")):
            mrs_lines.append(line)
            if re.search(r">\s*\]\s*(;|$)", line) and (match := _MRS_WITH_DERIVATION.fullmatch("".join(mrs_lines))):
                sentence.mrs_sources.append(match[1])
                mrs_lines = []
                expects_mrs = False
        else:
            expected = "the rest of the MRS" if mrs_lines else "SENT:, SKIP: or an MRS"
            raise InputError(f"expected {expected}, found {line.strip()[:20]!r}", line=line_number)
    if mrs_lines or expects_mrs:
        raise InputError("the last sentence has no complete MRS: is the file truncated?", line=line_number)
    if sentence:
        yield sentence
