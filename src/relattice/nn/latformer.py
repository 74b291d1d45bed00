"""LatFormer (Atzeni, Sachan and Loukas, 2023): `y = f(g∘x, x)`, with `g` a learned action."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress, repeat
from typing import Any, Literal, get_args

import torch
from torch import Tensor, nn

from relattice.functional.modes import without_autocast
from relattice.lattice import EXPERTS, MOVES, Action, Expert, GateChoice, Layout, Mask, Move
from relattice.lattice.layout import describe
from relattice.lattice.shapes import expect_shape
from relattice.nn.cell_kinds import FeatureCells, TokenCells, fit_cells, place_cells
from relattice.nn.exact_gates import matches
from relattice.nn.gates import GateSource
from relattice.nn.mask_generator import MaskGenerator
from relattice.nn.pruning import Errors, Pruner
from relattice.nn.relative_masks import RelativeMasks
from relattice.nn.restarts import restart_linear, select_weights
from relattice.nn.vote_readout import VoteReadout
from relattice.nn.weights import Device, Factory, mark_used

Readout = Literal["mean", "vote", "tiled"]


class LatFormer(nn.Module):
    """Moves a grid by one learned action per head, and reads each output cell off the heads.

    Token grids, `[batch, height, width]` integers, become logits `[batch, vocab, height, width]`
    for `cross_entropy`. Feature maps `[batch, channels, height, width]` keep their axes.

    Args:
        shape: `(height, width)` or `(length,)` of a fixed lattice, on which `experts` act. A
            smaller input sits in its top left corner. Without it, grids may have any size, and
            `moves` act on each one's own extent.
        vocab: The number of tokens, for token grids. Token 0 is the background.
        channels: The number of channels, for feature maps. Give this or `vocab`.
        dim: The width of the network that corrects the `"mean"` readout.
        heads: How many actions move the input.
        experts: With `shape`, the families of actions that the gates choose from.
        moves: Without `shape`, what the gate of each axis chooses from. A `GateChoice` offers a
            move to one gate only.
        gates: What the action depends on: nothing (`"free"`), what the cells hold (`"input"`),
            or a vector (`"context"`).
        context_dim: The length of that vector.
        readout: `"mean"` averages the heads, may repaint tokens, and adds a learned correction.
            With `"vote"`, each token that a head sees votes for the output's token. `"tiled"` is
            a vote in which each input-sized tile of the output picks its own head.
        restarts: Train so many independent models side by side, then `select` the best. The
            output gains an axis: `[batch, vocab or channels, restarts, height, width]`.
        jitter: Without `shape`, the deviation of noise on the moves' logits in training mode. It
            keeps a fit from resting on a mixture of moves that hardening would spoil.
        device: Where the weights are made.
        dtype: Their type.

    >>> model = LatFormer((6, 6), vocab=10)
    >>> model(torch.randint(10, (2, 4, 5))).shape
    torch.Size([2, 10, 6, 6])
    >>> model.explain()
    'identity'
    """

    masks: MaskGenerator | RelativeMasks
    cells: TokenCells | FeatureCells | VoteReadout

    def __init__(
        self,
        shape: Sequence[int] | None = None,
        *,
        vocab: int | None = None,
        channels: int | None = None,
        dim: int = 64,
        heads: int = 1,
        experts: Sequence[Expert] = EXPERTS,
        moves: Sequence[Move | GateChoice] = MOVES,
        gates: GateSource = "free",
        context_dim: int | None = None,
        readout: Readout = "mean",
        restarts: int | None = None,
        jitter: float = 0.0,
        device: Device = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        size, count = channels if vocab is None else vocab, 1 if restarts is None else restarts
        if size is None or size < 1 or None not in (vocab, channels):
            raise ValueError(
                f"expected either vocab or channels, at least 1, received {vocab=}, {channels=}"
            )
        if readout not in (readouts := get_args(Readout) if vocab else ("mean",)):
            raise ValueError(f"readout: expected one of {readouts}, received {readout!r}")
        if (experts is not EXPERTS) if shape is None else (moves is not MOVES or jitter):
            raise ValueError(
                f"expected experts with a shape, and moves or jitter without, received {shape=}"
            )
        self.restarts, factory = restarts, Factory(device=device, dtype=dtype)
        gating: dict[str, Any] = {"gates": gates, "context_dim": context_dim}
        sizes: dict[str, Any] = {"vocab": vocab, "channels": channels, "dim": dim, "heads": heads}
        if shape is None:
            gating |= {"moves": moves, "jitter": jitter}
            self.masks = RelativeMasks(size, heads, restarts=count, **gating, **factory)
        else:
            gating |= {"experts": experts}
            self.masks = MaskGenerator(shape, size, heads, restarts=count, **gating, **factory)
        self._rebuild = partial(LatFormer, shape, readout=readout, **sizes, **gating)
        if readout != "mean":
            self.cells = VoteReadout(size, heads, count, readout == "tiled", **factory)
            return
        self.cells = (TokenCells if vocab else FeatureCells)(size, heads, count, **factory)
        # Zero at first, so that the loss judges the masks' own output, and the gates train.
        last = restart_linear(dim, size, count, zero=True, **factory)
        first = restart_linear((heads + 1) * size, dim, count, **factory)
        self.correction = nn.Sequential(first, nn.GELU(), last)

    def forward(
        self,
        x: Tensor,
        valid: Tensor | None = None,
        context: Tensor | None = None,
        layout: Layout | None = None,
    ) -> Tensor:
        """Move `x` and read it out.

        Args:
            x: A batch of token grids or feature maps.
            valid: `[batch, height, width]`, False for padding, which may hold anything.
            context: `[batch, context_dim]`, for `gates="context"`.
            layout: Without `shape`, the sizes of inputs and outputs, from `layout`. By default
                no input is padded, and the output is as large as `x`.
        """
        if isinstance(self.masks, RelativeMasks):
            layout = self.masks.layout_for(self.cells.planes(x), valid, layout)
            canvas, valid = self._place(x, valid, layout.valid)
            mask: Mask = self.masks(own := self.cells.encode(canvas), valid, context, layout)
        elif layout is None:
            canvas, valid = self._place(x, valid)
            mask = self.masks(own := self.cells.encode(canvas), valid, context)
        else:
            raise ValueError("layout: expected none on a fixed shape, received one")
        if isinstance(self.cells, VoteReadout):
            output = self.cells(own, valid, mask)
            output = (output if self.restarts else output.squeeze(2)).unflatten(-1, mask.shapes[0])
        else:
            output = self._read_mean(self.cells, canvas, own, mask)
        return mark_used(output, self.parameters()) if self.masks.hard else output

    def layout(self, grids: Iterable[Any], sizes: Sequence[Any]) -> Layout:
        """Work out the moves for inputs and outputs of these sizes, once for any number of passes.

        Args:
            grids: The inputs before padding: a batch, or a list of anything with a `shape`.
            sizes: Each output's `(height, width)`, or one for all.
        """
        if not isinstance(self.masks, RelativeMasks):
            raise ValueError(f"expected a LatFormer without a shape, received {self.masks.shape}")
        return Layout.of(self.masks.moves, list(grids), sizes).to(self.masks.gates.constant.device)

    @torch.no_grad()
    def solve(self, x: Tensor, y: Tensor, valid: Tensor | None = None) -> "LatFormer":
        """Set the gates, with no training, to the action that brings `x` closest to `y`.

        Every action of the experts is scored: by its wrong tokens, or by its squared error. Of
        equally good ones the simplest wins. It takes a `shape`, free gates, one head, and cells²
        memory.

        Args:
            x: The inputs.
            y: Their targets, of the whole `shape`.
            valid: As in `forward`.
        """
        masks = self._fixed_masks("solve")
        sources, targets = self._place(x, valid)[0], self.cells.planes(y)
        axes = ("batch", len(x)), "channels", ("height", masks.shape[0]), ("width", masks.shape[1])
        expect_shape("y", targets, *axes)
        cells = sources, targets.flatten(2).mT, torch.zeros_like(sources[:1, :1])
        sources, targets, empty = (self.cells.encode(each).float() for each in cells)
        if not (len(x) and sources.isfinite().all() and targets.isfinite().all()):
            raise ValueError("x, y: expected finite examples, received none, NaN or infinity")
        with without_autocast(x):
            masks.solve(matches(sources, targets, empty.flatten()))
        return self

    def harden(
        self, hard: bool = True, *, pool: float | Sequence[float] = 1.0, votes: bool = False
    ) -> "LatFormer":
        """Let every gate take its likeliest choice. Like `eval`, this is a mode: it changes no
        weight and is not part of the `state_dict`. The readout can go on training.

        Args:
            hard: False goes back to soft gates.
            pool: Without `shape`, a gate also keeps each choice that has this much of its
                leader's share, and averages what they read. One value, or one for each restart.
            votes: Also give each vote wholly to its likeliest token, with a power of two as its
                strength. Nothing is then left to train.
        """
        if votes and not isinstance(self.cells, VoteReadout):
            raise ValueError("votes: expected a readout that votes, received readout='mean'")
        if isinstance(self.masks, RelativeMasks):
            self.masks.set_pool(pool)
        elif pool != 1:
            raise ValueError(f"pool: expected 1 on a fixed shape, received {pool}")
        self.masks.hard = hard
        if isinstance(self.cells, VoteReadout):
            self.cells.hard, self.cells.rounded = hard, hard and votes
        return self

    def select(self, restarts: int | Sequence[int] | Tensor) -> "LatFormer":
        """A copy that holds only some restarts.

        Args:
            restarts: Their numbers. For a single number, the output has no axis of restarts.
        """
        numbers = torch.as_tensor(restarts, device="cpu")
        chosen = numbers.flatten().tolist()
        weights = select_weights(self.state_dict(), self.restarts or 1, chosen)
        with torch.random.fork_rng(devices=[]):  # Every weight that it draws is replaced.
            model = self._rebuild(restarts=len(chosen) if numbers.ndim else None, device="cpu")
        model.load_state_dict(weights, assign=True)
        pool = (
            [self.masks.pool[n] for n in chosen] if isinstance(self.masks, RelativeMasks) else 1.0
        )
        votes = isinstance(self.cells, VoteReadout) and self.cells.rounded
        return model.harden(self.masks.hard, pool=pool, votes=votes).train(self.training)

    @torch.no_grad()
    def prune(self, errors: Errors) -> "LatFormer":
        """After `harden(votes=True)`, remove each head, vote and pooled move whose loss adds no
        error. What is left is shorter, and likelier to hold on new grids.

        Args:
            errors: Measures this model as it stands, with one number for each restart.
        """
        if not (isinstance(self.cells, VoteReadout) and self.cells.rounded):
            raise ValueError("prune: expected harden(votes=True) first, received soft votes")
        pruner = Pruner(errors)
        pruner.drop_votes(self.cells)
        if isinstance(self.masks, RelativeMasks) and self.masks.gates.source == "free":
            pruner.drop_choices(self.masks)
        return self

    def description_length(self) -> Tensor:
        """`[restarts]`: roughly the bits that it takes to state the moves and the votes.

        As a small penalty, it makes gates decide and prefer simple rules. Experts and the
        `"mean"` readout count for nothing.
        """
        parts = [p for p in (self.masks, self.cells) if isinstance(p, RelativeMasks | VoteReadout)]
        nothing = self.masks.gates.constant.new_zeros(self.restarts or 1)
        return sum((part.description_length() for part in parts), nothing)

    def actions(
        self, x: Tensor | None = None, valid: Tensor | None = None, context: Tensor | None = None
    ) -> list[list[Action]]:
        """`[sample][head]`: what the hardened gates do on `shape`, restart after restart.

        Args:
            x: The inputs. Free gates need none, and give one sample.
            valid: As in `forward`.
            context: As in `forward`.
        """
        return self._fixed_masks("actions").actions(*self._gate_inputs(x, valid), context)

    def explain(
        self, x: Tensor | None = None, valid: Tensor | None = None, context: Tensor | None = None
    ) -> str:
        """The hardened gates in words: a line per sample, with semicolons between the heads.

        Args:
            x: The inputs. Free gates need none, and give one line.
            valid: As in `forward`.
            context: As in `forward`.
        """
        if isinstance(self.masks, RelativeMasks):
            chosen = self.masks.chosen(*self._gate_inputs(x, valid), context)
            lines = [list(map(describe, heads)) for heads in chosen]
        else:
            lines = [list(map(str, heads)) for heads in self.actions(x, valid, context)]
        voting = self.cells.voting_heads() if isinstance(self.cells, VoteReadout) else repeat(True)
        return "\n".join("; ".join(compress(heads, voting)) for heads in lines)

    def _read_mean(
        self, cells: TokenCells | FeatureCells, canvas: Tensor, own: Tensor, mask: Mask
    ) -> Tensor:
        """With all samples' cells on one axis, and no axis for a single restart or head, since on
        small grids each further operation counts."""
        moved, (shape, source) = cells.attend(canvas, mask), mask.shapes
        if shape != source:
            own = cells.encode(fit_cells(canvas, shape, source))
        (batch, heads, length, size), count = moved.shape, self.restarts or 1
        leading = batch * length, *[count] * (count > 1)
        moved = (moved.transpose(1, 2) if heads > 1 else moved).reshape(
            *leading, heads // count * size
        )
        own = own.reshape(batch * length, size)
        views = torch.cat(
            [own if count == 1 else own.unsqueeze(1).expand(*leading, size), moved], -1
        )
        mean = moved if heads == count else moved.unflatten(-1, (-1, size)).mean(-2)
        output = cells.decode(mean) + self.correction(views)
        if self.restarts:
            return output.reshape(batch, *shape, count, size).permute(0, 4, 3, 1, 2)
        return output.view(batch, *shape, size).permute(0, 3, 1, 2)

    def _fixed_masks(self, method: str) -> MaskGenerator:
        if not isinstance(self.masks, MaskGenerator):
            raise ValueError(f"{method}: expected a LatFormer with a shape, received one without")
        return self.masks

    def _gate_inputs(
        self, x: Tensor | None, valid: Tensor | None
    ) -> tuple[Tensor | None, Tensor | None]:
        if x is None:
            return None, None
        canvas, valid = self._place(x, valid)
        return self.cells.encode(canvas), valid

    def _place(
        self, x: Tensor, valid: Tensor | None, inside: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        shape = self.masks.shape if isinstance(self.masks, MaskGenerator) else None
        return place_cells(self.cells.planes(x), valid, shape, inside)
