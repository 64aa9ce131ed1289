"""Checks that a graph is of a framework that a model was trained on. Imports no torch."""

from collections.abc import Collection

from supar_eds.formats.common.token_table import has_token_list
from supar_eds.graph import Graph
from supar_eds.preprocessing.sentences import build_sentence_error
from supar_eds.scoring.bilexical import is_bilexical

BILEXICAL = "bilexical"
"""The framework of a token-level graph whose file names none."""


def infer_framework(graph: Graph) -> str | None:
    """Return the graph's framework, `BILEXICAL` for a token-level graph without one, or `None` if it is unknown."""
    return graph.framework or (BILEXICAL if has_token_list(graph) or is_bilexical(graph) else None)


def _is_bilexical_framework(framework: str) -> bool:
    return framework == BILEXICAL or is_bilexical(Graph(framework=framework))


def _is_compatible(graph_framework: str, model_framework: str) -> bool:
    # Any CoNLL-U file with HEAD and DEPREL is read as `ud`, whatever its DEPS column holds.
    if graph_framework in (BILEXICAL, "ud") or model_framework == BILEXICAL:
        return _is_bilexical_framework(graph_framework) and _is_bilexical_framework(model_framework)
    return graph_framework == model_framework


def check_framework(graph: Graph, model_frameworks: Collection[str]) -> None:
    """Reject a graph whose nodes are of another framework than the model's training graphs.

    Args:
        graph: An input or gold graph. It passes if it has no nodes or its framework is unknown.
        model_frameworks: The frameworks of the training graphs. If it is empty, every graph passes.

    Raises:
        InputError: The frameworks differ. The message names both.
    """
    if not graph.nodes or not model_frameworks or graph.framework in model_frameworks:
        return
    framework = infer_framework(graph)
    if framework and not any(_is_compatible(framework, model_framework) for model_framework in model_frameworks):
        expected = " or ".join(model_frameworks)
        raise build_sentence_error(graph, f"has the framework {framework}, not {expected}, which the model is for")
