import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from relattice.functional.cpu.product import DEPTH, multiply_piece

# Past `FEW_ROWS`, and past two of the widest panels.
SIZES = st.integers(1, 140)
DEEP = st.integers(DEPTH - 1, DEPTH + 5)
MARGIN = 3


def among_nan(values):
    """A view whose neighbours in memory would show if they were read or written."""
    return np.pad(values.astype(np.float32), MARGIN, constant_values=np.nan)


@settings(max_examples=100)
@given(SIZES, SIZES | DEEP, SIZES, *[st.booleans()] * 3, st.integers(1, 4))
def test_any_sizes_and_layouts(rows, inner, columns, turn_left, turn_right, add, pieces):
    random, inside = np.random.default_rng(0), (slice(MARGIN, -MARGIN),) * 2
    left, right, before = (
        random.integers(-9, 9, shape)
        for shape in [(rows, inner), (inner, columns), (rows, columns)]
    )
    factors = [
        among_nan(each.T.copy())[inside].T if turned else among_nan(each)[inside]
        for each, turned in [(left, turn_left), (right, turn_right)]
    ]
    out = among_nan(before)
    for piece in range(pieces):
        multiply_piece(*factors, out[inside], add, (piece, pieces))
    np.testing.assert_array_equal(out, among_nan(left @ right + add * before))
