"""Measure lemma errors and noun lists in template sentences, through a model's default decoder.

Lemmas: nouns and verbs are sampled from the SEM-I and inflected by LemmInflect's dictionary. A sentence is an error if
the word gets a surface predicate of another lemma, and none of the expected lemma. A prefix and a stem that spell the
expected lemma are counted separately: the treebank has "undo" both as `_undo_v_1` and as `_un-_a_rvrs` with `_do_v_1`.
Lists: a graph is correct if the predicates, start offsets and edges of the list, and the edge to it, are the ERG's.
"""

import argparse
import random
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from common.tables import print_table
from delphin import semi
from lemminflect import getAllInflections

import supar_eds
from supar_eds.cmds.runner import ArgumentParser, run_with_error_handling
from supar_eds.graph import Anchor, Graph
from supar_eds.lexicon.lookup import is_lexicon_predicate
from supar_eds.lexicon.predicates import split_label

NOUN_TEMPLATES = {"NN": "We talked about the {} yesterday.", "NNS": "Those {} were important."}
VERB_TEMPLATES = {"VB": "They will {}", "VBZ": "She often {}", "VBD": "Yesterday they {}", "VBG": "They have been {}"}
LIST_NOUNS = [
    *["apples", "bananas", "baskets", "bicycles", "blankets", "bottles", "candles", "carrots"],
    *["chairs", "cookies", "cups", "curtains", "drums", "envelopes", "forks", "gloves"],
    *["hammers", "jackets", "kettles", "ladders", "lamps", "lemons", "magazines", "mirrors"],
    *["onions", "peaches", "pencils", "pillows", "plates", "ropes", "shirts", "shovels"],
    *["spoons", "tables", "tents", "tomatoes", "towels", "trumpets", "umbrellas", "violins"],
    *["wallets"],
]
# Each template has the lemma of the predicate that governs the list, and the list's role.
LIST_TEMPLATES = [
    ("We bought {}.", "buy", "ARG2"),
    ("The shop sells {} every day.", "sell", "ARG2"),
    ("{} arrived yesterday.", "arrive", "ARG1"),
    ("She wrote a book about {}.", "about", "ARG2"),
]
LIST_LENGTHS = range(2, 13)


class LemmaCase(NamedTuple):
    """A template sentence, in which `span` is an inflected form of `lemma`."""

    lemma: str
    part_of_speech: str
    text: str
    span: Anchor


class ListCase(NamedTuple):
    """A template sentence with a noun list, which is the `role` argument of the predicate with the lemma `governor`."""

    text: str
    item_spans: list[Anchor]
    conjunction: str
    governor: str
    role: str


