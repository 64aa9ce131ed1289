"""The choice of anchors that do not cross."""

import numpy as np
import pytest

from supar_eds.nodes.anchors import choose_anchors, compute_anchor_probabilities, extend_anchor


def build_scores(*scores_by_token):
    """Return a batch of one sentence of five tokens. Each argument maps tokens to the scores of one node."""
    return np.array([[[scores.get(token, -20.0) for token in range(6)] for scores in scores_by_token]])


def list_anchors(s_start, s_end, node_mask, is_nested):
    heads = np.full((1, len(node_mask)), 3)
    starts, ends = choose_anchors(s_start, s_end, heads, np.array([node_mask]), is_nested)
    return list(zip(starts[0].tolist(), ends[0].tolist(), strict=True))


@pytest.mark.parametrize(("second_best_start_score", "expected"), [(-1.0, [(1, 3), (1, 4)]), (-3.0, [(1, 4), (2, 4)])])
def test_the_anchor_that_loses_less_score_moves(second_best_start_score, expected):
    s_start = build_scores({1: 0.0}, {2: 0.0, 1: second_best_start_score})
    s_end = build_scores({3: 0.0, 4: -2.0}, {4: 0.0})
    assert list_anchors(s_start, s_end, [True, True], is_nested=False) == [(1, 3), (2, 4)]
    assert list_anchors(s_start, s_end, [True, True], is_nested=True) == expected


def test_padding_and_unanchored_nodes_cross_nothing():
    s_start = build_scores({2: 0.0, 1: -0.1}, {0: 0.0}, {1: 0.0})
    s_end = build_scores({4: 0.0}, {3: 0.0}, {3: 0.0})
    assert list_anchors(s_start, s_end, [True, True, False], is_nested=True)[:2] == [(2, 4), (0, 3)]


@pytest.mark.parametrize("token_count", [3, 10, 200])
def test_random_scores_give_nested_anchors_that_contain_their_heads(token_count):
    rng = np.random.default_rng(token_count)
    heads = rng.integers(1, token_count + 1, (4, 2 * token_count))
    offsets = np.arange(token_count + 1) - heads[..., None]
    s_start = np.where(offsets <= 0, rng.normal(size=offsets.shape), -1e4)
    s_end = np.where(offsets >= 0, rng.normal(size=offsets.shape), -1e4)
    starts, ends = choose_anchors(s_start, s_end, heads, np.ones(heads.shape, bool), is_nested=True)
    assert ((starts <= heads) & (heads <= ends)).all()
    for row in range(len(heads)):
        anchors = {(start, end) for start, end in zip(starts[row], ends[row], strict=True) if start}
        assert not any(first[0] < second[0] <= first[1] < second[1] for first in anchors for second in anchors)


def test_the_probability_is_that_of_the_chosen_anchor():
    scores = build_scores({1: np.log(0.8), 2: np.log(0.2)})
    probabilities = compute_anchor_probabilities(scores, scores, np.array([[1]]), np.array([[2]]))
    assert probabilities[0, 0] == pytest.approx(0.16)


@pytest.mark.parametrize(("anchor", "expected"), [((5, 15), (0, 20)), ((4, 7), (4, 7)), ((0, 12), (0, 20))])
def test_an_extended_anchor_covers_the_anchors_that_it_crossed(anchor, expected):
    assert extend_anchor(anchor, [(0, 9), (4, 9), (10, 20), (0, 30)]) == expected
