"""Replaces URLs, email addresses and file paths with a name, because the training graphs have few of them."""

import re

from supar_eds.graph import CARG, Node
from supar_eds.normalization.text_edits import TextEdit

# A word that the ERG's lexicon lacks, and that the bundled models tag as `named` in most contexts.
_PLACEHOLDER = "Zentrix"
_REQUIRED_PART = re.compile(r"[/@\\]|www\.", re.IGNORECASE)
# Final punctuation, a dash and a clitic belong to the sentence. Brackets belong to an address only in pairs.
_REST = r"""(?: (?!--|'s\b|\.\.\.) [^\s<>"“”‘’()\[\]{}|⌊⌋—…] | \([\w,.-]*+\) | \{\w++\} )+ (?<![.,;:!?'`*])"""
_ADDRESS = re.compile(
    rf"""
        (?<![\w@/+-]) (?<!\w\.) (?: [a-z][a-z0-9+]++:// | www\. ) (?=[\w/]) {_REST}
      | (?<![\w+-]) (?<!\w\.) (?:mailto:)? [\w+-]++ (?:\.[\w+-]++)*+ @ (?:[\w-]++\.)+ [a-z]{{2,}}+ \b
        (?: :(?=[\w~-]*+/) {_REST} )?
      | (?<![^\s"'`“‘(\[]) (?: (?:~|\.\.?)/ | /[a-z][\w.-]*+/ | [a-z]:[/\\] ) (?=[\w.]) {_REST}
    """,
    re.VERBOSE | re.IGNORECASE,
)


def find_address_edits(text: str) -> list[TextEdit]:
    """Return the edits that replace each address in `text` with the placeholder name."""
    if not _REQUIRED_PART.search(text):
        return []
    return [TextEdit(*match.span(), _PLACEHOLDER) for match in _ADDRESS.finditer(text)]


def restore_address(node: Node, text: str) -> Node:
    """Return `node` with its addresses instead of the placeholder, in its carg or its unknown-word predicate.

    Args:
        node: A predicted node.
        text: The text before `find_address_edits`, in which `node` is anchored.
    """
    if not (span := node.span):
        return node
    carg = node.carg or ""
    label = node.label or ""
    if _PLACEHOLDER not in carg and _PLACEHOLDER.lower() not in label:
        return node
    addresses = _ADDRESS.finditer(text, *span)

    def get_address(placeholder: re.Match[str]) -> str:
        return next(addresses, placeholder)[0]

    if carg:
        return node._replace(properties=((CARG, re.sub(_PLACEHOLDER, get_address, carg)), *node.morphosemantics))
    return node._replace(label=re.sub(_PLACEHOLDER.lower(), get_address, label).lower())
