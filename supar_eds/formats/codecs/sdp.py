"""The tables of SemEval 2014 Task 8 and 2015 Task 18: a row for each token, and a column for each predicate."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from supar_eds.errors import InputError
from supar_eds.formats.common.blocks import Block, split_blocks, split_rows, warn_if_unterminated
from supar_eds.formats.common.dropped_fields import GraphField, iter_dropped_fields
from supar_eds.formats.common.escaping import LINE_BREAK_PATTERN, MISSING, escape_field, unescape_field, unescape_id
from supar_eds.formats.common.extras import COLUMNS, TOKENS
from supar_eds.formats.common.output_guard import record_dropped_data
from supar_eds.formats.common.token_table import Token, get_token_rows, join_forms
from supar_eds.formats.common.ud_columns import add_basic_edges, get_columns
from supar_eds.graph import Edge, Graph, Location, Node

_HEADER = "#SDP 2015"
DELIMITERS = (f"{_HEADER}\n", "", "")
"""The strings that are written before, between and after the graphs."""

_TOP_COLUMN = 4
_PRED_COLUMN = 5
_FRAME_COLUMN = 6
_FIXED_COLUMN_COUNT_2015 = 7  # ID FORM LEMMA POS TOP PRED FRAME
_FIXED_COLUMN_COUNT_2014 = 6  # No FRAME.
_FIXED_COLUMN_COUNT_UNLABELED = 4  # The tasks' test input: ID FORM LEMMA POS.


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the graphs in `lines`, with a node for every token. The framework is taken from the name in `path`."""
    # Only the file name identifies the framework.
    framework_match = re.search(r"(?<![a-z])(dm|psd|pas)(?![a-z])", Path(path).name.lower())
    has_header = False
    fixed_column_count = None  # A file's first graph determines it, so that a later truncated row is an error.
    for block in split_blocks(lines):
        if block.lines[0].strip().upper() == _HEADER:
            block = Block(block.start_line + 1, block.lines[1:], block.is_terminated)
            has_header = True
            fixed_column_count = None
        if block.lines:
            rows = split_rows(list(dropwhile(lambda line: line[0] == "#", block.lines)))
            if len(block.lines) > len(rows) + 1:  # Only one comment, the id, is kept.
                record_dropped_data(path, "comments")
            if rows and fixed_column_count is None:
                fixed_column_count = _count_fixed_columns(rows, has_header)
            graph = _decode_graph(
                block, rows, fixed_column_count or _FIXED_COLUMN_COUNT_2015, framework_match and framework_match[1]
            )
            warn_if_unterminated(block, path)
            yield replace(graph, location=Location(path, block.start_line))


def _has_flag(row: list[str], column: int) -> bool:
    return len(row) > column and row[column] == "+"


def _count_fixed_columns(rows: list[list[str]], has_header: bool) -> int:
    """Return the number of columns that precede the argument columns."""
    if len(rows[0]) == _FIXED_COLUMN_COUNT_UNLABELED:
        return _FIXED_COLUMN_COUNT_UNLABELED
    predicate_count = sum(1 for row in rows if _has_flag(row, _PRED_COLUMN))
    if not has_header and len(rows[0]) == _FIXED_COLUMN_COUNT_2014 + predicate_count:
        return _FIXED_COLUMN_COUNT_2014
    return _FIXED_COLUMN_COUNT_2015


def _decode_graph(block: Block, rows: list[list[str]], fixed_column_count: int, framework: str | None) -> Graph:
    comment_count = len(block.lines) - len(rows)
    if not rows and not block.is_terminated:
        raise InputError("the file ends before the graph's first row: it is truncated", line=block.start_line)
    predicates = _find_predicates(rows, fixed_column_count, block.start_line + comment_count)
    tokens = [
        Token(row[1], row[2], row[3], row[_FRAME_COLUMN] if fixed_column_count == _FIXED_COLUMN_COUNT_2015 else MISSING)
        for row in rows
    ]
    text, spans = join_forms(token.form for token in tokens)
    # As in MRP, nodes are numbered from 0, and a token without a lemma is labeled with its form.
    nodes = tuple(
        Node(
            index,
            token.form if token.lemma == MISSING else token.lemma,
            (span,),
            tuple(pair for pair in (("pos", token.pos), ("frame", token.frame)) if pair[1] != MISSING),
        )
        for index, (token, span) in enumerate(zip(tokens, spans, strict=True))
    )
    edges = tuple(
        Edge(source, target, unescape_field(label))
        for target, row in enumerate(rows)
        for source, label in zip(predicates, row[fixed_column_count:], strict=True)
        if label != MISSING
    )
    tops = tuple(index for index, row in enumerate(rows) if _has_flag(row, _TOP_COLUMN))
    # The id follows `#` directly. A comment with a space after `#` is the id only if no other comment is.
    comments = sorted(block.lines[:comment_count], key=lambda comment: not comment[1:2].isspace())
    graph_id = unescape_id(comments[-1][1:].strip()) if comments else None
    return Graph(graph_id or None, text, nodes, edges, tops, framework, extras=((TOKENS, tuple(map(tuple, tokens))),))


