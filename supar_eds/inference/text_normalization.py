"""Give a parser plain text, and anchor its graphs in the original: markup, tokens, addresses and quantities."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from supar_eds.errors import TooLongError
from supar_eds.formats.common.escaping import get_pair_value
from supar_eds.formats.common.extras import MARKUP, TOKENS, WHITESPACE_TOKENS, get_markup
from supar_eds.formats.common.ud_columns import get_columns
from supar_eds.graph import Graph, Node
from supar_eds.normalization.addresses import find_address_edits, restore_address
from supar_eds.normalization.detokenization import find_detokenization_edits, is_tokenized
from supar_eds.normalization.quantities import find_quantity_edits, has_code, restore_code, restore_quantity
from supar_eds.normalization.text_edits import EditedText, TextEdit
from supar_eds.normalization.web_markup import find_markup_edits
from supar_eds.preprocessing.sentences import MAX_CHARACTERS

_ErrorHandler = Callable[[TooLongError], None]
_NodeRestorer = Callable[[Node, str], Node]


class _Stage(NamedTuple):
    """One rewriting of a text."""

    edited: EditedText | None
    source_text: str
    restore_node: _NodeRestorer | None
    """Corrects the predicate and the carg of a node that is anchored in `source_text`."""


class NormalizedSentence:
    """An input graph's text after each edit that applies to it.

    Args:
        graph: The input.
        tokenized: Whether the text is space-separated tokens. With `None`, that is detected.
        is_erg_model: Whether the model has the ERG's analyses, on which the edits of web text and quantities rely.
    """

    def __init__(self, graph: Graph, tokenized: bool | None, is_erg_model: bool) -> None:
        self._graph = graph
        self._text = graph.text or ""
        self._stages: list[_Stage] = []
        self._markup = get_markup(graph)
        # A longer text is rejected by the parser, so it is not searched.
        if is_erg_model and not self._markup and len(self._text) <= MAX_CHARACTERS:
            self._markup = find_markup_edits(self._text)
        self._apply_edits(self._markup)
        if len(self._text) <= MAX_CHARACTERS:
            if _should_detokenize(graph, self._text, tokenized):
                self._apply_edits(find_detokenization_edits(self._text))
            if is_erg_model:
                self._apply_edits(find_address_edits(self._text), restore_address)
                if has_code(self._text):
                    self._stages.append(_Stage(None, self._text, restore_code))
                self._apply_edits(find_quantity_edits(self._text), restore_quantity)
        self.parser_input = Graph(graph.id, None if graph.text is None else self._text)

    def _apply_edits(self, edits: Sequence[TextEdit], restore_node: _NodeRestorer | None = None) -> None:
        if edits:
            edited = EditedText(self._text, edits)
            self._stages.append(_Stage(edited, self._text, restore_node))
            self._text = edited.text

    def restore_graph(self, predicted: Graph) -> Graph:
        """Return the graph of `parser_input` with the input's text, document id and offset."""
        source = self._graph
        if predicted.framework == "ud":  # In a valid treebank, the words spell the text.
            return replace(predicted, document_id=source.document_id, offset=source.offset)
        nodes: Sequence[Node] = predicted.nodes
        for edited, source_text, restore_node in reversed(self._stages):
            if edited:
                nodes = [node._replace(anchors=tuple(map(edited.get_source_span, node.anchors))) for node in nodes]
            if restore_node:
                nodes = [restore_node(node, source_text) for node in nodes]
        return replace(
            predicted,
            text=source.text,
            nodes=tuple(nodes),
            extras=(*predicted.extras, (MARKUP, tuple(map(tuple, self._markup)))) if self._markup else predicted.extras,
            document_id=source.document_id,
            offset=source.offset,
        )


def build_input_graph(sentence: Sequence[str], number: int) -> Graph:
    """Return a graph without nodes for a string or a list of tokens. `number` becomes its id.

    Raises:
        TypeError: `sentence` is neither.
    """
    if isinstance(sentence, str):
        return Graph(str(number), sentence)
    if isinstance(sentence, list | tuple) and all(isinstance(token, str) for token in sentence):
        return Graph(str(number), " ".join(sentence), extras=((WHITESPACE_TOKENS, True),))
    raise TypeError(f"sentence {number} is of type {type(sentence).__name__}, not str or a list of str")


def parse_normalized(
    parse: Callable[[Iterable[Graph | None], _ErrorHandler | None], Iterator[Graph]],
    sentences: Iterable[NormalizedSentence | None],
    refuse: _ErrorHandler | None,
) -> Iterator[Graph]:
    """Yield the restored graph of each sentence that `parse` does not pass to `refuse`. `None` is a flush marker."""
    pending: dict[int, NormalizedSentence] = {}

    def list_inputs() -> Iterator[Graph | None]:
        for index, sentence in enumerate(sentences):
            if sentence is not None:
                pending[index] = sentence
            yield None if sentence is None else sentence.parser_input

    def skip_sentence(error: TooLongError) -> None:
        del pending[error.index]
        if refuse:
            refuse(error)

    graphs = parse(list_inputs(), skip_sentence if refuse else None)
    return (pending.pop(next(iter(pending))).restore_graph(graph) for graph in graphs)


def _should_detokenize(graph: Graph, plain_text: str, tokenized: bool | None) -> bool:
    if tokenized is not None:
        return tokenized
    if get_pair_value(graph.extras, WHITESPACE_TOKENS) or get_pair_value(graph.extras, TOKENS):
        return True
    if graph.nodes and get_columns(graph.nodes[0]):
        forms = [columns.form for node in graph.nodes if node.anchors and (columns := get_columns(node))]
        return graph.text == " ".join(forms)
    return is_tokenized(plain_text)
