"""The pruning of beam search, which the arc-standard and transition parsers share."""

import math

import numpy as np

# A derivation is pruned below this fraction of the probability of its sentence's best one. Most steps are nearly
# certain, so this keeps few derivations in the beam.
_MIN_PROBABILITY_RATIO = 0.01


def select_probable_actions(probabilities: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the row and column indices of the `probabilities` that pruning would keep within their own row."""
    return np.nonzero(probabilities >= _MIN_PROBABILITY_RATIO * probabilities.max(1, keepdims=True))


def select_best_candidates(
    sentence_indices: np.ndarray, scores: np.ndarray, beam_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the candidates that remain in the beam, and the rank of each within its sentence.

    `scores` are log probabilities. The result is sorted by sentence and then by rank.
    """
    order = np.lexsort((-scores, sentence_indices))
    best_indices = np.searchsorted(sentence_indices[order], sentence_indices[order])
    ranks = np.arange(len(order)) - best_indices
    is_kept = (ranks < beam_size) & (scores[order] >= scores[order[best_indices]] + math.log(_MIN_PROBABILITY_RATIO))
    return order[is_kept], ranks[is_kept]
