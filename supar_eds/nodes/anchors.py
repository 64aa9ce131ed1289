"""Chooses the nodes' anchors from the pointer scores. Tokens are 1-based, and start token 0 means unanchored."""

from collections.abc import Collection

import numpy as np

from supar_eds.graph import Anchor
from supar_eds.inference.probabilities import compute_softmax

# A move takes quadratic time in the sentence length.
_MAX_MOVE_COUNT = 8


def choose_anchors(
    s_start: np.ndarray, s_end: np.ndarray, heads: np.ndarray, node_mask: np.ndarray, is_nested: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's first and last token, [batch_size, n_nodes], from scores [batch_size, n_nodes, n_tokens].

    If `is_nested`, no two anchors of a sentence cross: the ERG's anchors are constituents of one derivation tree.
    """
    starts = s_start.argmax(-1)
    ends = s_end.argmax(-1)
    if is_nested:
        anchored_ends = np.where(node_mask & (starts > 0), ends, 0)
        for row in np.flatnonzero(_find_crossings(starts, anchored_ends).any((1, 2))).tolist():
            is_anchored = anchored_ends[row] > 0
            nested = _nest_anchors(s_start[row, is_anchored], s_end[row, is_anchored], heads[row, is_anchored])
            starts[row, is_anchored], ends[row, is_anchored] = nested
    return starts, ends


def compute_anchor_probabilities(
    s_start: np.ndarray, s_end: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Return the probability [batch_size, n_nodes] of each chosen anchor. An unanchored node's end is ignored."""
    p_start = np.take_along_axis(compute_softmax(s_start), starts[..., None], -1)[..., 0]
    p_end = np.take_along_axis(compute_softmax(s_end), ends[..., None], -1)[..., 0]
    return p_start * np.where(starts, p_end, 1)


def extend_anchor(anchor: Anchor, nested_anchors: Collection[Anchor]) -> Anchor:
    """Return the shortest character range that covers `anchor` and crosses none of `nested_anchors`."""
    start, end = anchor
    return (
        min((first for first, last in nested_anchors if first < start < last < end), default=start),
        max((last for first, last in nested_anchors if start < first < end < last), default=end),
    )


def _find_crossings(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Return the mask [..., n_nodes, n_nodes] of pairs whose second anchor starts in the first and ends after it."""
    first_starts, first_ends = starts[..., None], ends[..., None]
    second_starts, second_ends = starts[..., None, :], ends[..., None, :]
    return (first_starts < second_starts) & (second_starts <= first_ends) & (first_ends < second_ends)


def _nest_anchors(s_start: np.ndarray, s_end: np.ndarray, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the starts and ends of one sentence's anchored nodes, with no crossing pair.

    For each crossing pair of anchors, the nodes of one anchor move: those that lose less score. After
    `_MAX_MOVE_COUNT` moves, the second anchor of each remaining pair becomes its head token, which crosses nothing.
    """
    starts = s_start.argmax(-1)
    ends = s_end.argmax(-1)
    for _ in range(_MAX_MOVE_COUNT):
        crossings = _find_crossings(starts, ends)
        if not crossings.any():
            return starts, ends
        pair = divmod(int(crossings.argmax()), len(heads))
        moves = [_move_anchor(s_start, s_end, starts, ends, node) for node in pair]
        starts, ends = max(moves, key=lambda move: _sum_scores(s_start, move[0]) + _sum_scores(s_end, move[1]))
    is_crossing = _find_crossings(starts, ends).any(0)
    return np.where(is_crossing, heads, starts), np.where(is_crossing, heads, ends)


def _sum_scores(scores: np.ndarray, tokens: np.ndarray) -> float:
    return float(scores[np.arange(len(tokens)), tokens].sum())


def _move_anchor(
    s_start: np.ndarray, s_end: np.ndarray, starts: np.ndarray, ends: np.ndarray, node: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return copies of `starts` and `ends`, in which each node with `node`'s anchor has its best non-crossing one."""
    is_moved = (starts == starts[node]) & (ends == ends[node])
    starts, ends = starts.copy(), ends.copy()
    is_allowed = np.triu(np.ones((s_start.shape[1],) * 2, bool))  # [start, end]
    is_allowed[0] = False

    def exclude_crossing_anchors(start: int, end: int) -> None:
        is_allowed[:start, start:end] = False
        is_allowed[start + 1 : end + 1, end + 1 :] = False

    for anchor in set(zip(starts[~is_moved].tolist(), ends[~is_moved].tolist(), strict=True)):
        exclude_crossing_anchors(*anchor)
    for row in np.flatnonzero(is_moved).tolist():
        scores = np.where(is_allowed, s_start[row, :, None] + s_end[row], -np.inf)
        starts[row], ends[row] = anchor = divmod(int(scores.argmax()), len(scores))
        exclude_crossing_anchors(*anchor)
    return starts, ends
