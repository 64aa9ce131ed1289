"""The paired bootstrap test (Koehn 2004; Berg-Kirkpatrick et al. 2012) of the F1 difference between two systems."""

from collections.abc import Sequence

import numpy as np

from supar_eds.scoring.counts import GraphCounts, Scores, sum_counts


def run_paired_bootstrap(
    system_graph_counts: Sequence[GraphCounts], other_graph_counts: Sequence[GraphCounts], sample_count: int, seed: int
) -> Scores:
    """Test whether the F1 scores of two systems on the same sentences differ.

    Args:
        system_graph_counts: The first system's counts, one per sentence.
        other_graph_counts: The second system's counts, in the same order.
        sample_count: The number of bootstrap samples.
        seed: The random seed.

    Returns:
        Both F1 scores, their difference, its 95% percentile interval, and a two-sided p-value.
    """
    system_counts = [counts.parts["all"] for counts in system_graph_counts]
    other_counts = [counts.parts["all"] for counts in other_graph_counts]
    count_pairs = zip(system_counts, other_counts, strict=True)
    # [n_sentences, n_systems, 2]: the numerator and the denominator of F1
    f1_terms = np.array([[(2 * counts.c, counts.g + counts.s) for counts in pair] for pair in count_pairs], float)
    n_sentences = len(f1_terms)
    flat_terms = f1_terms.reshape(n_sentences, -1)
    rng = np.random.default_rng(seed)
    sentence_weights = (
        np.bincount(rng.integers(n_sentences, size=n_sentences), minlength=n_sentences) for _ in range(sample_count)
    )
    sums = np.array([weights @ flat_terms for weights in sentence_weights]).reshape(sample_count, 2, 2)
    numerators, denominators = np.unstack(sums, axis=-1)
    f1 = numerators / denominators.clip(min=1)
    differences = f1[:, 0] - f1[:, 1]

    f = sum_counts(system_counts).f
    other_f = sum_counts(other_counts).f
    observed_difference = f - other_f
    # Centered on zero, the sampled differences approximate the distribution under the null hypothesis.
    extreme_sample_count = int((abs(differences - observed_difference) >= abs(observed_difference)).sum())
    return {
        "f": f,
        "other_f": other_f,
        "difference": observed_difference,
        "interval": np.quantile(differences, [0.025, 0.975]).tolist(),
        "p_value": (extreme_sample_count + 1) / (sample_count + 1),
        "samples": sample_count,
        "seed": seed,
    }
