import numpy as np
import pytest

from hpl_ros import Performance, Task, make_space
from hpl_ros.robot.problem import RobotProblem
from hpl_ros.robot.validation import limit_cycle

TIME = np.linspace(0, 30, 3000)


@pytest.mark.parametrize(
    ("error", "amplitude"),
    [
        (0.2 * np.sin(5 * TIME), 0.2),
        (0.2 * np.sin(5 * TIME) * np.exp(-TIME / 10), 0),
        (np.exp(-TIME / 60), 0),
    ],
)
def test_only_a_lasting_oscillation_is_a_limit_cycle(error, amplitude):
    hold = Performance(TIME, np.c_[error], 0 * np.c_[error], np.c_[error])
    assert limit_cycle(hold).item() == pytest.approx(amplitude, abs=0.003)


def test_a_controller_whose_limit_cycle_grows_fails():
    task = Task.load("furuta")
    space = make_space(task)
    tuning = RobotProblem(space).tuning(space.start, task.perform(task.start_gains))
    # The arm hunts within its friction, and further the softer it is held.
    stiff, soft = np.array([[2.0, 0, 0, 0, 0], [-2.0, 0, 0, 0, 0]])
    swings = [
        np.ptp(task.perform(space.controller(x).gains, scenario="quiet hold").state[4000:, 0])
        for x in (stiff, space.start, soft)
    ]
    assert swings[0] < swings[1] < swings[2] / 1.3
    assert tuning.failure(stiff) is None
    assert "limit cycle" in tuning.failure(soft).reason


def test_a_controller_that_only_just_stays_on_the_rail_fails():
    task = Task.load("pendulum")
    space = make_space(task, "k")
    tuning = RobotProblem(space).tuning(space.start, task.perform(task.start_gains))
    loose = np.array(
        [
            [-0.4, 0.0, -58.7, -3.3, -0.9, -0.3, -13.9, -0.7],
            [0.2, -2.5, -5.3, -58.9, 0.0, -6.1, -4.6, -18.4],
        ]
    )
    run = task.perform(loose, scenario="larger")
    assert not run.aborted and np.abs(run.state[:, 0]).max() > 1.1
    basis = (space.gains(np.eye(16)) - task.start_gains).reshape(16, 16)
    x = np.linalg.solve(basis.T, (loose - task.start_gains).ravel())
    assert "cart_x came too near its limit" in tuning.failure(x).reason
