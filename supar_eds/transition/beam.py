"""Beam search over a batch, for the derivations with the highest product of action probabilities."""

from typing import Any, NamedTuple

import numpy as np

from supar_eds.graph import Graph
from supar_eds.inference.beam_pruning import select_best_candidates, select_probable_actions
from supar_eds.transition.decode import BatchDecoder
from supar_eds.transition.systems.state import State


class _Candidates(NamedTuple):
    """Actions that would extend the states in `rows`, one per element of each array."""

    rows: np.ndarray
    actions: np.ndarray
    probabilities: np.ndarray


class BeamDecoder(BatchDecoder):
    """Keeps up to `beam_size` states for each sentence, all with the same number of steps.

    Of a batch of `n` sentences, sentence `i` has the rows `i`, `i + n`, `i + 2n`, and so on.
    """

    def __init__(self, *args: Any, beam_size: int) -> None:
        super().__init__(*args)
        self.sentence_count = len(self.sentences)
        self.beam_size = beam_size
        self.sentences *= beam_size
        self.states *= beam_size
        self.token_offsets *= beam_size
        self._last_actions = np.tile(self._last_actions, beam_size)
        self._scores = np.zeros(len(self.states))

    def decode_graphs(self) -> list[Graph]:
        """Return the graph of each sentence's best finished derivation."""
        best_states: dict[int, State] = {}
        best_scores = np.full(self.sentence_count, -np.inf)
        rows = np.arange(self.sentence_count)
        while len(rows):
            rows = self._apply_candidates(self._list_candidates(rows))
            for row in rows.tolist():
                index = row % self.sentence_count
                if self.states[row].is_finished and (
                    self._scores[row] > best_scores[index] or index not in best_states
                ):
                    best_states[index] = self.states[row]
                    best_scores[index] = self._scores[row]
            # Scores only decrease, so no state at or below a finished one's score can exceed it.
            rows = rows[self._scores[rows] > best_scores[rows % self.sentence_count]]
        self.states = [best_states[index] for index in range(self.sentence_count)]
        del self.sentences[self.sentence_count :]
        return self._build_graphs()

    def _list_candidates(self, rows: np.ndarray) -> _Candidates:
        """Return the probable actions of the states in `rows`."""
        p_transition = self._compute_transition_probabilities(rows, self.get_legal_transitions(rows))
        steps, transitions = select_probable_actions(p_transition)
        probabilities = p_transition[steps, transitions]
        actions = self._unlabeled_action_ids[transitions]
        if len(labeled := np.flatnonzero(self._has_labels[transitions])):
            p_label = self._compute_label_probabilities(rows, steps[labeled], transitions[labeled])
            label_rows, labels = select_probable_actions(p_label)
            unlabeled = ~self._has_labels[transitions]
            labeled_indices = labeled[label_rows]
            label_probabilities = probabilities[labeled_indices] * p_label[label_rows, labels]
            probabilities = np.concatenate([probabilities[unlabeled], label_probabilities])
            actions = np.concatenate([actions[unlabeled], labels])
            steps = np.concatenate([steps[unlabeled], steps[labeled_indices]])
        return _Candidates(rows[steps], actions, probabilities)

    def _apply_candidates(self, candidates: _Candidates) -> np.ndarray:
        """Replace each sentence's states with the results of its best candidates, and return their rows."""
        sentence_indices = candidates.rows % self.sentence_count
        scores = self._scores[candidates.rows] + np.log(candidates.probabilities)
        kept, ranks = select_best_candidates(sentence_indices, scores, self.beam_size)
        parent_rows, actions, self._probabilities = (column[kept] for column in candidates)
        rows = ranks * self.sentence_count + sentence_indices[kept]
        # The first candidate of a state reuses it, and the others get copies.
        unused_rows = set(parent_rows.tolist())
        states = []
        for parent_row in parent_rows.tolist():
            state = self.states[parent_row]
            states.append(state if parent_row in unused_rows else state.copy_state())
            unused_rows.discard(parent_row)
        for row, state in zip(rows.tolist(), states, strict=True):
            self.states[row] = state
        self._scores[rows] = scores[kept]
        for scorer in self.scorers:
            scorer.history[rows] = scorer.history[parent_rows]
        self.apply_transitions(rows, self.transform.action_types[actions], actions)
        return rows
