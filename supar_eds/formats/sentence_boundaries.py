"""Sentence boundaries in one paragraph, as character offsets.

sentencex proposes the boundaries. It never splits between two quotes or brackets, even unrelated ones, so it receives
a copy of the text, of the same length, in which those are spaces.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

import sentencex

from supar_eds.graph import Anchor
from supar_eds.normalization.detokenization import find_detokenization_edits, is_tokenized
from supar_eds.normalization.text_edits import EditedText
from supar_eds.normalization.web_markup import BRACKETED_CITATION, find_markup_edits

_CITATION_MARK = rf"{BRACKETED_CITATION}|[⁰¹²³⁴-⁹]"
_CLOSING_MARKS = rf"""(?:["'”’»)\]]|{_CITATION_MARK})*+"""
_TRAILING_MARKS = re.compile(_CLOSING_MARKS)
_MASKED = re.compile(rf"""(?<=[.?!])(?:{_CITATION_MARK})+|[^\S ]|[()\[\]{{}}"“”«»]|(?<!\w)['‘’`]|['‘’`](?!\w)""")
# sentencex 1.0 panics on some multibyte characters, such as a no-break space before a period.
_NON_ASCII = re.compile(r"[^ -~]")
# A bracket pair inside a sentence, such as "(see Vol. II)". Emoticons have a space on the inner side.
_PARENTHETICAL = re.compile(r"\((?=\w)[^()]{0,200}(?<![.?!\s:;-])\)|\[(?=\w)[^\[\]]{0,200}(?<![.?!\s])\]")
_NEXT_WORD = re.compile(r"""\s+(?=(?:["'“‘«(\[]*+)(?P<initial>.?))""", re.DOTALL)
_OPENING_TAG = re.compile(r"<(?!/|br\b)", re.IGNORECASE)
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]+\Z")
_MAX_ABBREVIATION_LENGTH = 12
_LETTER = re.compile(r"[^\W\d_]")
_ALPHANUMERIC = re.compile(r"[^\W_]")

# Abbreviations that do not end a sentence.
_PREFIX_ABBREVIATION = re.compile(
    r"(?:Mr|Mrs|Ms|Mx|Messrs|Dr|Drs|Prof|Rev|Fr|Hon|Sens?|Reps?|Gov|Pres|Gen|Col|Maj|Capt|Lt|Sgt|Cpl|Adm|Mt"
    r"|[Aa]pprox|[Cc]f|[Ee]\.g|[Ii]\.e|esp|incl|excl|viz|vs)\."
)
# Abbreviations that end a sentence only before an uppercase letter.
_ABBREVIATION = re.compile(
    r"(?:[A-Z][a-z]{0,4}|(?:[A-Za-z]{1,2}\.)+[A-Za-z]"
    r"|al|ca|ch|dept|eq|est|etc|figs?|ft|govt|hrs?|lbs?|max|mins?|oz|pp?|sec|sq|tbsp|tsp|vols?|yrs?)\."
)
_FINAL_PUNCTUATION = re.compile(rf"(?P<stop>[.?!…]){_CLOSING_MARKS}\s*\Z")
_MAX_FINAL_PUNCTUATION_LENGTH = 40


def find_sentence_spans(text: str) -> list[Anchor]:
    """Return the start and end offset of each sentence. A line break counts as a space.

    The spans cover all of `text` except the whitespace between two sentences.
    """
    # A treebank's closing quote or bracket follows the final period after a space.
    is_treebank_text = ("''" in text or "RB-" in text) and is_tokenized(text)
    edits = find_detokenization_edits(text) if is_treebank_text else find_markup_edits(text)
    if not edits:
        return _find_untokenized_spans(text)
    edited = EditedText(text, edits)
    starts = [0]
    for (_, previous_end), (start, _) in pairwise(map(edited.get_source_span, _find_untokenized_spans(edited.text))):
        opening_tag = _OPENING_TAG.search(text, previous_end, start)
        starts.append(opening_tag.start() if opening_tag else start)
    return [
        *((start, start + len(text[start:end].rstrip())) for start, end in pairwise(starts)),
        (starts[-1], len(text)),
    ]


def _find_untokenized_spans(text: str) -> list[Anchor]:
    spans: list[Anchor] = []
    start = 0
    has_letter = False
    previous_end = 0
    for end, next_start in _find_boundaries(text):
        has_letter = has_letter or bool(_LETTER.search(text, previous_end, end))
        previous_end = end
        # A period with no letter before it belongs to a list number.
        if has_letter:
            spans.append((start, end))
            start = next_start
            has_letter = False
    if spans and not _ALPHANUMERIC.search(text, start):
        start, _ = spans.pop()
    return [*spans, (start, len(text))]


def has_final_punctuation(text: str) -> bool:
    """Return whether `text` ends in sentence-final punctuation, before any closing quotes, brackets or citations."""
    return bool(_FINAL_PUNCTUATION.search(text.rstrip()[-_MAX_FINAL_PUNCTUATION_LENGTH:]))


def ends_with_abbreviation(text: str) -> bool:
    """Return whether the last word of `text` has the form of an abbreviation, such as "Inc." or "U.S."."""
    last_word = _get_last_word(text, len(text))
    return bool(_ABBREVIATION.fullmatch(last_word) or _PREFIX_ABBREVIATION.fullmatch(last_word))


def ends_with_prefix_abbreviation(text: str) -> bool:
    """Return whether the last word of `text` is an abbreviation that cannot end a sentence, such as "Mr."."""
    return bool(_PREFIX_ABBREVIATION.fullmatch(_get_last_word(text, len(text))))


def _get_last_word(text: str, end: int) -> str:
    match = _LAST_WORD.search(text, max(0, end - _MAX_ABBREVIATION_LENGTH), end)
    return match[0] if match else ""


def _mask_non_ascii(character: re.Match[str]) -> str:
    return "X" if character[0].isupper() else "x" if character[0].isalnum() else "-"


def _find_boundaries(text: str) -> Iterator[tuple[int, int]]:
    """Yield the end offset of each sentence but the last, and the start offset of the next one."""
    masked = _NON_ASCII.sub(_mask_non_ascii, _MASKED.sub(lambda match: " " * len(match[0]), text))
    parentheticals = _PARENTHETICAL.finditer(text)
    parenthetical = next(parentheticals, None)
    for candidate in sentencex.get_sentence_boundaries("en", masked)[:-1]:
        stop_end = candidate["start_index"] + len(candidate["text"].rstrip())
        while parenthetical and parenthetical.end() <= stop_end:
            parenthetical = next(parentheticals, None)
        if parenthetical and parenthetical.start() < stop_end:
            continue
        end = marks.end() if (marks := _TRAILING_MARKS.match(text, stop_end)) else stop_end
        # A period with no space after it is inside a name or an address.
        next_word = _NEXT_WORD.match(text, end)
        if next_word and _is_boundary(_get_last_word(text, stop_end), text[stop_end:end], next_word["initial"]):
            yield end, next_word.end()


def _is_boundary(last_word: str, closing_marks: str, next_initial: str) -> bool:
    if _PREFIX_ABBREVIATION.fullmatch(last_word):
        return False
    if next_initial.islower() and closing_marks:
        return False
    return not (_ABBREVIATION.fullmatch(last_word) and (next_initial.islower() or next_initial.isdigit()))
