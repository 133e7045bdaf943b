"""The record's JSON Schema, made from the types that the record is built from."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from auditlang.results.figures import Figure
from auditlang.results.keys import Key, StoredKey
from auditlang.results.layout import PublicMarks, Record, Stored
from auditlang.results.stored import FORMAT_VERSION

# Any float may be undefined or infinite, and is then stored as null.
_PLAIN: dict[Any, Any] = {str: "string", int: "integer", bool: "boolean", float: ["number", "null"], NoneType: "null"}


def record_schema() -> Stored:
    """Keys that it does not name are allowed, since a later release may add some within one format version."""
    definitions: Stored = {}
    record = _object(Record, definitions)
    record["properties"]["format_version"] = {"const": FORMAT_VERSION}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"auditlang results.json, format {FORMAT_VERSION}",
        **record,
        "$defs": dict(sorted(definitions.items())),
    }


def _schema(kind: Any, definitions: Stored) -> Stored:
    kind = StoredKey if kind is Key else kind
    origin, parts = get_origin(kind), get_args(kind)
    if kind in (Any, object):
        return {}
    if kind in _PLAIN:
        return {"type": _PLAIN[kind]}
    if origin is Literal:
        return {"enum": list(parts)}
    if origin in (Union, UnionType):
        return _union(parts, definitions)
    if origin is tuple and Ellipsis not in parts:
        items = [_schema(part, definitions) for part in parts]
        return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}
    if origin in (Sequence, list, tuple):
        return {"type": "array", "items": _schema(parts[0], definitions)}
    if origin in (Mapping, dict):
        return {"type": "object", "additionalProperties": _schema(parts[1], definitions)}
    if issubclass(kind, Enum):
        return {"enum": [member.value for member in kind]}
    if kind.__name__ not in definitions:
        definitions[kind.__name__] = _object(kind, definitions)
    return {"$ref": f"#/$defs/{kind.__name__}"}


def _object(kind: Any, definitions: Stored) -> Stored:
    hints = get_type_hints(kind) | (get_type_hints(PublicMarks) if issubclass(kind, Figure) else {})
    properties = {name: _schema(held, definitions) for name, held in hints.items()}
    if shape := getattr(kind, "shape", None):
        properties["shape"] = {"const": shape}
    written = kind.__doc__ and not kind.__doc__.startswith(f"{kind.__name__}(")  # a dataclass makes one up
    return {
        **({"description": " ".join(kind.__doc__.split())} if written else {}),
        "type": "object",
        "properties": properties,
        "required": sorted(_required(kind)),
    }


def _required(kind: Any) -> set[str]:
    """A field with a default may be absent, for it may have been added since a record was written."""
    if is_typeddict(kind):
        return set(kind.__required_keys__)
    return {
        held.name
        for held in fields(kind)
        if held.name == "shape" or (held.default is held.default_factory is MISSING and not held.metadata)
    }


def _union(kinds: Sequence[Any], definitions: Stored) -> Stored:
    """Objects are told apart by their keys, so that a damaged finding cannot pass for a plainer kind of figure."""
    objects = [member for kind in kinds if is_dataclass(kind) for member in _family(kind)]
    others = [_schema(kind, definitions) for kind in kinds if not is_dataclass(kind)]
    if float in kinds and NoneType in kinds:
        others.remove({"type": "null"})
    if objects:
        others.append(_one_of(objects, definitions))
    return others[0] if len(others) == 1 else {"anyOf": others}


def _one_of(kinds: list[Any], definitions: Stored) -> Stored:
    first, *rest = kinds
    if not rest:
        return _schema(first, definitions)
    if shape := getattr(first, "shape", None):
        sign: Stored = {"properties": {"shape": {"const": shape}}}
    else:
        telling = _required(first).difference(*(get_type_hints(kind) for kind in rest))
        sign = {"anyOf": [{"required": [name]} for name in sorted(telling or _required(first))]}
    return {"if": sign, "then": _schema(first, definitions), "else": _one_of(rest, definitions)}


def _family(kind: Any) -> list[Any]:
    """A class and those derived from it, the most particular first."""
    return [*(member for child in kind.__subclasses__() for member in _family(child)), kind]
