"""Moving segments as rigid bodies."""

import numpy as np

from relattice.arc.scene.kernels import kernel
from relattice.arc.scene.motions import carry
from relattice.arc.scene.scene import NOWHERE, Index, Numbers, Scene
from relattice.arc.scene.segments import Segments


def moved(scene: Scene, found: Segments, offsets: Numbers) -> Index:
    """Each segment goes by its row of `offsets`, over the foreground that stays."""
    down, right = np.append(offsets, [[0, 0]], axis=0).T[:, found.labels]
    index = carry(scene, found.labels >= 0, down, right)
    return np.where((index == NOWHERE) & scene.foreground & (found.labels < 0), scene.index, index)


def towards(boxes: Numbers, goals: Numbers) -> Numbers:
    """A step that takes each box towards its goal, along the axes on which they do not overlap."""
    return (boxes[:, 2:] < goals[:, :2]).astype(np.int64) - (boxes[:, :2] > goals[:, 2:])


def slid(scene: Scene, found: Segments, steps: Numbers) -> Index:
    occupied = np.where(scene.foreground & (found.labels < 0), found.count, found.labels)
    return moved(scene, found, _slide(occupied, found.labels, found.boxes, steps))


@kernel
def _slide(occupied: Numbers, labels: Numbers, boxes: Numbers, steps: Numbers) -> Numbers:
    """Step every segment for as long as any is free to; return how far each has gone."""
    height, width = labels.shape
    offsets = np.full((len(boxes), 2), 0)
    moving = True
    while moving:
        moving = False
        for segment in range(len(boxes)):
            box, step, offset = boxes[segment], steps[segment], offsets[segment]
            free = step[0] != 0 or step[1] != 0
            for phase in range(3):  # look ahead, leave, arrive
                ahead = phase != 1
                for row in range(box[0], box[2] + 1):
                    for column in range(box[1], box[3] + 1):
                        if not free or labels[row, column] != segment:
                            continue
                        r, c = (
                            row + offset[0] + ahead * step[0],
                            column + offset[1] + ahead * step[1],
                        )
                        if phase:
                            occupied[r, c] = segment if ahead else NOWHERE
                        elif not (0 <= r < height and 0 <= c < width):
                            free = False
                        else:
                            free = occupied[r, c] == NOWHERE or occupied[r, c] == segment
            if free:
                offset[0], offset[1], moving = offset[0] + step[0], offset[1] + step[1], True
    return offsets