def _find_predicates(rows: list[list[str]], fixed_column_count: int, first_line: int) -> list[int]:
    for index, row in enumerate(rows):
        if len(row) < fixed_column_count:
            cause = f"expected at least {fixed_column_count} tab-separated columns, found {len(row)}"
            raise InputError(cause, line=first_line + index)
        if row[0] != str(index + 1):
            raise InputError(f"expected the ID {index + 1}, found {row[0]!r}", line=first_line + index)
        if not set(row[_TOP_COLUMN:_FRAME_COLUMN]) <= {"+", "-"}:
            raise InputError("TOP and PRED must be + or -", line=first_line + index)
    predicates = [index for index, row in enumerate(rows) if _has_flag(row, _PRED_COLUMN)]
    for line, row in enumerate(rows, first_line):
        if len(row) != fixed_column_count + len(predicates):
            expected = f"{fixed_column_count} columns and one for each of {len(predicates)} predicates"
            raise InputError(f"expected {expected}, found {len(row)}", line=line)
    return predicates


def encode_graph(graph: Graph) -> str:
    """Return `graph` as an SDP 2015 table. An EDS is converted to DM first.

    Raises:
        InputError: The nodes do not correspond one-to-one to tokens.
    """
    graph = _derive_dm(graph) if graph.framework == "eds" else add_basic_edges(graph)
    tokens = get_token_rows(graph) if graph.nodes or graph.text else []
    sources = {edge.source for edge in graph.edges}
    predicates = [node.id for _, node in tokens if node.id in sources]
    labels = {(edge.source, edge.target): escape_field(edge.label or "") for edge in reversed(graph.edges)}
    tops = set(graph.tops)
    graph_id = graph.id or ""
    is_literal = unescape_id(graph_id.strip()) == graph_id and not LINE_BREAK_PATTERN.search(graph_id)
    lines = [f"#{graph_id if is_literal else escape_field(graph_id)}"]
    for number, (token, node) in enumerate(tokens, 1):
        top = "+" if node.id in tops else "-"
        predicate = "+" if node.id in sources else "-"
        arguments = (labels.get((source, node.id), MISSING) for source in predicates)
        lines.append(
            "\t".join((str(number), token.form, token.lemma, token.pos, top, predicate, token.frame, *arguments))
        )
    return "\n".join(lines) + "\n\n"


def _derive_dm(graph: Graph) -> Graph:
    from supar_eds.semantics.dm import to_dm  # Importing PyDelphin would slow down every other conversion.

    return to_dm(graph)


def list_dropped_fields(graph: Graph) -> Iterator[str]:
    """Yield the names of the data in `graph` that SDP cannot store."""
    if graph.framework == "eds":
        yield "what DM omits of an EDS"
        return
    if graph.text and graph.text != " ".join(token.form for token, _ in get_token_rows(graph)):
        yield "the text's spacing"
    if any(name not in ("pos", "frame") for node in graph.nodes for name, _ in node.properties):
        yield "node properties other than pos and frame"
    rows = filter(None, map(get_columns, graph.nodes))
    has_more_columns = any({row.upos, row.feats, row.head, row.deprel} != {MISSING} for row in rows)
    unsupported_fields = (
        GraphField.ANCHOR_GAPS,
        GraphField.TYPES,
        GraphField.PARALLEL_EDGES,
        GraphField.ATTRIBUTES,
        GraphField.NORMALS,
        GraphField.PROBABILITIES,
    )
    yield from iter_dropped_fields(graph, *unsupported_fields, kept_extras=[] if has_more_columns else [COLUMNS])
