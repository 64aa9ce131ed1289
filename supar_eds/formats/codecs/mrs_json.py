"""MRS JSON as PyDelphin has it, with `identifier` and `surface`: an array of structures, written one to a line."""

from collections.abc import Iterable, Iterator
from functools import partial

from delphin.codecs import mrsjson
from delphin.mrs import MRS

from supar_eds.formats.common.brackets import JSON_ARRAY_FRAME, split_json_objects
from supar_eds.formats.common.escaping import dump_json, parse_json
from supar_eds.formats.scoped_structures import decode_structure, list_dropped_parts
from supar_eds.graph import Graph, Location
from supar_eds.semantics.mrs import to_mrs

DELIMITERS = JSON_ARRAY_FRAME


def decode_graphs(lines: Iterable[str], path: str) -> Iterator[Graph]:
    """Yield the EDS of each MRS, with the MRS as its `origin`."""
    for line, source in split_json_objects(lines):
        yield decode_structure("MRS", partial(_parse_mrs, source), location=Location(path, line))


def _parse_mrs(source: str) -> MRS:
    """Read roles and the relations of constraints in any letter case, as SimpleMRS does."""
    fields = parse_json(source)
    for predication in fields.get("relations", []):
        predication["arguments"] = {role.upper(): value for role, value in predication.get("arguments", {}).items()}
    for constraint in fields.get("constraints", []):
        constraint["relation"] = constraint["relation"].lower()
    return mrsjson.from_dict(fields)


def encode_graph(graph: Graph) -> str:
    """Return the MRS of an EDS."""
    # PyDelphin reads these two keys, but does not write them.
    metadata = {name: value for name, value in (("identifier", graph.id), ("surface", graph.text)) if value is not None}
    return dump_json(mrsjson.to_dict(to_mrs(graph)) | metadata) + "\n"


def list_dropped_fields(graph: Graph) -> Iterable[str]:
    """Name the fields of `graph` that the format cannot store."""
    return list_dropped_parts(graph)
