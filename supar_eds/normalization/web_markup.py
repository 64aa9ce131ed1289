"""Finds the HTML tags, character references, bullets and citation marks that remain in text from the web."""

import html
import re
from html.entities import html5

from supar_eds.normalization.text_edits import TextEdit

# The tags of these elements can stand inside a word.
_INLINE_ELEMENTS = (
    "a|abbr|b|big|cite|code|del|dfn|em|font|i|ins|kbd|mark|q|s|samp|small|span|strike|strong|sub|sup|tt|u|var|wbr"
)
# The tags of these elements separate words.
_BLOCK_ELEMENTS = (
    "article|blockquote|body|caption|center|dd|div|dl|dt|figcaption|h[1-6]|html|li|ol|p|pre|section|"
    "table|tbody|td|th|thead|title|tr|ul"
)
# Few attributes may lack a value, so that `a<b and c>d` has no tag.
_ATTRIBUTE = r"""\s++(?:[\w:-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s"'<>]++)|download|hidden|noshade|nowrap|reversed)"""
_TAG = re.compile(
    rf"</(?P<closing>{_INLINE_ELEMENTS}|{_BLOCK_ELEMENTS})>"
    rf"|<(?P<opening>{_INLINE_ELEMENTS}|{_BLOCK_ELEMENTS})(?:{_ATTRIBUTE})*+\s*+>"
    rf"|<(?P<empty>(?:br|hr|wbr)(?:{_ATTRIBUTE})*+|img(?:{_ATTRIBUTE})++)\s*+/?>",
    re.IGNORECASE | re.ASCII,
)
_INLINE_NAME = re.compile(_INLINE_ELEMENTS, re.IGNORECASE)
# A bullet, or the `>` of a quoted email. An asterisk that a sentence defines is its subject, and `> 5` is a comparison.
_BULLET = re.compile(
    r"\s*+(?:[*•◦‣▪●]\s++|(?:>\s*+)++(?=[^\W\d]))(?!\*|$|(?:is|denotes|indicates|marks|matches|means)\b)"
)
# `<div>s` and `<p>'s` are inflected words.
_CONTENT_START = re.compile(r"[<&]|(?!'?s\b)[\"'“‘(\[$]?\w")
_SUPERSCRIPT_NUMBER = re.compile(r"(?<=\d)<sup>[-−]?\d", re.IGNORECASE)
# HTML also decodes some references without the semicolon, such as `&copy` in the query string `?a=1&copy=2`.
_REFERENCE = r"&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|(?P<name>[a-zA-Z][a-zA-Z0-9]{1,31}));"
BRACKETED_CITATION = r"\[(?:\d[\d,– -]{0,20}|[a-z]|note \d+|citation needed)\]"
# Directly after a word, brackets may be an index: `rows[4]`. Some keyboard layouts have `´` for an apostrophe.
_INLINE_MARKUP = re.compile(
    rf"""{_REFERENCE}|(?P<citation>(?<=\S[.,;?!"”])(?:{BRACKETED_CITATION})++(?![^\s<]))"""
    r"|(?<=\w)´(?=(?:[stdm]|re|ve|ll)\b)"
)


def find_markup_edits(text: str) -> list[TextEdit]:
    """Return the edits that decode the references of `text`, and remove its bullet, citations and tags.

    The tags are kept if the sentence only mentions them.

    Example:
        >>> [tuple(edit) for edit in find_markup_edits("<b>Q&amp;A</b>")]
        [(0, 3, ''), (4, 9, '&'), (10, 14, '')]
        >>> find_markup_edits("The <b> tag is old.")
        []
    """
    edits = [TextEdit(*bullet.span())] if (bullet := _BULLET.match(text)) else []
    if not any(character in text for character in "<&[´"):
        return edits
    tags = list(_TAG.finditer(text))
    offset = 0
    for tag in tags if any(map(_is_markup, tags)) else ():
        edits += _find_inline_edits(text, offset, tag.start())
        edits.append(TextEdit(*tag.span(), _get_replacement(tag)))
        offset = tag.end()
    return edits + _find_inline_edits(text, offset, len(text))


def is_superscript_number(text: str, offset: int) -> bool:
    """Return whether a `<sup>` tag at `offset` separates two numbers, as in `10<sup>6</sup>`."""
    return bool(_SUPERSCRIPT_NUMBER.match(text, offset))


def _is_markup(tag: re.Match[str]) -> bool:
    """Return whether `tag` touches its content or is outside the sentence, unlike a tag that the sentence mentions."""
    text = tag.string
    start, end = tag.span()
    previous = text[start - 1] if start else " "
    is_attached_left = not previous.isspace() and previous not in "\"'`“‘(["
    if tag["closing"]:
        return is_attached_left or end == len(text)
    if is_attached_left and tag["empty"]:
        return True
    if _CONTENT_START.match(text, end):
        return not previous.isalnum()
    return not start and not text[end:].lstrip()[:1].islower()


def _get_replacement(tag: re.Match[str]) -> str:
    """Return `^` before an exponent, a space if a block's tag separates two words, or else the empty string."""
    if is_superscript_number(tag.string, tag.start()):
        return "^"
    is_inline = _INLINE_NAME.fullmatch(tag["opening"] or tag["closing"] or tag["empty"])
    return " " if not is_inline and tag.start() and tag.string[tag.end() : tag.end() + 1].strip() else ""


def _find_inline_edits(text: str, start: int, end: int) -> list[TextEdit]:
    return [
        TextEdit(*match.span(), "" if match["citation"] else html.unescape(match[0].replace("´", "'")))
        for match in _INLINE_MARKUP.finditer(text, start, end)
        if not match["name"] or f"{match['name']};" in html5
    ]
