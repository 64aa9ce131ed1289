"""CoNLL-U, with a row for each node (span CoNLL-U) or for each token (UD, and SuPar's SDP files)."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from supar_eds.errors import InputError
from supar_eds.formats.codecs.conllu import span_level, token_level
from supar_eds.formats.codecs.conllu.sentence import split_sentence
from supar_eds.formats.codecs.conllu.source_comments import encode_source_fields, take_source_fields
from supar_eds.formats.common.blocks import Block, split_blocks, warn_if_unterminated
from supar_eds.formats.common.output_guard import record_dropped_data
from supar_eds.graph import Graph, Location


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the graphs in `lines`. Each sentence is detected as span-level or token-level separately."""
    return decode_blocks(split_blocks(lines), path)


def decode_blocks[Match](
    blocks: Iterable[Block], path: str, match_block: Callable[[Block, str], Match | None] | None = None
) -> Iterator[Graph | Match]:
    """Yield the graph of each block or, where `match_block` returns a value for the block, that value instead."""
    pending_comments: list[str] = []
    for block in blocks:
        if match_block and not pending_comments and (match := match_block(block, path)) is not None:
            yield match
            continue
        sentence = split_sentence(block)
        if not sentence.rows:
            if not block.is_terminated:
                raise InputError("the file ends before the graph's first row: it is truncated", line=block.start_line)
            if not sentence.metadata:
                pending_comments += sentence.comments
                continue
        sentence.comments[:0] = pending_comments
        pending_comments = []
        source_fields = take_source_fields(sentence.comments)
        graph = (
            span_level.decode_graph(sentence)
            if span_level.is_span_level(sentence)
            else token_level.decode_graph(sentence)
        )
        warn_if_unterminated(block, path)
        yield replace(graph, location=Location(path, block.start_line), **source_fields)
    if pending_comments:
        record_dropped_data(path, "comments")


def encode_graph(graph: Graph) -> str:
    """Return `graph` as token-level CoNLL-U if it has token rows, and as span CoNLL-U otherwise."""
    token_graph = token_level.convert_to_token_graph(graph)
    return encode_source_fields(graph) + (
        span_level.encode_graph(graph) if token_graph is None else token_level.encode_graph(token_graph)
    )


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Return no names, since CoNLL-U stores every field."""
    return ()
