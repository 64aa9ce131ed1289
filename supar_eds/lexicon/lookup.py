"""Looks up the candidate surface predicates of a word, using English inflection and the training graphs.

The network predicts a *rule* instead of a predicate. A rule is one letter, which selects how the lemma is derived from
the word, followed by a frame such as `_v_1`.
"""

import os
import unicodedata
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from supar_eds.corpora.redwoods import IRREGULAR_FORMS_FILE
from supar_eds.errors import InputError
from supar_eds.lexicon.inflection import build_regular_suffixes, is_valid_spelling, read_irregular_forms
from supar_eds.lexicon.predicates import split_label
from supar_eds.tokens import tokenize_text

WORD_RULE = "w"  # the word's highest-ranked predicate with the frame: `found` is `_find_v_1`
SECOND_WORD_RULE = "r"  # the second-ranked predicate, or that of a lower-ranked lemma: `found` is `_found_v_1`
PHRASE_RULE = "m"  # a multiword expression that starts at the word: `such as`
STEM_RULE = "s"  # the word without its prefix: `unlock` is `_lock_v_cause`
PREFIX_RULE = "p"  # the prefix, followed by its literal predicate: `_un-_a_rvrs`
LEXICON_RULES = WORD_RULE + SECOND_WORD_RULE + PHRASE_RULE + STEM_RULE + PREFIX_RULE

MAX_PHRASE_LENGTH = 7
_MAX_SUFFIX_LENGTH = 5
_MIN_OVERRIDE_COUNT = 5
_SIGNATURE_CATEGORIES = ("wn", "wv", "wa", "w", PHRASE_RULE, STEM_RULE)
_NO_COUNTS = Counter[str]()
N_SIGNATURES = 2 ** len(_SIGNATURE_CATEGORIES)

Candidates = dict[str, str]
"""Maps each rule that applies to a token to the resulting predicate."""


class ListedPredicate(NamedTuple):
    """A surface predicate of the grammar, with the irregular forms of its lemma."""

    label: str
    irregular_forms: Sequence[str] = ()


def is_lexicon_predicate(label: str) -> bool:
    """Return whether `label` is a surface predicate other than an unknown-word predicate."""
    lemma, frame = split_label(label)
    return bool(lemma) and not frame.startswith("/")


def read_predicates(path: str) -> list[ListedPredicate]:
    """Read the surface predicates of a SEM-I, and their irregular forms if `irregs.tab` is in its directory."""
    from delphin import semi
    from delphin.exceptions import PyDelphinException

    try:
        # The warnings concern the predicates' arguments, which are not used.
        with warnings.catch_warnings(action="ignore", category=semi.SemIWarning):
            labels = sorted(filter(is_lexicon_predicate, semi.load(path, encoding="utf-8-sig").predicates))
    except (PyDelphinException, ValueError) as error:
        raise InputError(f"not a SEM-I: {error}", path) from error
    if not labels:
        raise InputError("the SEM-I lists no surface predicates", path)
    forms_path = Path(path).with_name(IRREGULAR_FORMS_FILE)
    forms = read_irregular_forms(forms_path) if forms_path.exists() else {}
    return [ListedPredicate(label, forms.get(_get_entry(label), ())) for label in labels]


def is_prefix(label: str) -> bool:
    """Return whether `label` is the predicate of a derivational prefix, such as `_un-_a_rvrs`."""
    lemma = split_label(label)[0]
    return lemma.endswith("-") and lemma[:-1].isalpha()


@lru_cache(maxsize=1 << 16)
def _normalize_word(text: str) -> str:
    """Return the lookup key of `text`: lowercase, without diacritics or punctuation (`World-wide` is `worldwide`)."""
    if text.isascii() and text.isalnum():
        return text.lower()
    if not any(map(str.isalnum, text)):
        return text
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).lower())) or text


def _get_phrase_start_key(first_key: str, second_key: str) -> str:
    return f"{first_key} {second_key[:2]}"


def _tokenize_to_keys(text: str) -> list[str]:
    keys = [_normalize_word(text[start:end]) for start, end in tokenize_text(text)]
    return [key for key in keys if key.isalnum()] or keys[:1]


@lru_cache(maxsize=1 << 16)
def _get_entry(label: str) -> str:
    """Return the normalized lemma of `label` with its part of speech, such as `go_v`."""
    lemma, frame = split_label(label)
    return _normalize_word(lemma) + frame[:2]


