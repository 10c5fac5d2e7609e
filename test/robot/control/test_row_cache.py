import numpy as np

from hpl_ros import Task
from hpl_ros.robot.control.row_cache import CACHED_ROWS, RowCache
from hpl_ros.robot.spaces import make_space


def test_each_row_is_worked_out_once_until_the_cache_is_full():
    seen = []

    def doubled(stack):
        seen.extend(stack[:, 0].tolist())
        return 2 * stack

    cache = RowCache(doubled)
    cache(np.array([[1.0], [2.0]]))[:] = 0
    assert cache(np.array([[3.0], [1.0], [3.0]])).tolist() == [[6], [2], [6]]
    assert seen == [1, 2, 3]

    many = np.arange(2.0 * CACHED_ROWS)[:, None]
    assert np.array_equal(cache(many), 2 * many)
    seen.clear()
    assert cache(np.array([[1.0]])).tolist() == [[2]]
    assert seen == [1]


def test_lqr_gains_are_the_same_to_the_bit_whatever_was_solved_before():
    task = Task.load("pendulum")
    together, alone = make_space(task, "qr"), make_space(task, "qr")
    xs = np.random.default_rng(0).uniform(*together.bounds, (20, len(together.start)))
    assert np.array_equal(together.gains(xs), [alone.gains(x[None])[0] for x in xs])
