import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from plots.looking import frame

from unconfuse.analysis.cells import Cells
from unconfuse.analysis.neighbourhoods import neighbourly_order, worst_blocks


def cells_of(actual, predicted):
    pairs, rows = np.unique(np.column_stack([actual, predicted]), axis=0, return_counts=True)
    return Cells(int(pairs.max()) + 1, *pairs.T, rows)


def test_families_are_found_among_noise():
    random = np.random.default_rng(0)
    hidden = random.permutation(200)
    actual = random.integers(200, size=20_000)
    sibling = actual // 5 * 5 + random.integers(5, size=20_000)
    predicted = np.where(random.random(20_000) < 0.05, random.permutation(actual), sibling)
    cells, family = cells_of(hidden[actual], hidden[predicted]), np.argsort(hidden) // 5
    assert np.count_nonzero(np.diff(family[neighbourly_order(cells, 200)])) == 39
    assert all(len(set(family[block.indices])) == 1 for block in worst_blocks(cells, 200, 30))


def test_imagenet_errors_come_nearer_the_diagonal_than_in_its_own_order():
    rows = frame("models/imagenet_val.csv").query("actual != predicted")
    position = np.argsort(neighbourly_order(cells_of(rows.actual, rows.predicted), 1000))
    near = (np.abs(position[rows.actual] - position[rows.predicted]) <= 10).mean()
    assert near > 1.5 * ((rows.actual - rows.predicted).abs() <= 10).mean()


def test_one_class_that_takes_all_errors_fills_the_room():
    actual = np.repeat(np.arange(1, 100), np.arange(101, 200))
    (block,) = worst_blocks(cells_of(actual, np.zeros_like(actual)), 100, 30)
    assert block.indices == [0, *range(99, 70, -1)]


def test_a_chain_of_a_hundred_thousand_classes():
    size = 100_000
    places = np.arange(size - 1, dtype=np.int32)
    cells = Cells(size, places, places + 1, np.arange(1, size))
    assert np.abs(np.diff(neighbourly_order(cells, size))).max() <= 2
    assert sorted(worst_blocks(cells, size, 6)[0].indices) == list(range(size - 6, size))


@settings(deadline=None)
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 12)), min_size=1), st.integers(2, 14))
def test_any_matrix_has_an_order_and_true_blocks(rows, room):
    cells = cells_of(*zip(*rows, strict=True))
    assert sorted(neighbourly_order(cells, 12)) == list(range(12))
    blocks = worst_blocks(cells, 12, room)
    places = [place for block in blocks for place in block.indices]
    assert len(set(places)) == len(places) <= room
    assert bool(blocks) == any(a != p and p < 12 for a, p in rows)
    errors = [sum(a != p and {a, p} <= set(block.indices) for a, p in rows) for block in blocks]
    assert [block.errors for block in blocks] == errors == sorted(errors, reverse=True)
