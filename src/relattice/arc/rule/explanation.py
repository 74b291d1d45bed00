"""A rule in words."""

from operator import eq, ge

from relattice.arc.grids import COLOURS
from relattice.arc.parts.base import Head, Measure, Painter
from relattice.arc.parts.frames.crop import Same
from relattice.arc.parts.heads.actions import Here
from relattice.arc.parts.objects.arrangement import Arrangement
from relattice.arc.parts.poses import Pose
from relattice.arc.rule.program import Clause, Condition, Paint, Plan, Program, Relation
from relattice.arc.rule.sentences import sentences

SEEN = (*COLOURS, "missing")
AS_IT_IS = "Leave the grid as it is."


CONTRIVED_CHOICES, CONTRIVED_CONFIDENCE = 5, 0.25
"""A rule is called contrived if it makes this many choices, and is less likely than this."""


def explain(program: Program, confidence: float = 0.0) -> str:
    """A confidence of 0 is one that is not known."""
    fixed = program.background
    lines = [f"Background: {'the commonest colour' if fixed is None else COLOURS[fixed]}."]
    if (
        0 < confidence < CONTRIVED_CONFIDENCE
        and sum(map(_choices, program.plans)) >= CONTRIVED_CHOICES
    ):
        lines.insert(0, "Only a contrived rule fits the examples, so it is probably wrong.")
    if pose := program.pose:
        turn = f"turn or mirror the grid {pose}" if isinstance(pose, Pose) else f"apply '{pose}'"
        lines.append(f"First {turn}, and undo that at the end.")
    for number, plan in enumerate(program.plans, 1):
        first, *rest = _plan(plan)
        lead = f"{number}. " if len(program.plans) > 1 else ""
        lines += [lead + first, *(" " * len(lead) + line for line in rest)]
    lines += [str(program.learned)] if program.learned else []
    lines += [
        f"Example {flaw.example + 1} seems to have a wrong cell at row {flaw.row + 1}, "
        f"column {flaw.column + 1}: it is {COLOURS[flaw.shown]}, "
        f"and the rule gives {COLOURS[flaw.predicted]}."
        for flaw in program.flaws
    ]
    return "\n".join(lines)


def _choices(plan: Plan) -> int:
    """Its frame, its clauses or acts, and their conditions."""
    acts = plan.default.acts if isinstance(plan.default, Arrangement) else ()
    counts = [len(clause.conditions) for clause in plan.clauses]
    counts += [act.choosing.conditions for act in acts]
    return (plan.frame != Same()) + max(1, len(counts) + sum(counts))


def _plan(plan: Plan) -> list[str]:
    lines = [] if plan.frame == Same() else [f"{plan.frame}."]
    if isinstance(plan.default, Arrangement) and plan == Plan(plan.frame, (), plan.default):
        return lines + [line for act in plan.default.acts for line in sentences(act)] or [AS_IT_IS]
    lines += [_clause(clause, later=bool(n)) for n, clause in enumerate(plan.clauses)]
    if plan.default != Here():
        lines.append(f"{'Elsewhere' if plan.clauses else 'Everywhere'}, {_paint(plan.default)}.")
    if plan.repeats:
        lines.append("Repeat until nothing changes.")
    return lines or [AS_IT_IS]


def _clause(clause: Clause, later: bool) -> str:
    where = " and ".join(map(_condition, clause.conditions))
    opening = f"where {where}:" if where else "wherever there is one,"
    turns = ", and likewise after each quarter turn" if clause.turns else ""
    words = f"{'else ' * later}{opening} {_paint(clause.paint)}{turns}."
    return words[0].upper() + words[1:]


def _condition(test: Condition) -> str:
    if isinstance(test.subject, Measure) and isinstance(test.value, int) and test.subject.cases():
        meets = eq if test.relation is Relation.IS else ge
        cases = [w for n, w in test.subject.cases().items() if meets(n, test.value) != test.negated]
        return "either " * (len(cases) > 1) + " or ".join(cases)
    verb = "is not" if test.negated else "is"
    if test.relation is Relation.FOREGROUND:
        if test.negated and test.subject == Here():
            return "the cell is background"
        return f"{test.subject} {verb} foreground"
    if test.relation is Relation.AT_LEAST:
        return f"{test.subject} is {'under' if test.negated else 'at least'} {test.value}"
    if isinstance(test.value, Head):
        return f"{test.subject} {'differs from' if test.negated else 'matches'} {test.value}"
    value = SEEN[test.value] if isinstance(test.subject, Head | Painter) else test.value
    return f"{test.subject} {verb} {value}"


def _paint(paint: Paint) -> str:
    if isinstance(paint, int):
        return f"write {COLOURS[paint]}"
    if isinstance(paint, Painter):
        return f"write {paint}"
    return "keep the cell" if paint == Here() else f"copy {paint}"
