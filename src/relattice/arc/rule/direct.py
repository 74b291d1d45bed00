"""A program's output by indexing alone. It equals the module's, and the search, which tries
hundreds of programs on small grids, is spared building a module for each. In the search, only
a layer without a frame repeats."""

from dataclasses import replace

import numpy as np

from relattice.arc.grids import NO_COLOUR, Grid
from relattice.arc.parts.base import Head, Measure, framed, measure, see
from relattice.arc.parts.frames.crop import Same
from relattice.arc.rule.program import Condition, Plan, Program, Relation
from relattice.arc.scene.motions import turned
from relattice.arc.scene.scene import (
    NOWHERE,
    Flags,
    Numbers,
    Scene,
    background_of,
    memoized,
    scene_of,
)


def predict(program: Program, grid: Grid) -> Grid | None:
    """None where the program does not apply."""
    background = background_of(grid, program.background)
    if program.pose:
        action = program.action(grid, background)
        output = predict(replace(program, pose=None), turned(action, grid))
        return None if output is None else turned(action.inverse(), output)
    for plan in program.plans:
        if (output := _apply(scene_of(grid, background), plan)) is None:
            return None
        grid = output
    return grid.copy()


@memoized
def _apply(scene: Scene, plan: Plan) -> Grid | None:
    canvas = scene if plan.frame == Same() else framed(scene, plan.frame)
    return None if canvas is None else read_out(canvas, plan)


def read_out(canvas: Scene, plan: Plan) -> Grid:
    """A layer's output, given the canvas that its frame draws."""
    output, states = _once(canvas, plan), set()
    for _ in range(canvas.grid.size if plan.repeats else 0):
        states.add(canvas.grid.tobytes())
        if output.tobytes() in states:
            break
        canvas = Scene(output, canvas.background)
        output = _once(canvas, plan)
    return output


def _once(canvas: Scene, plan: Plan) -> Grid:
    scene = canvas.source
    default = _read(canvas, plan.default)
    output = np.where(default == NO_COLOUR, canvas.everywhere(scene.background), default)
    for clause in reversed([tied for each in plan.clauses for tied in each.orbit()]):
        paint = _read(canvas, clause.paint)
        fires = paint != NO_COLOUR
        for condition in clause.conditions:
            fires = fires & _holds(canvas, condition)
        np.copyto(output, paint, where=fires)
    back = plan.frame.back(scene)
    return output if back is None else np.where(back == NOWHERE, scene.grid, output.ravel()[back])


def _holds(canvas: Scene, condition: Condition) -> Flags:
    left, right = _read(canvas, condition.subject), _read(canvas, condition.value)
    if condition.relation is Relation.FOREGROUND:
        met = (left != canvas.background) & (left != NO_COLOUR)
    else:
        met = left == right if condition.relation is Relation.IS else left >= right
    return np.not_equal(met, condition.negated)


def _read(canvas: Scene, operand: Head | Measure | int) -> Numbers | int:
    if isinstance(operand, Head):
        return see(canvas, operand)
    return measure(canvas, operand) if isinstance(operand, Measure) else operand
