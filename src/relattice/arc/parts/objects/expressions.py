"""The kinds of expression over a table of objects, and how they are listed and put in words.

An expression speaks of one object, "it". Its words follow "each piece that" or "by".
"""

from collections.abc import Iterable
from functools import reduce
from operator import and_
from typing import Any, Self, TypeVar

import numpy as np

from relattice.arc.parts.base import FAMILIES, Part
from relattice.arc.scene.objects import Objects
from relattice.arc.scene.scene import Flags, Numbers, memoized

Kind = TypeVar("Kind", bound="Expression")


class Expression(Part, abstract=True):
    @classmethod
    def options(cls, objects: Objects) -> Iterable[Self]:
        """The members that are worth trying on these objects."""
        return ()

    def evaluate(self, objects: Objects) -> Any:
        raise NotImplementedError


class Quantity(Expression, abstract=True):
    """[objects] numbers. In words a noun, such as "size"."""


class Property(Expression, abstract=True):
    """[objects] truth values. In words a predicate, such as "is red"."""


class Relationship(Expression, abstract=True):
    """[objects, objects]: whether the second may be the first one's partner. In words a predicate
    of the partner, such as "has its shape"."""


class Way(Expression, abstract=True):
    """[objects, 2] steps of at most one cell down and right. In words, such as "towards its
    mark". The step is zero for an object that gives no direction."""


@memoized
def value(objects: Objects, expression: Expression) -> Any:
    return expression.evaluate(objects)


@memoized
def _alike(objects: Objects, kind: type[Kind]) -> dict[bytes, list[Kind]]:
    families = [family for _, family in sorted(FAMILIES.items()) if issubclass(family, kind)]
    members = [member for family in families for member in family.options(objects)]
    alike: dict[bytes, list[Kind]] = {}
    for member in sorted(members, key=lambda member: member.bits):
        alike.setdefault(value(objects, member).tobytes(), []).append(member)
    return alike


@memoized
def options(objects: Objects, kind: type[Kind]) -> list[Kind]:
    """The shortest expression of this kind for each value that any has, shortest first."""
    return [members[0] for members in _alike(objects, kind).values()]


def synonyms(objects: Objects, kind: type[Kind], expression: Kind) -> list[Kind]:
    """The others that have its value on these objects, shortest first."""
    members = _alike(objects, kind).get(value(objects, expression).tobytes(), [])
    return [member for member in members if member != expression]


def having(objects: Objects, properties: Iterable[Property]) -> Flags:
    held = (value(objects, each) for each in properties)
    return reduce(and_, held, np.ones(objects.count, bool))


def related(objects: Objects, relationships: Iterable[Relationship]) -> Flags:
    return reduce(and_, (value(objects, each) for each in relationships), objects.others)


def ranks(objects: Objects, values: Numbers, peers: Flags | None = None) -> Numbers:
    """How many of the other objects in its scene, or of its peers, have a lower value."""
    return ((objects.others if peers is None else peers) & (values < values[:, None])).sum(1)


def predicate(words: str, negated: bool) -> str:
    """
    >>> predicate("is red", True), predicate("has its shape", True)
    ('is not red', 'does not have its shape')
    """
    verb, _, rest = words.partition(" ")
    if not negated:
        return words
    return f"is not {rest}" if verb == "is" else f"does not have {rest}"