def build_lemma_cases(semi_path: Path, word_count: int) -> Iterator[LemmaCase]:
    """Yield a sentence for each inflected form of `word_count` lemmas, half of them nouns and half verbs."""
    with warnings.catch_warnings(action="ignore", category=semi.SemIWarning):
        predicates = semi.load(semi_path, encoding="utf-8").predicates
    templates: dict[str, dict[str, dict[str, str]]] = {"NOUN": {}, "VERB": {}}
    for label in sorted(filter(is_lexicon_predicate, predicates)):
        lemma, frame = split_label(label)
        if frame in ("_n_1", "_n_of"):
            templates["NOUN"][lemma] = NOUN_TEMPLATES
        elif frame in ("_v_1", "_v_cause"):
            value_types = {"".join(role.value for role in synopsis) for synopsis in predicates[label]}
            if any(len(types) <= 3 and "h" not in types for types in value_types):
                ending = " it." if any(len(types) == 3 and types[2] != "h" for types in value_types) else "."
                templates["VERB"][lemma] = {tag: template + ending for tag, template in VERB_TEMPLATES.items()}
    rng = random.Random(1)
    for part_of_speech, by_lemma in templates.items():
        forms = {lemma: getAllInflections(lemma, part_of_speech) for lemma in by_lemma if lemma.isalpha()}
        lemmas = [lemma for lemma in forms if forms[lemma]]
        for lemma in rng.sample(lemmas, min(word_count // 2, len(lemmas))):
            for tag, template in by_lemma[lemma].items():
                for form in forms[lemma].get(tag, ())[:1]:
                    start = template.index("{}")
                    yield LemmaCase(lemma, part_of_speech, template.format(form), (start, start + len(form)))


def get_lemmas(graph: Graph, span: Anchor) -> list[str]:
    """Return the lemmas of the surface predicates that start within `span`, excluding unknown words."""
    labels = [node.label or "" for node in graph.nodes if node.span and span[0] <= node.span[0] < span[1]]
    return [split_label(label)[0] for label in labels if is_lexicon_predicate(label)]


def classify_lemmas(expected: str, lemmas: Sequence[str]) -> str:
    """Return the outcome of a word that has the lemma `expected`, and got predicates with `lemmas`."""
    if expected in ("".join(filter(str.isalpha, lemma)) for lemma in lemmas):
        return "expected lemma"
    if any(f"{prefix[:-1]}{stem}" == expected for prefix, stem in permutations(lemmas, 2) if prefix.endswith("-")):
        return "its prefix and stem"
    return "another lemma" if lemmas else "no listed predicate"


def report_lemmas(cases: Sequence[LemmaCase], graphs: Sequence[Graph], verbose: bool) -> None:
    """Print how many of `cases` have the expected lemma in `graphs` and, if `verbose`, each error."""
    outcomes = Counter[str]()
    for case, graph in zip(cases, graphs, strict=True):
        lemmas = get_lemmas(graph, case.span)
        outcome = classify_lemmas(case.lemma, lemmas)
        outcomes[outcome] += 1
        if verbose and outcome == "another lemma":
            print(f"  {case.text} expected {case.lemma}, got {' '.join(lemmas)}")
    print(f"{len(cases):,} sentences, {len({(case.lemma, case.part_of_speech) for case in cases}):,} nouns and verbs")
    rows = [
        [outcome, f"{outcomes[outcome]:,}", outcomes[outcome] / len(cases)]
        for outcome in ("expected lemma", "its prefix and stem", "another lemma", "no listed predicate")
    ]
    print_table(["outcome", "sentences", "%"], rows)


def build_list_cases(length: int, case_count: int) -> Iterator[ListCase]:
    """Yield lists of `length` nouns, cycling through the templates and the serial comma. One in five has `or`."""
    rng = random.Random(length)
    for index in range(case_count):
        template, governor, role = LIST_TEMPLATES[index // 2 % len(LIST_TEMPLATES)]
        conjunction = "or" if index % 5 == 4 else "and"
        serial_comma = "," if index % 2 and length > 2 else ""
        separators = ["", *[", "] * (length - 2), f"{serial_comma} {conjunction} "]
        text, _, ending = template.partition("{}")
        spans = []
        for separator, noun in zip(separators, rng.sample(LIST_NOUNS, length), strict=True):
            text += separator + noun
            spans.append((len(text) - len(noun), len(text)))
        yield ListCase(text[0].upper() + text[1:] + ending, spans, conjunction, governor, role)


def is_list_correct(case: ListCase, graph: Graph) -> bool:
    """Compare the list with the ERG's analysis. Nodes are identified by their first character and their label."""
    starts = [start for start, _ in case.item_spans]
    items = [(start, "noun") for start in starts]
    conjunctions = [(start, "implicit_conj") for start in starts[1:-1]]
    conjunctions.append((starts[-1] - len(case.conjunction) - 1, f"_{case.conjunction}_c"))
    expected = Counter([(case.governor, case.role, conjunctions[0])])
    expected.update(((item[0], "udef_q"), "BV", item) for item in items)
    for conjunction, first_argument, second_argument in zip(
        conjunctions, items, [*conjunctions[1:], items[-1]], strict=False
    ):
        quantifier = (first_argument[0], "udef_q")
        expected.update(
            [
                (conjunction, "ARG1", first_argument),
                (conjunction, "ARG2", second_argument),
                (quantifier, "BV", conjunction),
            ]
        )
    list_nodes = {}
    external_nodes = {}
    for node in graph.nodes:
        lemma, frame = split_label(node.label or "")
        if node.span and starts[0] <= node.span[0] < case.item_spans[-1][1]:
            is_noun = node.span in case.item_spans and frame.startswith(("_n_", "/nn"))
            list_nodes[node.id] = (node.span[0], "noun" if is_noun else node.label)
        else:
            external_nodes[node.id] = lemma
    names = list_nodes | external_nodes
    edges = [edge for edge in graph.edges if edge.source in list_nodes or edge.target in list_nodes]
    actual = Counter((names[edge.source], edge.label, names[edge.target]) for edge in edges)
    return actual == expected and len(list_nodes) == 2 * (len(items) + len(conjunctions))


def run_checks(args: argparse.Namespace) -> None:
    """Print the lemma table and the list table."""
    parser = supar_eds.load(args.model)
    lemma_cases = list(build_lemma_cases(args.semi, args.words))
    report_lemmas(lemma_cases, parser.parse([case.text for case in lemma_cases]), args.verbose)
    rows = []
    for length in LIST_LENGTHS:
        cases = list(build_list_cases(length, args.lists))
        graphs = parser.parse([case.text for case in cases])
        failures = [case for case, graph in zip(cases, graphs, strict=True) if not is_list_correct(case, graph)]
        rows.append([length, len(cases), len(cases) - len(failures)])
        for case in failures if args.verbose else ():
            print(f"  {case.text}")
    print()
    print_table(["list length", "lists", "correct"], rows)


if __name__ == "__main__":
    argument_parser = ArgumentParser(description=__doc__)
    argument_parser.add_argument(
        "--model", default="en-fast", help="a model's name or directory (default: %(default)s)"
    )
    argument_parser.add_argument(
        "--semi", type=Path, default="data/redwoods/semi/erg.smi", help="the SEM-I (default: %(default)s)"
    )
    argument_parser.add_argument(
        "--words", type=int, default=3000, help="nouns and verbs to sample (default: %(default)s)"
    )
    argument_parser.add_argument("--lists", type=int, default=40, help="lists of each length (default: %(default)s)")
    argument_parser.add_argument("--verbose", action="store_true", help="print each sentence with an error")
    sys.exit(run_with_error_handling(argument_parser, run_checks, None))
