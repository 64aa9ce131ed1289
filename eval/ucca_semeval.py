"""Score UCCA graphs by the metric of SemEval 2019 task 1, with the UCCA toolkit's scorer.

Install the toolkit with `pip install --no-deps ucca`: its scorer does not need the spaCy 2 that it requires.
The graphs must have the same order and text in both files, and the text must be tokens joined by spaces.
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Container
from typing import Any

from common.tables import print_table

import supar_eds
from supar_eds.cmds.runner import ArgumentParser, run_with_error_handling
from supar_eds.errors import InputError
from supar_eds.graph import Anchor, Edge, Graph
from supar_eds.scoring.ucca import get_edge_type

LINKAGE_LABELS = ("LR", "LA")
PUNCTUATION_LABEL = "U"


def find_token_nodes(graph: Graph, tokens: list[Anchor]) -> dict[int, int]:
    """Map the index of each anchored token to the first node whose anchor overlaps it."""
    return {
        index: node.id
        for node in reversed(graph.nodes)
        for start, end in node.anchors
        for index, token in enumerate(tokens)
        if start < token[1] and token[0] < end
    }


def build_passage(graph: Graph, tokens: list[Anchor], punctuation_indices: Container[int]) -> Any:
    """Return `graph` as a `Passage`, without linkages. A node with several primary parents keeps the highest."""
    from ucca import core, layer0, layer1

    passage = core.Passage(graph.id)
    terminal_layer = layer0.Layer0(passage)
    unit_layer = layer1.Layer1(passage)
    terminals = [
        terminal_layer.add_terminal(graph.text[start:end], index in punctuation_indices)
        for index, (start, end) in enumerate(tokens)
    ]
    edges = [edge for edge in graph.edges if edge.label not in LINKAGE_LABELS]
    primary_edges = _group_labels([edge for edge in edges if get_edge_type(edge) == "primary"])
    child_ids = {target for _, target in primary_edges}
    units = {source: unit_layer.heads[0] for source, _ in primary_edges if source not in child_ids}
    queue = list(units)
    for parent_id in queue:
        for (source, target), labels in primary_edges.items():
            if source == parent_id and target not in units and labels != [(PUNCTUATION_LABEL,)]:
                units[target] = unit_layer.add_fnode_multiple(units[source], labels)
                queue.append(target)
    for (source, target), labels in _group_labels([edge for edge in edges if get_edge_type(edge) == "remote"]).items():
        if source in units and target in units:
            unit_layer.add_remote_multiple(units[source], labels, units[target])
    # The scorer attaches the other punctuation itself.
    for index, node_id in sorted(find_token_nodes(graph, tokens).items()):
        if node_id in units:
            units[node_id].add(layer1.EdgeTags.Terminal, terminals[index])
    return passage


def _group_labels(edges: list[Edge]) -> dict[tuple[int, int], list[tuple[str]]]:
    labels = defaultdict(list)
    for edge in edges:
        labels[edge.source, edge.target].append((edge.label,))
    return labels


def build_passage_pair(gold: Graph, predicted: Graph) -> list[Any]:
    """Return the predicted and the gold passage. As in the shared task, both have the gold tokens and punctuation."""
    if gold.text != predicted.text:
        raise InputError(f"graph {gold.id}: the gold and the predicted text differ")
    tokens = [match.span() for match in re.finditer(r"[^ ]+", gold.text)]
    punctuation_ids = {edge.target for edge in gold.edges if edge.label == PUNCTUATION_LABEL}
    indices = {index for index, node_id in find_token_nodes(gold, tokens).items() if node_id in punctuation_ids}
    return [build_passage(graph, tokens, indices) for graph in (predicted, gold)]


def report_scores(args: argparse.Namespace) -> None:
    """Print the labeled precision, recall and F1 of the primary edges, the remote edges, and both."""
    from ucca.evaluation import LABELED, Scores, evaluate

    gold = list(supar_eds.read(args.gold))
    predicted = list(supar_eds.read(args.predicted))
    if len(gold) != len(predicted):
        raise InputError(f"it has {len(predicted)} graphs, and the gold file has {len(gold)}", args.predicted)
    passage_pairs = map(build_passage_pair, gold, predicted, strict=True)
    results = Scores.aggregate(evaluate(*pair, eval_type=LABELED) for pair in passage_pairs)[LABELED]
    statistics = {name: results[name] for name in ("primary", "remote")} | {"all": results.aggregate_default()}
    print_table(["edges", "P", "R", "F1"], ([name, value.p, value.r, value.f1] for name, value in statistics.items()))


if __name__ == "__main__":
    argument_parser = ArgumentParser(description=__doc__)
    argument_parser.add_argument("gold", metavar="GOLD", help="UCCA graphs")
    argument_parser.add_argument("predicted", metavar="PREDICTED", help="UCCA graphs")
    sys.exit(run_with_error_handling(argument_parser, report_scores, None))
