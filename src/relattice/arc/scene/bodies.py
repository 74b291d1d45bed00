"""Moving segments as rigid bodies."""

import numpy as np

from relattice.arc.scene.kernels import in_place
from relattice.arc.scene.motions import carry
from relattice.arc.scene.scene import NOWHERE, Flags, Index, Numbers, Scene
from relattice.arc.scene.segments import Segments

FREE = -2
"""In a map of obstacles, where other cells hold a body's number or `NOWHERE` for a wall."""


def moved(scene: Scene, found: Segments, offsets: Numbers) -> Index:
    """Each segment goes by its row of `offsets`, over the foreground that stays."""
    down, right = np.append(offsets, [[0, 0]], axis=0).T[:, found.labels]
    index = carry(scene, found.labels >= 0, down, right)
    return np.where((index == NOWHERE) & scene.foreground & (found.labels < 0), scene.index, index)


def towards(boxes: Numbers, goals: Numbers) -> Numbers:
    """A step that takes each box towards its goal, along the axes on which they do not overlap."""
    return (boxes[:, 2:] < goals[:, :2]).astype(np.int64) - (boxes[:, :2] > goals[:, 2:])


def slid(scene: Scene, found: Segments, steps: Numbers) -> Index:
    """Every segment slides by its row of `steps`, and stops at the others and the foreground."""
    labels, bodies = found.labels[None], np.arange(found.count)
    obstacles = np.where(scene.foreground | (labels >= 0), labels, FREE)
    offsets = slide(obstacles, labels, 0 * bodies, bodies, found.boxes, steps, bodies >= 0)
    return moved(scene, found, offsets)


def slide(
    obstacles: Numbers,
    labels: Numbers,
    scenes: Numbers,
    bodies: Numbers,
    boxes: Numbers,
    steps: Numbers,
    solid: Flags,
) -> Numbers:
    """How far each body goes. The `solid` ones step together for as long as any is free to, and
    then the others, which are in nobody's way. The two maps are `[scenes, height, width]`."""
    motions = np.zeros((len(bodies), 4), np.int64)
    motions[:, 2:] = steps
    _slide(obstacles.copy(), labels, scenes, bodies.ravel(), boxes, solid, motions)
    return motions[:, :2]


@in_place
def _slide(
    obstacles: Numbers,
    labels: Numbers,
    scenes: Numbers,
    bodies: Numbers,
    boxes: Numbers,
    solid: Flags,
    motions: Numbers,
) -> None:
    """A row of `motions` is a body's offset so far, and then its step."""
    _, height, width = labels.shape
    together = moving = True
    while together or moving:
        together, moving = together and moving, False
        for i in range(len(bodies)):
            scene, body, down, right = scenes[i], bodies[i], motions[i, 2], motions[i, 3]
            free = solid[i] == together and (down | right) != 0
            for phase in range(free * (1 + 2 * together)):  # look ahead, leave, arrive
                ahead = phase != 1
                for row in range(boxes[i, 0], boxes[i, 2] + 1):
                    for column in range(boxes[i, 1], boxes[i, 3] + 1):
                        if not free or labels[scene, row, column] != body:
                            continue
                        r = row + motions[i, 0] + ahead * down
                        c = column + motions[i, 1] + ahead * right
                        if phase:
                            obstacles[scene, r, c] = body if ahead else FREE
                        elif 0 <= r < height and 0 <= c < width:
                            met = obstacles[scene, r, c]
                            free = (met == FREE) | (met == body)
                        else:
                            free = False
            motions[i, 0] += free * down
            motions[i, 1] += free * right
            moving |= free
