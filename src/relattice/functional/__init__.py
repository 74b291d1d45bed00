"""The maths: each op's plain reference beside its fast paths.

Triton is imported only by the modules named `*kernel`, and only once `backend="triton"` runs.
numba is imported only by those named `*_loops`, and only once a CPU kernel runs.
"""

from relattice.functional.attention.masked import masked_attention, masked_attention_reference
from relattice.functional.attention.tokens import token_attention, token_attention_reference
from relattice.functional.inlay.binding import action_distribution, bind_actions
from relattice.functional.inlay.indirection import adjacency, indirection, indirection_reference
from relattice.functional.inlay.normalization import context_norm, context_norm_reference
from relattice.functional.inlay.offsets import offset_indirection, offset_indirection_reference
from relattice.functional.inlay.window import window_indirection, window_indirection_reference
from relattice.functional.matching.relations import action_relations

__all__ = [
    "action_distribution",
    "action_relations",
    "adjacency",
    "bind_actions",
    "context_norm",
    "context_norm_reference",
    "indirection",
    "indirection_reference",
    "masked_attention",
    "masked_attention_reference",
    "offset_indirection",
    "offset_indirection_reference",
    "token_attention",
    "token_attention_reference",
    "window_indirection",
    "window_indirection_reference",
]
