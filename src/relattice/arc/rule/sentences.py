"""An act on objects in words."""

import re
from collections.abc import Iterator, Sequence

from relattice.arc.grids import COLOURS
from relattice.arc.parts.objects.arrangement import Act, Fate, Ink
from relattice.arc.parts.objects.expressions import Property, Relationship
from relattice.arc.parts.objects.placements import Stay
from relattice.arc.parts.objects.properties import Hued
from relattice.arc.parts.objects.relationships import Such
from relattice.arc.scene.grouping import Grouping


def sentences(act: Act) -> Iterator[str]:
    """A partner that takes few words, and is named once, needs no sentence of its own."""
    choosing = act.choosing
    each = _noun(choosing.grouping, choosing.properties)
    each = f"{'the' if choosing.grouping is Grouping.FOREGROUND else 'each'} {each}"
    source, anchor = ("its partner", "it") if act.borrows else ("it", "its partner")
    if choosing.relationships is None:
        yield f"{_action(act, each, source, anchor).capitalize()}."
        return
    partner = _noun(choosing.grouping, choosing.relationships)
    action = _action(act, source, source, anchor)
    if (
        " that " not in partner
        and action.count("its partner") == 1
        and act.anchor is Fate.KEPT
        and not act.borrows
    ):
        partner = f"{'any other' if choosing.every else 'the nearest other'} {partner}"
        yield f"{_action(act, each, source, partner).capitalize()}."
        return
    yield f"Pair {each} with {'every' if choosing.every else 'the nearest'} other {partner}."
    yield f"{action.capitalize()}." + f" Then {anchor} is {act.anchor}." * (
        act.anchor is not Fate.KEPT
    )


def _action(act: Act, subject: str, source: str, anchor: str) -> str:
    if isinstance(act.colour, Ink):
        colour = act.colour.words.format(source=source, anchor=anchor)
        colour = re.sub(r"the ((main )?colour|mark) of it\b", r"its \1", colour)
    else:
        colour = COLOURS[act.colour] if isinstance(act.colour, int) else f"the {act.colour}"
    beneath = ", behind what is there" * act.beneath
    if act.placement == Stay() and colour:
        erases = act.colour is Ink.BACKGROUND
        return f"erase {subject}" if erases else f"recolour {subject} to {colour}{beneath}"
    verb = "copy" if act.source is Fate.KEPT else "move"
    left = ", and fill the gap with the colour around it" * (act.source is Fate.MERGED)
    place = act.placement.words(anchor)
    return f"{verb} {subject} {place}{f', in {colour}' * bool(colour)}{beneath}{left}"


def _noun(grouping: Grouping, conditions: Sequence[Property | Relationship]) -> str:
    """A colour goes before the noun, and the rest in a clause after it."""
    colours, rest = [], []
    for condition in conditions:
        match condition:
            case Hued(int(colour), False) | Such(Hued(int(colour), False)):
                colours.append(COLOURS[colour])
            case _:
                rest.append(str(condition))
    return " ".join([*colours, str(grouping), *[f"that {' and '.join(rest)}"] * bool(rest)])
