"""What the MRS and DMRS codecs share: reading a structure as an EDS that remembers it, and reporting losses."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from delphin.dmrs import DMRS
from delphin.exceptions import PyDelphinException, PyDelphinSyntaxError
from delphin.mrs import MRS

from supar_eds.errors import InputError
from supar_eds.formats.common.dropped_fields import GraphField, iter_dropped_fields
from supar_eds.formats.common.predications import UNSUPPORTED_EDS_FIELDS
from supar_eds.formats.pydelphin import from_mrs
from supar_eds.graph import Graph, Location, Origin
from supar_eds.semantics.dmrs_reading import from_dmrs

# What PyDelphin raises on a structure that has valid syntax, but a missing field or a value of the wrong type.
_CONVERSION_ERRORS = (
    PyDelphinException,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)


def decode_structure(
    name: str, parse: Callable[[], MRS | DMRS], text: str | None = None, location: Location | None = None
) -> Graph:
    """Return the EDS of an MRS or DMRS, with an `origin` from which `to_mrs` and `to_dmrs` restore the structure.

    Args:
        name: `MRS` or `DMRS`, for error messages.
        parse: Returns a new copy of the structure on each call. It is stored, so it must be picklable.
        text: Replaces the structure's `surface`.
        location: Where the structure starts, for error messages.
    """
    line = location.line if location else None
    try:
        structure = parse()
        _check_field_types(structure)
        graph = from_mrs(structure, text) if isinstance(structure, MRS) else from_dmrs(structure)
    except InputError as error:
        raise InputError(error.cause, line=line) from None
    except PyDelphinSyntaxError as error:
        if line is not None and error.lineno:
            line += error.lineno - 1
        raise InputError(f"malformed {name}: {_describe_syntax_error(error)}", line=line) from None
    except StopIteration:
        raise InputError(f"malformed {name}: it ends too soon", line=line) from None
    except _CONVERSION_ERRORS as error:
        raise InputError(f"the {name} has no EDS: {type(error).__name__}: {error}", line=line) from None
    return replace(graph, origin=Origin(parse, graph.nodes, graph.edges, graph.tops), location=location)


def _describe_syntax_error(error: PyDelphinSyntaxError) -> str:
    """Return the message of `error` with the input at its offset: a structure is often one long line."""
    if error.text is None or error.offset is None:
        return error.message
    return f"{error.message} at {error.text[error.offset :][:40]!r}"


def _check_field_types(structure: MRS | DMRS) -> None:
    """PyDelphin's JSON codecs accept a value of any type in any field."""
    values = [structure.surface]
    for predication in structure.predications:
        values += [predication.predicate, predication.carg]
    if isinstance(structure, MRS):
        values += [value for properties in structure.variables.values() for value in properties.values()]
    for value in values:
        if not isinstance(value, str | None):
            raise InputError(f"expected a string, found {repr(value)[:40]}")


def list_dropped_parts(graph: Graph) -> Iterator[str]:
    """Name the parts of `graph` that neither an MRS nor a DMRS can store."""
    return iter_dropped_fields(graph, GraphField.REPEATED_ROLES, *UNSUPPORTED_EDS_FIELDS)
