"""Rules as JSON. Loading builds only registered parts, and checks each field by its annotation.

msgspec checks every plain value. It cannot choose among an open set of classes, as the families
are, so the walk from part to part is ours.
"""

import json
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec

from relattice.arc.grids import MAX_SIDE
from relattice.arc.parts import drawings, frames, heads, layouts, measures, objects, retired  # noqa: F401
from relattice.arc.parts.base import ABSTRACT, FAMILIES, Part, field_types
from relattice.arc.rule.migrations import FORMAT, from_format_1
from relattice.arc.rule.program import Program
from relattice.arc.scene.steps import Choice, Step
from relattice.files import read_json
from relattice.lattice import Dihedral

Number = Annotated[int, msgspec.Meta(ge=-(MAX_SIDE**2), le=MAX_SIDE**2)]
"""What a plain `int` may hold: nothing that is counted on a grid is larger."""
Chance = Annotated[float, msgspec.Meta(ge=0, le=1)]


def dumps(program: Program, confidence: float) -> bytes:
    document = {"format": FORMAT, "confidence": confidence, "rule": encode(program)}
    return json.dumps(document, indent=1).encode()


def loads(path: Path) -> tuple[Program, float]:
    match read_json(path):
        case {"format": version, "confidence": confidence, "rule": rule} if version in (1, FORMAT):
            try:
                program = decode(from_format_1(rule) if version == 1 else rule, Program)
                return program, _field("confidence", confidence, Chance)
            except (TypeError, ValueError, RecursionError) as error:
                raise ValueError(f"{path}: damaged rule: {error}") from error
        case {"format": version, "rule": _} if version not in (1, FORMAT):
            raise ValueError(
                f"{path}: expected rule format 1 or {FORMAT}, received {version!r:.20}; "
                "a newer relattice may read it"
            )
    raise ValueError(f"{path}: not a saved rule")


def encode(value: Any) -> Any:
    if isinstance(value, Part | Dihedral):
        return {"type": type(value).__name__} | {k: encode(v) for k, v in vars(value).items()}
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    return value.name if isinstance(value, Choice) else msgspec.to_builtins(value)


def decode(data: Any, expected: Any) -> Any:
    """The value of type `expected` that `encode` made into `data`, or a ValueError."""
    faults = []
    for kind in get_args(expected) if get_origin(expected) in (Union, UnionType) else [expected]:
        bare, *limits = get_args(kind) if get_origin(kind) is Annotated else [kind]
        if get_origin(bare) is tuple and isinstance(data, list):
            return tuple(decode(item, get_args(bare)[0]) for item in data)
        if isinstance(bare, type) and issubclass(bare, Part | Dihedral):
            name = str(data.get("type")) if isinstance(data, dict) else ""
            family = Dihedral if name == "Dihedral" else FAMILIES.get(name)
            if family and issubclass(family, bare) and family not in ABSTRACT:
                return _build(family, data)
            faults.append(bare.__name__)
        elif isinstance(bare, type) and issubclass(bare, Choice):
            if isinstance(data, str) and data in bare.__members__:
                return bare[data]
            faults.append(f"one of {', '.join(bare.__members__)}")
        else:
            try:
                return _step(data, *limits) if bare is Step else _plain(data, kind)
            except msgspec.ValidationError as error:
                faults.append(str(error).removeprefix("Expected ").partition(", got")[0])
    raise ValueError(f"expected {' or '.join(faults)}, received {data!r:.60}")


def _plain(data: Any, kind: Any) -> Any:
    return msgspec.convert(data, Number if kind is int else kind)


def _step(data: Any, allowed: tuple[Step, ...] = ()) -> Step:
    step = Step(*msgspec.convert(data, tuple[Number, Number]))
    if allowed and step not in allowed:
        raise msgspec.ValidationError(f"one of {list(map(list, allowed))}")
    return step


def _build(family: Any, data: dict[str, Any]) -> Any:
    if family is Program and data.get("learned"):
        import_module("relattice.arc.gradient.rule")  # registers its parts
    name, kinds = family.__name__, field_types(family)
    values = {key: value for key, value in data.items() if key != "type"}
    if unknown := values.keys() - {field.name for field in fields(family)}:
        raise ValueError(f"{name} has no field {min(unknown)!r:.40}")
    part = family(**{k: _field(f"{name}.{k}", v, kinds[k]) for k, v in values.items()})
    if isinstance(part, Part):
        part.validate()
    return part


def _field(name: str, data: Any, expected: Any) -> Any:
    """An error gains the path of fields that leads to it."""
    try:
        return decode(data, expected)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
