"""Token-level sentences that the codec would write back unchanged, kept as text instead of as a `Graph`.

Building and writing a graph takes longer than predicting its dependency tree. This module reports no error and
normalizes nothing: any sentence that fails its checks is decoded by the codec.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from supar_eds.errors import InputError
from supar_eds.formats.codecs.conllu import decode_blocks
from supar_eds.formats.codecs.conllu.deps import EDGE_DATA_KEY, ROOT_ID
from supar_eds.formats.codecs.conllu.sentence import (
    DEPREL_COLUMN,
    DEPS_COLUMN,
    FORM_COLUMN,
    HEAD_COLUMN,
    ID_COLUMN,
    MISC_COLUMN,
    UPOS_COLUMN,
    count_comments,
)
from supar_eds.formats.codecs.conllu.token_level import number_nodes
from supar_eds.formats.common.blocks import Block, split_blocks
from supar_eds.formats.common.escaping import MISSING, escape_field
from supar_eds.graph import Graph, Location

# With this separator between the rows, splitting at tabs gives each row ten fields and then a newline.
_ROW_SEPARATOR = "\t\n\t"
_ROW_STRIDE = 11
_MAX_ROW_COUNT = 256
# The codec moves these comments and MISC items into the graph's fields, or strips the spaces of these fields.
_DECODED_COMMENT_MARKERS = ("_json", "document_id", "offset")
_DECODED_ROW_MARKERS = ("Prob=", EDGE_DATA_KEY, "Anchor=", "\t\t", "\t ", " \t")
_WORD_COLUMNS = (ID_COLUMN, FORM_COLUMN, *range(UPOS_COLUMN, DEPS_COLUMN), MISC_COLUMN)


class CanonicalSentence(NamedTuple):
    """A valid sentence without empty nodes, whose words are numbered from 1."""

    comments: str
    """The comment lines, with their terminators."""
    rows: str
    """The rows, joined by `_ROW_SEPARATOR`."""
    multiword_indices: tuple[int, ...]
    """The indices of the rows that are multiword tokens, in increasing order."""
    text: str
    """The forms of all rows, joined by spaces."""
    location: Location

    def list_word_rows(self) -> list[tuple[str, ...]]:
        """Return the `Columns` of each word, as a plain tuple."""
        fields = self.rows.split("\t")
        rows = list(zip(*[fields[index::_ROW_STRIDE] for index in _WORD_COLUMNS], strict=True))
        for index in reversed(self.multiword_indices):
            del rows[index]
        return rows

    def encode_tree(self, heads: list[str], labels: list[str]) -> str:
        """Return the sentence as CoNLL-U, with one of `heads` and one of `labels` for each word."""
        fields = self.rows.split("\t")
        for column, values in ((HEAD_COLUMN, heads.copy()), (DEPREL_COLUMN, labels.copy())):
            for index in self.multiword_indices:
                values.insert(index, fields[index * _ROW_STRIDE + column])
            fields[column::_ROW_STRIDE] = values
        return self._format_rows("\t".join(fields))

    def decode_graph(self) -> Graph:
        """Return the graph that the codec reads from the sentence."""
        block = Block(self.location.line, self._format_rows(self.rows).split("\n")[:-2], True)
        return next(decode_blocks([block], self.location.path))

    def _format_rows(self, rows: str) -> str:
        return self.comments + rows.replace(_ROW_SEPARATOR, "\n") + "\n\n"


def decode_sentences(lines: Iterable[str], path: str) -> Iterator[Graph | CanonicalSentence]:
    """Yield what `decode_graphs` does, but a `CanonicalSentence` instead of each graph that has one."""
    return decode_blocks(split_blocks(lines), path, _match_canonical_sentence)


def _match_canonical_sentence(block: Block, path: str) -> CanonicalSentence | None:
    comment_count = count_comments(block)
    row_lines = block.lines[comment_count:]
    if not block.is_terminated or not 0 < len(row_lines) <= _MAX_ROW_COUNT:
        return None
    comments = "\n".join([*block.lines[:comment_count], ""])
    rows = _ROW_SEPARATOR.join(row_lines)
    fields = rows.split("\t")
    if (
        fields[_ROW_STRIDE - 1 :: _ROW_STRIDE] != ["\n"] * (len(row_lines) - 1)
        or len(fields) != _ROW_STRIDE * len(row_lines) - 1
        or list(map(str.rstrip, row_lines)) != row_lines
        or any(map(comments.__contains__, _DECODED_COMMENT_MARKERS))
        or any(map(rows.__contains__, _DECODED_ROW_MARKERS))
    ):
        return None
    layout = _compute_row_layout(tuple(fields[ID_COLUMN::_ROW_STRIDE]))
    if layout is None or not layout.heads.issuperset(fields[HEAD_COLUMN::_ROW_STRIDE]):
        return None
    if max(map(_find_last_head, fields[DEPS_COLUMN::_ROW_STRIDE])) > len(row_lines) - len(layout.multiword_indices):
        return None
    text = " ".join(fields[FORM_COLUMN::_ROW_STRIDE])
    return CanonicalSentence(comments, rows, layout.multiword_indices, text, Location(path, block.start_line))


class _RowLayout(NamedTuple):
    multiword_indices: tuple[int, ...]
    heads: frozenset[str]
    """The valid values of HEAD."""


@lru_cache(maxsize=1024)
def _compute_row_layout(row_ids: tuple[str, ...]) -> _RowLayout | None:
    """Return `None` unless the IDs count the words from 1, with each multiword token just before its first word."""
    try:
        word_ids = list(number_nodes(row_ids))
    except InputError:
        return None
    multiword_indices = tuple(index for index, row_id in enumerate(row_ids) if "-" in row_id)
    following_ids = [*row_ids[1:], None]
    if word_ids != list(map(str, range(1, len(word_ids) + 1))) or any(
        following_ids[index] != row_ids[index].partition("-")[0] for index in multiword_indices
    ):
        return None
    return _RowLayout(multiword_indices, frozenset([MISSING, ROOT_ID, *word_ids]))


@lru_cache(maxsize=1 << 14)
def _find_last_head(deps: str) -> int:
    """Return the highest head in a DEPS field, or more than `_MAX_ROW_COUNT` if the codec might change the field."""
    if deps == MISSING:
        return 0
    last_head = -1
    for item in deps.split("|"):
        head, _, label = item.partition(":")
        is_number = len(head) < 4 and head.isdecimal() and head == str(int(head))
        if not is_number or int(head) < last_head or int(head) == last_head == 0 or escape_field(label) != label:
            return _MAX_ROW_COUNT + 1
        last_head = int(head)
    return last_head
