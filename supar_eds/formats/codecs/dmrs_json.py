"""DMRS JSON as PyDelphin has it: an array of structures, written one to a line."""

from collections.abc import Iterable, Iterator
from functools import partial

from delphin.codecs import dmrsjson
from delphin.dmrs import DMRS

from supar_eds.errors import InputError
from supar_eds.formats.common.brackets import JSON_ARRAY_FRAME, split_json_objects
from supar_eds.formats.common.escaping import dump_json, parse_json
from supar_eds.formats.scoped_structures import decode_structure, list_dropped_parts
from supar_eds.graph import Graph, Location
from supar_eds.semantics.dmrs import to_dmrs

DELIMITERS = JSON_ARRAY_FRAME


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the EDS of each DMRS, with the DMRS as its `origin`."""
    for line, source in split_json_objects(lines):
        yield decode_structure("DMRS", partial(_parse_dmrs, source), location=Location(path, line))


def _parse_dmrs(source: str) -> DMRS:
    fields = parse_json(source)
    if not fields.keys() >= {"nodes", "links"}:
        raise InputError("not a DMRS: it lacks `nodes` or `links`")
    return dmrsjson.from_dict(fields)


def encode_graph(graph: Graph) -> str:
    """Return the DMRS of an EDS."""
    return dump_json(dmrsjson.to_dict(to_dmrs(graph))) + "\n"


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Name the fields of `graph` that the format cannot store."""
    return list_dropped_parts(graph)
