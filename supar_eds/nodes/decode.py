"""Decodes tag scores into the head token, tag and probability of each node."""

import numpy as np

from supar_eds.nodes.tagging import Tagging
from supar_eds.preprocessing.sentences import MAX_NODES

# Tags with a lower logit contribute negligibly to their slot's probability, and are skipped.
_MIN_TAG_LOGIT = -3.0
# The null tag has logit 0, so P(node) > 0.5 when the sum of exp(logit) over a slot's tags exceeds 1.
_MIN_SLOT_ODDS = 1.0


def choose_tags(s_tag: np.ndarray, allowed: np.ndarray, slots: np.ndarray) -> list[Tagging]:
    """Return each sentence's tagging: the best tag of every slot whose probability of having a tag exceeds 0.5.

    A sentence with at least one token gets between 1 and `MAX_NODES` nodes.

    Args:
        s_tag: The tag logits, [batch_size, n_tokens, n_tags].
        allowed: A boolean mask over `s_tag`.
        slots: The slot index of each tag.
    """
    rows, heads, tags = np.unravel_index(np.flatnonzero((s_tag > _MIN_TAG_LOGIT) & allowed), s_tag.shape)
    logits = s_tag[rows, heads, tags]
    odds = np.exp(logits.clip(max=30), dtype=np.float64)
    slot_keys = (rows * s_tag.shape[1] + heads) * len(slots) + slots[tags]
    order = np.lexsort((-odds, slot_keys))
    _, group_starts, group_indices = np.unique(slot_keys[order], return_index=True, return_inverse=True)
    slot_odds = np.bincount(group_indices, odds[order])
    has_node = slot_odds > _MIN_SLOT_ODDS
    best_indices = order[group_starts[has_node]]
    heads = heads[best_indices]
    tags = tags[best_indices]
    probabilities = odds[best_indices] / (1 + slot_odds[has_node])
    row_offsets = np.searchsorted(rows[best_indices], np.arange(len(s_tag) + 1)).tolist()
    taggings = []
    for row in range(len(s_tag)):
        indices = np.arange(row_offsets[row], row_offsets[row + 1])
        if len(indices) > MAX_NODES:
            ranking = np.argsort(-probabilities[indices], kind="stable")
            indices = indices[np.sort(ranking[:MAX_NODES])]
        if len(indices) or not allowed[row].any():
            taggings.append(Tagging(heads[indices], tags[indices], probabilities[indices]))
        else:
            taggings.append(_choose_single_tag(np.asarray(s_tag[row]), allowed[row]))
    return taggings


def _choose_single_tag(s_tag: np.ndarray, allowed: np.ndarray) -> Tagging:
    head, tag = np.unravel_index([np.where(allowed, s_tag, -np.inf).argmax()], s_tag.shape)
    return Tagging(head, tag, 1 / (1 + np.exp(-s_tag[head, tag])))