class Lexicon:
    """An index from word forms to surface predicates.

    A *key* is a normalized word, and an *entry* is a normalized lemma with its part of speech, such as `go_v`.

    Args:
        predicates: The training count of each predicate.
        suffixes: The entry endings that each inflectional suffix can replace: `{"ies": ["y_n", "y_v"]}`.
        irregular: The entries of each irregular form: `{"went": ["go_v"]}`.
        openings: The start keys of the multiword expressions, which limit the word sequences that are looked up.
        form_counts: For each ambiguous key, the training count of each predicate. If `None`, as in a model saved
            without it, spelling rules are disabled and candidates are ranked by `predicates` alone.
    """

    def __init__(
        self,
        predicates: Mapping[str, int] | None = None,
        suffixes: Mapping[str, list[str]] | None = None,
        irregular: Mapping[str, list[str]] | None = None,
        openings: Iterable[str] = (),
        form_counts: Mapping[str, Mapping[str, int]] | None = None,
    ) -> None:
        self.predicates = Counter(predicates)
        self.suffixes = defaultdict(list, suffixes or {})
        self.irregular = defaultdict(list, irregular or {})
        self.openings = set(openings)
        self.form_counts = None if form_counts is None else {key: Counter(row) for key, row in form_counts.items()}
        self._build_index()

    def serialize_state(self) -> dict[str, Any]:
        """Return the constructor's keyword arguments as JSON-compatible values."""
        return {
            "predicates": dict(self.predicates),
            "suffixes": dict(self.suffixes),
            "irregular": dict(self.irregular),
            "openings": sorted(self.openings),
            "form_counts": self.form_counts and {key: dict(counts) for key, counts in self.form_counts.items()},
        }

    def _build_index(self) -> None:
        self._entries: dict[str, list[str]] = {}
        self._prefixes: dict[str, list[str]] = {}
        for label in self.predicates:
            if "-" in label and is_prefix(label):
                self._prefixes.setdefault(split_label(label)[0][:-1], []).append(label)
            else:
                self._entries.setdefault(_get_entry(label), []).append(label)
        self._part_of_speech_suffixes = sorted({entry[-2:] for entry in self._entries})
        self._get_word_candidates = lru_cache(maxsize=1 << 15)(self._find_word_candidates)

    def learn_entries(
        self, occurrence_counts: Counter[tuple[str, str]], listed_predicates: Sequence[ListedPredicate]
    ) -> None:
        """Add predicates, inflected forms and multiword expressions to the lexicon.

        Args:
            occurrence_counts: The training count of each (text, predicate).
            listed_predicates: The grammar's predicates, which need not occur in the training data.
        """
        # A network that was trained without `form_counts` has learned its own meaning of the first and second
        # candidate, so fine-tuning keeps that ranking: with the other one, `saw` would become `_saw_v_1`.
        if not self.predicates:
            self.form_counts = {}
        self.predicates.update({predicate.label: 0 for predicate in listed_predicates})
        for suffix, endings in build_regular_suffixes().items():
            self.suffixes[suffix] = list(dict.fromkeys(self.suffixes[suffix] + endings))
        counts_by_keys: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
        for (text, label), count in sorted(occurrence_counts.items()):
            self.predicates[label] += count
            counts_by_keys[tuple(_tokenize_to_keys(text))][label] += count
        for label in self.predicates:
            if len(keys := _tokenize_to_keys(split_label(label)[0])) > 1:
                self.openings.add(_get_phrase_start_key(*keys[:2]))
        self._build_index()
        for predicate in listed_predicates:
            for key in map(_normalize_word, predicate.irregular_forms):
                if predicate.label not in self._derive_predicates(key):
                    self.irregular[key].append(_get_entry(predicate.label))
        for word_keys, counts in counts_by_keys.items():
            if len(word_keys) == 1:
                self._fit_word(word_keys[0], counts)
        self._build_index()
        for phrase_keys, counts in counts_by_keys.items():
            if len(phrase_keys) > 1:
                self._fit_phrase(phrase_keys, counts)
        self._build_index()

    def _fit_word(self, key: str, counts: Counter[str]) -> None:
        """Add the irregular entries of one word, and store its `counts` if they can affect its candidates."""
        stems = [label for _, labels in self._split_prefixes(key) for label in labels]
        self._add_irregular_entries(key, {label: count for label, count in counts.items() if label not in stems})
        if self.form_counts is None:
            return
        entries = set(map(_get_entry, self._derive_predicates(key) + stems))
        variant_labels = [
            label for label in self._derive_predicates(key) if split_label(label)[0] != _get_entry(label)[:-2]
        ]
        if variant_labels or len({entry[-2:] for entry in entries}) < len(entries):
            self.form_counts.setdefault(key, Counter()).update(counts)

    def _fit_phrase(self, keys: Sequence[str], counts: Counter[str]) -> None:
        phrase_counts = {
            label: count for label, count in counts.items() if not self._is_single_word_candidate(label, keys)
        }
        if phrase_counts:
            self.openings.add(_get_phrase_start_key(*keys[:2]))
            self._add_irregular_entries("".join(keys), phrase_counts)

    def _add_irregular_entries(self, key: str, counts: Mapping[str, int]) -> None:
        """Map `key` to each lemma in `counts` that no rule derives.

        If `key` has another lemma of the same part of speech, a count below `_MIN_OVERRIDE_COUNT` is treated as an
        annotation error.
        """
        entries = set(map(_get_entry, self._derive_predicates(key)))
        parts_of_speech = {entry[-2:] for entry in entries}
        entry_counts = Counter[str]()
        for label, count in counts.items():
            if not is_prefix(label) and _get_entry(label) not in entries:
                entry_counts[_get_entry(label)] += count
        for entry, count in entry_counts.items():
            if count >= _MIN_OVERRIDE_COUNT or entry[-2:] not in parts_of_speech:
                self.irregular[key].append(entry)

    def _is_single_word_candidate(self, label: str, keys: Sequence[str]) -> bool:
        return any(label in self._get_word_candidates(key).values() for key in keys)

    def _derive_predicates(self, key: str) -> list[str]:
        """Return the predicates of every lemma that `key` can be a form of.

        They are sorted by their count for `key`, then by the lemma's similarity to `key`, then by their total count.
        """
        entries = [key + ending for ending in self._part_of_speech_suffixes] + self.irregular.get(key, [])
        for offset in range(max(2, len(key) - _MAX_SUFFIX_LENGTH), len(key)):
            # `seed` is a verb, and not the past tense of `see`.
            if key[offset:] == "ed" and self.form_counts is not None and f"{key}_v" in self._entries:
                continue
            for ending in self.suffixes.get(key[offset:], ()):
                entry = key[:offset] + ending
                if entry in self._entries and (self.form_counts is None or is_valid_spelling(entry[:-2], key)):
                    entries.append(entry)
        labels = dict.fromkeys(label for entry in entries for label in self._entries.get(entry, ()))
        if self.form_counts is None:
            return sorted(labels, key=lambda label: -self.predicates[label])
        counts = self.form_counts.get(key, _NO_COUNTS)
        # `ing` replaces a final `e`, so `sheathing` has the same lemma as `sheathed`.
        spelled_key = key.removesuffix("ing") + "ed" if key.endswith("ing") else key

        def get_rank(label: str) -> tuple[int, ...]:
            lemma = _get_entry(label)[:-2]
            similarity = len(os.path.commonprefix([lemma, spelled_key]))
            return -counts[label], lemma != key, -similarity, -self.predicates[label]

        return sorted(labels, key=get_rank) if len(labels) > 1 else list(labels)

    def _split_prefixes(self, key: str) -> Iterator[tuple[str, list[str]]]:
        """Yield each prefix that `key` starts with, and the predicates of the rest of `key`."""
        for offset in range(2, min(len(key), 8) + 1):
            if key[:offset] in self._prefixes:
                yield key[:offset], self._derive_predicates(key[offset:]) if len(key) > offset + 1 else []

    def _find_word_candidates(self, key: str) -> Candidates:
        labels = self._derive_predicates(key)
        best_entries = {_get_entry(label)[-2:]: _get_entry(label) for label in reversed(labels)}

        def is_outranked(label: str) -> bool:
            """Whether `label` is unattested for `key`, which has a likelier lemma of the same part of speech."""
            if self.form_counts is None or label in self.form_counts.get(key, ()):
                return False
            return best_entries.get(_get_entry(label)[-2:]) not in (None, _get_entry(label))

        candidates: Candidates = {}
        for label in labels:
            frame = split_label(label)[1]
            is_secondary = WORD_RULE + frame in candidates or is_outranked(label)
            candidates.setdefault((SECOND_WORD_RULE if is_secondary else WORD_RULE) + frame, label)
        for prefix, stem_labels in self._split_prefixes(key):
            stems = [label for label in stem_labels if not is_outranked(label)]
            for label in stems:
                candidates.setdefault(STEM_RULE + split_label(label)[1], label)
            if stems or prefix == key:
                candidates.update({PREFIX_RULE + label: label for label in self._prefixes[prefix]})
        return candidates

    def find_candidates(self, words: Sequence[str]) -> list[Candidates]:
        """Return the candidates of each of `words`, the tokens of one sentence. The results must not be modified."""
        keys = [_normalize_word(word) for word in words]
        candidates = [self._get_word_candidates(key) for key in keys]
        word_indices = [token_index for token_index, key in enumerate(keys) if key.isalnum()]
        word_keys = [keys[token_index] for token_index in word_indices]
        for index, token_index in enumerate(word_indices[:-1]):
            if _get_phrase_start_key(word_keys[index], word_keys[index + 1]) in self.openings or (
                keys[token_index + 1] == "-" and self.form_counts is not None  # `north-east` is `_northeast_a_1`
            ):
                phrase_candidates = dict(self._find_phrase_candidates(word_keys[index : index + MAX_PHRASE_LENGTH]))
                candidates[token_index] = candidates[token_index] | phrase_candidates
        return candidates

    def _find_phrase_candidates(self, keys: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Yield (rule, predicate) for each phrase at the start of `keys`, in ascending order of length and rank."""
        for length in range(2, len(keys) + 1):
            for label in reversed(self._derive_predicates("".join(keys[:length]))):
                yield PHRASE_RULE + split_label(label)[1], label


@lru_cache(maxsize=1 << 14)
def compute_signature(rules: tuple[str, ...]) -> int:
    """Return a bit mask of the parts of speech and rule types in a word's candidate `rules`, an encoder feature."""
    categories = {rule[0] + rule[2] if rule[0] + rule[2] in _SIGNATURE_CATEGORIES else rule[0] for rule in rules}
    return sum(1 << bit for bit, category in enumerate(_SIGNATURE_CATEGORIES) if category in categories)
