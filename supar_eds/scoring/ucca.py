"""UCCA's primary and remote edge F1, as mtool computes it: a unit is identified by the characters that it spans."""

from collections.abc import Hashable, Sequence
from itertools import chain

from supar_eds.graph import Edge, Graph
from supar_eds.scoring.counts import Counts, GraphCounts, Scores, count_by_label, sum_counts, sum_parts
from supar_eds.scoring.normalize import fold_case, get_anchor_intervals, get_edge_attributes, merge_intervals

_EDGE_TYPES = ("primary", "remote")


def compare_graphs(gold: Graph, predicted: Graph) -> GraphCounts:
    """Count the labeled and unlabeled, primary and remote edges of one pair of graphs."""
    gold_edges = _extract_edges(gold)
    predicted_edges = _extract_edges(predicted)
    parts: dict[str, Counts] = {}
    labels: dict[str, Counts] = {}
    for edge_type in _EDGE_TYPES:
        by_label = count_by_label(gold_edges[edge_type], predicted_edges[edge_type])
        labels |= {f"{label} ({edge_type})": counts for label, counts in by_label.items()}
        parts[f"labeled {edge_type}"] = sum_counts(by_label.values())
        parts[f"unlabeled {edge_type}"] = Counts.compare_multisets(
            {edge[:2] for edge in gold_edges[edge_type]}, {edge[:2] for edge in predicted_edges[edge_type]}
        )
    parts["all"] = sum_counts(labels.values())
    return GraphCounts(parts, labels)


def summarize_counts(graph_counts: Sequence[GraphCounts]) -> Scores:
    """Return the micro-averaged scores. The `all` part counts the labeled edges of both types."""
    scores: Scores = {"n": len(graph_counts)}
    for name in ("labeled", "unlabeled"):
        scores[name] = {
            edge_type: sum_counts(counts.parts[f"{name} {edge_type}"] for counts in graph_counts).to_dict()
            for edge_type in _EDGE_TYPES
        }
    return scores | sum_parts(graph_counts, ["all"])


def find_descendants(graph: Graph) -> dict[int, set[int]]:
    """Map each node id to the ids that are reachable from it along primary edges. `graph` can have cycles."""
    children: dict[int, list[int]] = {node.id: [] for node in graph.nodes}
    for edge in graph.edges:
        if get_edge_type(edge) == "primary":
            children[edge.source].append(edge.target)
    descendants: dict[int, set[int]] = {node: set() for node in children}
    for node, visited in descendants.items():
        stack = list(children[node])
        while stack:
            if (child := stack.pop()) not in visited:
                visited.add(child)
                stack += children[child]
    return descendants


def get_edge_type(edge: Edge) -> str:
    """Return `remote` or `primary`."""
    return "remote" if "remote" in dict(get_edge_attributes(edge)) else "primary"


def _extract_edges(graph: Graph) -> dict[str, set[tuple[Hashable, Hashable, str | None]]]:
    intervals = {node.id: get_anchor_intervals(node.anchors, graph.text) for node in graph.nodes}
    spans = {
        node: merge_intervals(chain(intervals[node], *map(intervals.__getitem__, descendants)), graph.text)
        for node, descendants in find_descendants(graph).items()
    }
    return {
        edge_type: {
            (spans[edge.source], spans[edge.target], fold_case(edge.label))
            for edge in graph.edges
            if get_edge_type(edge) == edge_type
        }
        for edge_type in _EDGE_TYPES
    }
