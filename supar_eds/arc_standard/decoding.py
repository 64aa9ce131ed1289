"""Greedy and beam decoding of a batch of sentences. Imports no torch."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from supar_eds.arc_standard.system import LEFT_ARC, RIGHT_ARC, SHIFT, ArcStandardConfigurations
from supar_eds.arc_standard.transform import decode_actions
from supar_eds.inference.beam_pruning import select_best_candidates, select_probable_actions
from supar_eds.inference.greedy_decoding import run_transitions
from supar_eds.inference.probabilities import compute_softmax

ActionScorer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Maps feature positions, feature labels and legal transitions to action scores, with -inf for a disallowed action."""


class DecodedArcs(NamedTuple):
    """The arc of each word of a batch, in input order."""

    heads: np.ndarray
    """The head's 1-based index in its sentence, or 0 for the root."""
    labels: np.ndarray
    probabilities: np.ndarray | None


def decode_greedily(lengths: Sequence[int], score_actions: ActionScorer, prob: bool) -> DecodedArcs:
    """Apply the best action at each step. `lengths` has the word count of each sentence."""
    state = ArcStandardConfigurations(lengths)
    probabilities = np.ones(len(state.heads)) if prob else None

    def choose_transitions(rows: np.ndarray, legal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        actions = np.zeros(len(rows), np.intp)
        # In a fifth of the steps, SHIFT is the only legal transition.
        if len(scored := np.flatnonzero(legal[:, RIGHT_ARC])):
            scores = score_actions(*state.extract_features(rows[scored]), legal[scored])
            actions[scored] = scores.argmax(1)
            if probabilities is not None:
                probabilities[_get_dependents(state, rows[scored], actions[scored])] = compute_softmax(scores).max(1)
        return decode_actions(actions)

    run_transitions(state, choose_transitions)
    return _collect_arcs(state, len(lengths), probabilities)


def decode_with_beam(lengths: Sequence[int], score_actions: ActionScorer, prob: bool, beam_size: int) -> DecodedArcs:
    """Search for each sentence's derivation with the highest product of action probabilities.

    The state has `beam_size` copies of the batch, and copy `k` holds each sentence's `k`-th best derivation. All the
    derivations of a sentence have the same number of steps.
    """
    sentence_count = len(lengths)
    state = ArcStandardConfigurations([*lengths] * beam_size)
    batch_positions = np.pad(np.tile(np.arange(1, state.ends[sentence_count - 1]), beam_size), (1, 0))
    probabilities = np.ones(len(state.heads))
    log_probabilities = np.zeros(len(state.roots))
    rows = np.arange(sentence_count)
    while len(rows := np.intersect1d(rows, state.get_unfinished_rows(), assume_unique=True)):
        positions, labels = state.extract_features(rows)
        p_action = compute_softmax(score_actions(batch_positions[positions], labels, state.get_legal_transitions(rows)))
        parents, actions = select_probable_actions(p_action)
        scores = log_probabilities[rows[parents]] + np.log(p_action[parents, actions])
        kept, ranks = select_best_candidates(rows[parents] % sentence_count, scores, beam_size)
        parents = parents[kept]
        actions = actions[kept]
        parent_rows = rows[parents]
        rows = ranks * sentence_count + parent_rows % sentence_count
        is_moved = rows != parent_rows
        target_positions, source_positions = state.copy_rows(rows[is_moved], parent_rows[is_moved])
        probabilities[target_positions] = probabilities[source_positions]
        probabilities[_get_dependents(state, rows, actions)] = p_action[parents, actions]
        log_probabilities[rows] = scores[kept]
        state.apply_transitions(rows, *decode_actions(actions))
    return _collect_arcs(state, sentence_count, probabilities if prob else None)


def _get_dependents(state: ArcStandardConfigurations, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Return the position of the word that each action would attach, or `NONE` for SHIFT."""
    transitions, _ = decode_actions(actions)
    tops = state.tops[rows]
    return np.where(transitions == LEFT_ARC, state.below[tops], tops) * (transitions != SHIFT)


def _collect_arcs(state: ArcStandardConfigurations, row_count: int, probabilities: np.ndarray | None) -> DecodedArcs:
    """Return the arcs of the first `row_count` sentences of `state`."""
    words = np.flatnonzero(state.heads[: state.ends[row_count - 1]])
    roots = state.roots[:row_count]
    heads = state.heads[words] - roots.repeat(state.ends[:row_count] - roots - 1)
    return DecodedArcs(heads, state.labels[words], None if probabilities is None else probabilities[words])
