"""InLay's recipe with a set of inputs as the objects, and class probabilities as the symbols.

A shift biases a classifier's scores, and context norm removes the bias if the set holds every
class. If one class fills the set, it removes the answer too. So there are two ways to relabel, and
a test that chooses between them. The numbers were chosen on PACS, from photos and from sketches.
"""

from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn.functional import cosine_similarity, embedding_bag, normalize, one_hot

from relattice.functional.inlay.neighbours import spread
from relattice.functional.inlay.normalization import unfused_context_norm
from relattice.functional.inlay.propagation import propagate

Scores = Float[Tensor, "objects classes"]
Indices = Int[Tensor, "objects neighbours"]

# With fewer objects for each, principal components are noise.
OBJECTS_PER_COMPONENT = 3
# A component with less of the first one's variance is rounding error.
LEAST_VARIANCE = 1e-6
# Scores of deviation 1 times this are decisive, and still show a close second.
SHARPNESS = 4.0
# Smoothing: what an object takes from its neighbours at each step, and how often.
SMOOTHING_SHARE, SMOOTHING_STEPS = 0.8, 4
# Clustering: the same in each round. More rounds drift away from the classes.
CLUSTERING_SHARE, CLUSTERING_STEPS, ROUNDS = 0.6, 1, 6
# What the classifier's scores count in a round, beside the affinities to the classes.
ANCHOR = 0.25
# Added to each cluster's size, in even shares. It lets that of an absent class dwindle.
SHRINKAGE = 0.5


class Keys(NamedTuple):
    """`keys` is `normalize(features @ weight.T + bias)`, which gives a later object its own."""

    keys: Float[Tensor, "objects components"]
    weight: Float[Tensor, "components dim"]
    bias: Float[Tensor, " components"]


class Clusters(NamedTuple):
    probabilities: Scores
    symbols: Scores
    """Sent along InLay's edges, they give each object's affinity to each class."""


def principal_keys(features: Float[Tensor, "objects dim"], most: int) -> Keys:
    """Context norm of the leading principal components, at unit length.

    Style and background vary most, and would otherwise decide which objects are related.
    """
    objects, dim = features.shape
    centred = features - (mean := features.mean(0))
    variances, vectors = torch.linalg.eigh(
        centred.T @ centred if dim <= objects else centred @ centred.T
    )
    rank = int((variances > LEAST_VARIANCE * variances[-1]).sum())
    vectors = vectors.flip(1)[:, : min(most, rank, objects // OBJECTS_PER_COMPONENT)]
    axes = vectors if dim <= objects else normalize(centred.T @ vectors, dim=0)
    components = centred @ axes
    weight = axes.T / components.std(0, correction=0)[:, None]
    gain = weight.new_ones(len(weight))
    # Scaled first, or those of a close-knit set would be small beside context norm's epsilon.
    # For this one call, loading the kernel would cost more than it saves.
    normed = unfused_context_norm(components / components.std(), gain, torch.zeros_like(gain))
    return Keys(normalize(normed), weight, -weight @ mean)


def smoothed(scores: Scores, neighbours: Indices) -> Scores:
    """Probabilities spread among neighbours, which assumes nothing of the classes' shares."""
    return spread((SHARPNESS * scores).softmax(1), neighbours, SMOOTHING_SHARE, SMOOTHING_STEPS)


def clustered(
    scores: Scores, keys: Float[Tensor, "objects components"], neighbours: Indices
) -> Clusters:
    """A cluster for each class, which assumes that each class is there.

    It starts from scores less their mean. In each round `tanh(keys keysᵀ)`, without its diagonal,
    gives every object its mean affinity to the others of each class.
    """

    def probabilities(logits: Scores) -> Scores:
        found = (SHARPNESS * logits).softmax(1)
        return spread(found, neighbours, CLUSTERING_SHARE, CLUSTERING_STEPS)

    centred, head = scores - scores.mean(0), keys[None, None]
    found = probabilities(centred / deviation(centred))
    for _ in range(ROUNDS):
        symbols = found / (found.sum(0) + SHRINKAGE * len(found) / found.shape[1])
        affinities = propagate(head, head, symbols[None, None], causal=False)[0, 0]
        scale = deviation(affinities)
        found = probabilities(affinities / scale + ANCHOR * scores)
    return Clusters(found, symbols / scale)


def neighbours_mean(symbols: Scores, neighbours: Indices) -> Scores:
    return embedding_bag(neighbours, symbols)


def agreement(first: Scores, second: Scores) -> float:
    """The correlation of two labellings, class by class. A class that either lacks counts as 0.

    >>> labels = torch.eye(2)[[0, 0, 1, 1]]
    >>> agreement(labels, labels), agreement(labels, torch.eye(2)[[0, 0, 0, 0]])
    (1.0, 0.0)
    """
    return _correlation(_members(first), _members(second))


def coherence(scores: Scores, neighbours: Indices) -> float:
    """The correlation of an object's label with its neighbours' labels, class by class."""
    members = _members(scores)
    return _correlation(members, neighbours_mean(members, neighbours))


def shift(
    features: Float[Tensor, "objects dim"],
    scores: Scores,
    familiar: Float[Tensor, "others dim"],
    familiar_scores: Float[Tensor, "others classes"],
) -> float:
    """The squared distance from the set's mean to that of familiar objects of the same predicted
    classes, in variances within a class, less what chance gives. Near 0 for a change of shares."""
    members, shares = _members(familiar_scores), _members(scores).mean(0)
    counts = members.sum(0).clamp(min=1)
    centres = members.T @ familiar / counts[:, None]
    centres[~members.any(0)] = familiar.mean(0)
    # With one familiar object a class, the set itself has to tell how much objects vary.
    spare = len(familiar) - members.any(0).sum()
    residuals = (familiar - members @ centres).square().sum()
    within = residuals / spare if spare else features.var(0, correction=0).sum()
    distance = (features.mean(0) - shares @ centres).square().sum() / within.clamp(min=1e-12)
    return (distance - 1 / len(features) - (shares.square() / counts).sum()).item()


def deviation(scores: Scores) -> Tensor:
    return scores.std().clamp(min=torch.finfo(scores.dtype).eps)


def _correlation(first: Scores, second: Scores) -> float:
    return cosine_similarity(first - first.mean(0), second - second.mean(0), dim=0).mean().item()


def _members(scores: Scores) -> Scores:
    return one_hot(scores.argmax(1), scores.shape[1]).to(scores.dtype)
