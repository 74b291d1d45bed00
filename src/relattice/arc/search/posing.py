"""The poses under which a task's examples change their grids in the same direction."""

import numpy as np

from relattice.arc.grids import Grid, Pair
from relattice.arc.parts.poses import Pose, lead, level
from relattice.arc.scene.motions import turned
from relattice.arc.search.backgrounds import likely_backgrounds
from relattice.arc.search.nodes import root
from relattice.lattice import IDENTITY, Dihedral

LEAST_GAIN = 0.5
"""In agreement, to which each direction that all the examples share adds 1."""


def telling_poses(pairs: list[Pair]) -> list[Pose]:
    """Those that raise the agreement, the best first, and of like ones the shortest."""
    demos = root(pairs, likely_backgrounds(pairs)[0]).demos

    def agreement(actions: tuple[Dihedral, ...]) -> float:
        directions = [
            _directions(turned(action, scene.grid), turned(action, target), scene.background)
            for action, (scene, target) in zip(actions, demos, strict=True)
        ]
        return round(float(np.square(np.mean(directions, 0)).sum()), 1)

    poses: dict[tuple[Dihedral, ...], Pose] = {}
    for pose in sorted(Pose.propose(demos), key=lambda pose: pose.bits):
        poses.setdefault(tuple(map(pose.action, demos.scenes)), pose)
    least = agreement((IDENTITY,) * len(pairs)) + LEAST_GAIN
    scores = {pose: agreement(actions) for actions, pose in poses.items()}
    return sorted((pose for pose in scores if scores[pose] > least), key=lambda p: -scores[p])


def _directions(before: Grid, after: Grid, background: int) -> list[float]:
    """Which way the change points and runs. Each of these is at most 1 in length."""
    if before.shape != after.shape:
        (height, width), (old_height, old_width) = after.shape, before.shape
        runs = [level(after), width - height, width * old_height - height * old_width]
        return [0, 0, 0, 0, *np.sign(runs)]
    changed = before != after
    erased, drawn = changed & (after == background), changed & (after != background)
    drawn = drawn if drawn.any() else erased
    origins = erased if erased.any() else before != background, np.ones_like(changed)
    offsets = [lead(drawn, origin) for origin in origins]
    pointing = [part / max(np.hypot(*offset), 1) for offset in offsets for part in offset]
    return [*pointing, np.sign(level(drawn)), np.sign(level(after) - level(before)), 0]
