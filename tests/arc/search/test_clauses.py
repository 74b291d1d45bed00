"""The bit-parallel clause search, against plain boolean arrays."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from relattice.arc.search import clauses
from relattice.arc.search.bitsets import pack
from relattice.arc.search.counting import Counter

CELLS, CONDITIONS = 700, 300


@given(st.integers(0, 2**32), st.sampled_from([1, 4]))
def test_a_planted_conjunction_is_found_and_counted_exactly(seed, turns):
    holds = np.random.default_rng(seed).random((CONDITIONS, turns, CELLS)) < (
        0.5 if turns == 1 else 0.25
    )
    wanted = (holds[3] & ~holds[290]).any(0)
    rows = pack(holds).reshape(CONDITIONS, -1)
    costs, counter = np.full(CONDITIONS + 1, 5, np.float32), Counter.of(rows, turns)
    found = np.full((2, clauses.FIELDS), 400, np.float32)
    subjects = np.arange(CONDITIONS, dtype=np.int32)
    goal = clauses.Goal(int(wanted.sum()), turns, 3.0, 60.0, 0, 4, 6)
    clauses.best_clauses(
        clauses.Conditions(rows, counter, subjects, costs[:CONDITIONS], costs[:CONDITIONS] * 0),
        np.tile(pack(wanted), turns)[None],
        np.tile(pack(~wanted), turns)[None],
        np.array([CONDITIONS]),
        costs,
        goal,
        clauses.Scratch.of(rows, counter, goal),
        found,
    )
    assert found[0, clauses.GAIN] == wanted.sum() and found[0, clauses.LENGTH] == 2
    assert set(found[0, clauses.CONDITIONS : clauses.CONDITIONS + 2]) == {3, CONDITIONS + 290}
