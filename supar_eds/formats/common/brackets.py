"""Split a stream into bracketed structures, so that a library's parser receives one at a time.

The readers of PyDelphin and Penman stop without an error at a truncated structure or at unexpected text.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from supar_eds.errors import InputError
from supar_eds.formats.common.lines import enumerate_lines

STRING_PATTERN = r'"[^"\\]*(?:\\.[^"\\]*)*"'
JSON_ARRAY_FRAME = ("[\n", ",", "]\n")
"""The strings that are written before, between and after the graphs of a JSON array."""
OTHER_WHITESPACE_PATTERN = r"[^\S \n]"
"""Whitespace that a library's lexer can read as part of a symbol, such as a no-break space."""


class Segment(NamedTuple):
    """A part of the input, with the number of its first line."""

    line: int
    source: str
    is_bracketed: bool
    """True for a complete structure; false for text between structures, within one line."""


def split_brackets(lines: Iterable[str], pair: str, literal_pattern: str = STRING_PATTERN) -> Iterator[Segment]:
    """Yield each top-level bracketed structure, and the non-blank text between the structures.

    Args:
        lines: The input.
        pair: The left and the right bracket, such as `()`.
        literal_pattern: A regular expression. Brackets inside its matches are ignored.

    Raises:
        InputError: A string or a structure is not closed.
    """
    left_bracket = pair[0]
    right_bracket = pair[1]
    pattern = re.compile(f'{literal_pattern}|[{re.escape(pair)}"]')
    depth = 0
    first_line = 0
    parts: list[str] = []
    for line_number, line in enumerate_lines(lines):
        start = 0
        for match in pattern.finditer(line):
            if match[0] == left_bracket:
                if depth == 0:
                    if outer_text := line[start : match.start()].strip():
                        yield Segment(line_number, outer_text, False)
                    first_line = line_number
                    start = match.start()
                depth += 1
            elif match[0] == '"':  # Scanning on would take quadratic time on a line of escaped quotes.
                cause = f"the string at column {match.start() + 1} has no closing quote: is the file truncated?"
                raise InputError(cause, line=line_number)
            elif match[0] == right_bracket and depth:
                depth -= 1
                if depth == 0:
                    yield Segment(first_line, "".join([*parts, line[start : match.end()]]), True)
                    parts = []
                    start = match.end()
        if depth:
            parts.append(line[start:])
        elif outer_text := line[start:].strip():
            yield Segment(line_number, outer_text, False)
    if depth:
        cause = f"the graph that starts here has no closing {right_bracket}: is the file truncated?"
        raise InputError(cause, line=first_line)


def normalize_whitespace(source: str, literal_pattern: str) -> str:
    """Replace each match of `OTHER_WHITESPACE_PATTERN` outside the matches of `literal_pattern` with a space."""
    if not re.search(OTHER_WHITESPACE_PATTERN, source):
        return source
    pattern = f"{literal_pattern}|(?P<whitespace>{OTHER_WHITESPACE_PATTERN})"
    return re.sub(pattern, lambda match: " " if match["whitespace"] else match[0], source)


def split_json_objects(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the first line and the source of each object of a JSON array, or of JSON lines."""
    open_array_count = 0
    line = 0
    for line, source, is_bracketed in split_brackets(lines, "{}"):
        if is_bracketed:
            yield line, source
            continue
        open_array_count += source.count("[") - source.count("]")
        if open_array_count < 0 or not re.fullmatch(r"[\s,\[\]]*", source):
            raise InputError(f"expected {{ to start a graph, found {source[:20]!r}", line=line)
    if open_array_count:
        raise InputError("the array of graphs has no closing ]: is the file truncated?", line=line)
