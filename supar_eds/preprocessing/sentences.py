"""Tokenization of a graph's text, size limits, and conversion of the tokens to encoder input."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from contextlib import suppress

from supar_eds.errors import InputError, TooLongError
from supar_eds.formats.common import token_table
from supar_eds.formats.common.escaping import MISSING
from supar_eds.graph import Anchor, Graph
from supar_eds.preprocessing.encoder_input import EncoderInput, EncoderInputBuilder
from supar_eds.preprocessing.word_tables import WORD, TokenColumns
from supar_eds.scoring.bilexical import is_bilexical
from supar_eds.tokens import split_tokens_at, tokenize_text

MAX_CHARACTERS = 10_000
MAX_TOKENS = 1_000
MAX_NODES = 1_500
_EXCERPT_LENGTH = 30
_FIELD_BY_FEATURE = {"tag": "pos", "lemma": "lemma"}


def _describe_sentence(graph: Graph) -> str:
    """Return the id of `graph` and the start of its text, for use in messages."""
    text = graph.text or ""
    excerpt = repr(f"{text[:_EXCERPT_LENGTH]}..." if len(text) > _EXCERPT_LENGTH else text)
    return f"sentence {excerpt}" if graph.id is None else f"sentence {graph.id} ({excerpt})"


def build_sentence_error(graph: Graph, cause: str) -> InputError:
    """Return an error at the location of `graph`. Its message is a description of the sentence, and then `cause`."""
    return InputError(f"{_describe_sentence(graph)} {cause}", *graph.location or ())


def check_size(graph: Graph, size: int, limit: int, unit: str) -> None:
    """Raise a `TooLongError` that names `graph` if `size`, counted in `unit`, exceeds `limit`."""
    if size > limit:
        raise TooLongError(str(build_sentence_error(graph, f"has {size:,} {unit}; the limit is {limit:,}")))


def tokenize_graph(graph: Graph) -> list[Anchor]:
    """Return the token anchors of the graph's text, split at the start and the end of every node span.

    Raises:
        InputError: `graph` has no text.
        TooLongError: `graph` exceeds `MAX_CHARACTERS`, `MAX_NODES` or `MAX_TOKENS`.
    """
    if graph.text is None:
        raise InputError(f"graph {graph.id} has no text" if graph.id else "a graph has no text")
    text = graph.text
    check_size(graph, len(text), MAX_CHARACTERS, "characters")
    check_size(graph, len(graph.nodes), MAX_NODES, "nodes")
    tokens = tokenize_text(text)
    if graph.nodes:
        tokens = split_tokens_at(tokens, (offset for node in graph.nodes for offset in node.span or ()))
    check_size(graph, len(tokens), MAX_TOKENS, "tokens")
    return tokens


def filter_by_length(graphs: Sequence[Graph], max_len: int | None) -> list[tuple[Graph, list[Anchor]]]:
    """Return the training graphs that are within the size limits and `max_len` tokens, each with its tokens.

    Raises:
        InputError: No graph remains.
    """
    tokenized_graphs = []
    for graph in graphs:
        with suppress(TooLongError):
            if len(tokens := tokenize_graph(graph)) <= (max_len or MAX_TOKENS):
                tokenized_graphs.append((graph, tokens))
    if not tokenized_graphs:
        raise InputError("the training set is empty once the sentences that are too long are left out")
    return tokenized_graphs


class TokenFinder:
    """Maps a character span to the range of tokens that it overlaps."""

    def __init__(self, tokens: Sequence[Anchor]) -> None:
        self.starts = [start for start, _ in tokens]
        self.ends = [end for _, end in tokens]

    def __call__(self, anchor: Anchor) -> tuple[int, int]:
        """Return the 1-based first and last token index. An anchor on no token maps to the preceding token, or to 0."""
        start, end = anchor
        last = bisect_left(self.starts, end)
        return min(bisect_right(self.ends, start) + 1, last), last


def get_token_forms(text: str | None, tokens: Sequence[Anchor]) -> list[str]:
    """Return the substring of `text` for each of `tokens`."""
    return [(text or "")[start:end] for start, end in tokens]


def build_encoder_input(input_builder: EncoderInputBuilder, graph: Graph, tokens: Sequence[Anchor]) -> EncoderInput:
    """Return the encoder input for the `tokens` of `graph`.

    Raises:
        InputError: The encoder uses the `tag` or `lemma` feature, and `graph` has no values for it.
    """
    tables = input_builder.word_tables
    columns = _build_token_columns(graph, tokens, tables.columns) if tables else None
    return input_builder(graph.text or "", tokens, columns)


def fit_input_builder(
    input_builder: EncoderInputBuilder, corpus: Sequence[tuple[Graph, list[Anchor]]], min_freq: int, is_new: bool
) -> None:
    """Extend the word tables of `input_builder` from `corpus` and, if the model `is_new`, fit its window size."""
    if is_new:
        input_builder.fit_window_size([(graph.text or "", tokens) for graph, tokens in corpus])
    if tables := input_builder.word_tables:
        tables.fit_vocabularies(
            (_build_token_columns(graph, tokens, tables.columns) for graph, tokens in corpus), min_freq
        )


def _build_token_columns(graph: Graph, tokens: Sequence[Anchor], names: Sequence[str]) -> TokenColumns:
    """Return the form of each token and, if they are in `names`, the tag and lemma of the word that contains it."""
    columns = {WORD: get_token_forms(graph.text, tokens)}
    for name in (name for name in names if name in _FIELD_BY_FEATURE):
        columns[name] = [MISSING] * len(tokens)
        find_tokens = TokenFinder(tokens)
        words = token_table.get_token_rows(graph) if is_bilexical(graph) else []
        for word, node in words:
            first, last = find_tokens(node.span or (0, 0))
            if first:
                columns[name][first - 1 : last] = [getattr(word, _FIELD_BY_FEATURE[name])] * (last - first + 1)
        if any(map(str.isalnum, columns[WORD])) and set(columns[name]) == {MISSING}:
            raise build_sentence_error(graph, f"has no {name}s, which --feat {name} takes from a token-level file")
    return columns
