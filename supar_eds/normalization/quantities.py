"""Rewrite the units, amounts and dates that the ERG's treebanks lack into forms that they have."""

import re

from supar_eds.graph import CARG, Node
from supar_eds.normalization.text_edits import TextEdit

# The symbols that are units wherever they follow a number. Each name has a noun in the ERG's SEM-I.
_UNITS = {
    "kg": "kilogram",
    "mg": "milligram",
    "mcg": "microgram",
    "µg": "microgram",
    "μg": "microgram",
    "ml": "milliliter",
    "mL": "milliliter",
    "dl": "deciliter",
    "dL": "deciliter",
    "cm": "centimeter",
    "nm": "nanometer",
    "ms": "millisecond",
    "kcal": "kilocalorie",
    "kW": "kilowatt",
    "MW": "megawatt",
    "KB": "kilobyte",
    "kB": "kilobyte",
    "MB": "megabyte",
    "GB": "gigabyte",
    "Mbit": "megabit",
    "€": "euro",
}
# The symbols and words that are units on either side of a slash that follows a number.
_RATIO_UNITS = _UNITS | {
    "g": "gram",
    "l": "liter",
    "L": "liter",
    "km": "kilometer",
    "m": "meter",
    "mm": "millimeter",
    "mi": "mile",
    "lb": "pound",
    "s": "second",
    "sec": "second",
    "min": "minute",
    "h": "hour",
    "hr": "hour",
    "d": "day",
    "wk": "week",
    "mo": "month",
    "yr": "year",
    **{name: name for name in ("second", "minute", "hour", "day", "week", "month", "year")},
}
_MULTIPLIERS = {"k": "thousand", "K": "thousand", "m": "million", "M": "million", "bn": "billion", "B": "billion"}
# The treebanks have no currency sign but `$`, so each of these is parsed as `$` and its node is then relabeled.
_CURRENCY_PREDICATES = {"£": "_pound_n_cur", "€": "_euro_n_1", "¥": "_yen_n_2"}
_DOLLAR_PREDICATE = "_dollar_n_1"
# The treebanks have numeric dates in this form. Each is one `dofm` node with the date as its carg.
_KNOWN_DATE = "10/05/01"

_NUMBER = r"\d++(?:[.,]\d++)*+"
_CURRENCY_SIGN = re.compile(rf"[{''.join(_CURRENCY_PREDICATES)}](?=\d)")
_DENOMINATORS = rf"(?:/(?:{'|'.join(_RATIO_UNITS)})\b)"
_QUANTITY = re.compile(
    rf"""(?<![\w/.,:=])(?:
        (?<!-)(?P<date>[12]\d{{3}}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))
      | (?:[A-Z]{{0,2}}\$|{_CURRENCY_SIGN.pattern}){_NUMBER}
        (?P<multiplier>{"|".join(_MULTIPLIERS)})?(?P<price_per>{_DENOMINATORS})?
      | (?P<number>{_NUMBER})(?:
            (?P<numerator>[ \xa0\u202f]?(?:{"|".join(_RATIO_UNITS)}))(?P<per>{_DENOMINATORS}+)
          | (?P<unit>[ \xa0\u202f](?:{"|".join(_UNITS)}))
        )
    )(?![\w/²³^]|[-.]\w)""",
    re.VERBOSE,
)
_DENOMINATOR = re.compile(r"/(\w+)")
_DIGIT = re.compile(r"\d")
_CODE_HYPHEN = re.compile(r"[-‐‑](?<=[A-Z]{2}.)\d")
_CODE_PREFIX = re.compile(r"[A-Z]{2,}(?=[-‐‑]\d)")


def find_quantity_edits(text: str) -> list[TextEdit]:
    """Return the edits that spell out units ("5 mg/kg") and multipliers ("$40k"), and replace dates and `£`."""
    if not _DIGIT.search(text):
        return []
    edits = [TextEdit(*sign.span(), "$") for sign in _CURRENCY_SIGN.finditer(text)]
    for match in _QUANTITY.finditer(text):
        if match["date"]:
            edits.append(TextEdit(*match.span(), _KNOWN_DATE))
        if match["multiplier"]:
            start, end = match.span("multiplier")
            edits += (TextEdit(start, start, " "), TextEdit(start, end, _MULTIPLIERS[match["multiplier"]]))
        if symbol := (match["numerator"] or match["unit"] or "").strip():
            end = match.end("numerator" if match["numerator"] else "unit")
            start = end - len(symbol)
            name = _RATIO_UNITS[symbol] + ("" if match["number"] == "1" else "s")
            edits += (TextEdit(match.end("number"), start, " "), TextEdit(start, end, name))
        group = "per" if match["per"] else "price_per"
        for denominator in _DENOMINATOR.finditer(text, *match.span(group)) if match[group] else ():
            start, end = denominator.span(1)
            edits += (TextEdit(start - 1, start, " per "), TextEdit(start, end, _RATIO_UNITS[denominator[1]]))
    return sorted(edits)


def restore_quantity(node: Node, text: str) -> Node:
    """Return `node` with its own currency or date, if `find_quantity_edits` replaced that.

    Args:
        node: A predicted node.
        text: The text before the edits, in which `node` is anchored.
    """
    if not (span := node.span):
        return node
    if node.label == _DOLLAR_PREDICATE and (sign := _CURRENCY_SIGN.search(text, span[0], span[1] + 1)):
        return node._replace(label=_CURRENCY_PREDICATES[sign[0]])
    if node.carg == _KNOWN_DATE and (match := _QUANTITY.search(text, *span)) and match["date"]:
        return node._replace(properties=((CARG, match["date"]), *node.morphosemantics))
    return node


def has_code(text: str) -> bool:
    """Return whether `text` has a code such as "IL-6"."""
    return bool(_CODE_HYPHEN.search(text))


def restore_code(node: Node, text: str) -> Node:
    """Return `node` with its text as its carg, if it is the letters of a code: "IL" in "IL-6" is not a state."""
    if node.label != "named" or node.carg is None or not (span := node.span):
        return node
    prefix = _CODE_PREFIX.search(text, span[0], span[1] + 2)
    if prefix and text[span[0] : span[1]].strip("\"'“‘([-‐‑") == prefix[0]:
        return node._replace(properties=((CARG, prefix[0]), *node.morphosemantics))
    return node
