"""PID, integral action and observers on each route, in simulated time."""

from dataclasses import replace

import numpy as np
import pytest
from tasks import BAR_PID, OBSERVED, ROUTES, write_task

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.gain_step_limit import distances
from hpl_ros.hardware.gains_backup import GainsBackup, GainsKeeper
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.fit.mismatch import mismatch
from hpl_ros.robot.simulation.preview import Preview
from hpl_ros.starters.resolve import resolve
from hpl_ros.trial import Trial

TRAJECTORY = ROUTES["trajectory"]
LEVEL = {"start": {"j": 1.3}, "moves": [{"at": 0.2, "over": 1, "to": {"j": 1.8}}]}
# The task does not know of 0.5 kg at 0.2 m, whose 0.95 N m would sag p = 15 by 0.063 rad.
PAYLOAD = {"simulation": {"payload": {"link": "bar", "mass": 0.5, "at": [0, 0, -0.2]}}}
LQI = {"pd": None, "space": "qr", "integral": ["j"], "q": [200, 1, 2000], "r": 1}
OWN = {"gains.j.p": 12.0, "gains.j.d": 1.2, "gains.j.i": 32.0}


def own_gains(sim):
    return {name: round(sim.parameters[name], 9) for name in OWN}


@pytest.mark.parametrize(
    ("route", "sections"),
    [
        *((route, {"gains": BAR_PID}) for route in ("effort", "gains", "trajectory")),
        ("effort", {"gains": LQI, "sensors": OBSERVED}),
        ("gains", {"gains": LQI | {"observer": {"tune": True}}, "sensors": OBSERVED}),
    ],
)
def test_an_unknown_load_leaves_no_error_and_new_gains_give_no_jolt(simulate, route, sections):
    hardware = ROUTES[route] | {"settle": {"near": 0.001}}
    sim = simulate("bar", hardware=hardware, manoeuvre=LEVEL, unknown=PAYLOAD, **sections)
    sim.wait(2)
    assert sim.errors() == ""
    sim.arm().wait(3)
    assert sim.robot.state[0] == pytest.approx(1.3, abs=2e-4)
    sim.efforts.clear()
    run = sim.submit(1.4)
    sim.until("performing")
    # An observer takes a load for a velocity, so there the effort moves a little with the gains.
    load, most = 0.5 * 9.81 * 0.2 * np.sin(1.3), 0.03 if "sensors" in sections else 0.001
    assert np.array(sim.efforts) == pytest.approx(load, abs=most)
    sim.until("holding")
    recorded = run.performance(sim.config.body.signals)
    assert recorded.aborted is None
    assert recorded.state[-1] == pytest.approx([1.8, 0], abs=0.03)
    assert np.abs(recorded.state[:, 1]).max() == pytest.approx(0.9, abs=0.2)


@pytest.mark.parametrize("route", ["gains", "trajectory"])
def test_the_recorded_effort_has_the_robots_own_integral(simulate, route):
    sections = {"gains": BAR_PID, "manoeuvre": LEVEL, "unknown": PAYLOAD}
    sim = simulate("bar", hardware=ROUTES[route], controller_state=True, **sections)
    sim.wait(2)
    sim.arm().wait(2)
    assert sim.route.latest.position == pytest.approx([1.3], abs=0.002)
    assert sim.supervisor._sequencer.loop.law.integral == pytest.approx([0.945], abs=0.03)


def test_arming_again_keeps_the_effort_with_which_the_robot_holds_its_load(simulate):
    hardware = ROUTES["gains"] | {"gravity": "nobody"}
    gains = BAR_PID | {"feedforward": "none"}
    sim = simulate("bar", hardware=hardware, gains=gains, manoeuvre=LEVEL)
    sim.arm().wait(3)
    sim.efforts.clear()
    sim.supervisor.stop("asked")
    sim.wait(1)
    sim.arm().wait(1)
    assert np.array(sim.efforts) == pytest.approx(9.81 * 0.2 * np.sin(1.3), abs=0.02)


@pytest.mark.parametrize("i", [40, 0])
def test_a_true_model_gives_no_notice_though_the_robot_began_settled(simulate, i):
    hardware = TRAJECTORY | {"gravity": "nobody", "capture": 0.3, "settle": {"near": 0.2}}
    gains = BAR_PID | {"feedforward": "none", "pid": {"p": 15, "i": i, "d": 1.5}}
    sim = simulate("bar", hardware=hardware, gains=gains, manoeuvre=LEVEL, controller_state=True)
    sim.arm().wait(3)
    task, live = sim.config.task, sim.perform()
    assert mismatch(task, Trial(ControllerParams(task.start_gains), 0), live) is None
    for run in (task.perform(task.start_gains), *task.preview(task.start_gains[None])) if i else ():
        assert run.state[:, 0] == pytest.approx(live.state[:, 0], abs=0.005)


def test_a_simulation_and_its_previews_begin_with_an_unknown_load_taken_up(make_config):
    task = make_config("bar", gains=BAR_PID, manoeuvre=LEVEL, **PAYLOAD).task
    nominal, gains = task.scenario("nominal"), task.start_gains
    run = task.perform(gains)
    told = Preview([replace(nominal, known=nominal.simulation)], task.controller)
    shown = Preview([nominal], task.controller, measured={"nominal": run})
    for each in (run, told(gains[None])[0][0], shown(gains[None])[0][0]):
        assert each.state[:40, 0] == pytest.approx(1.3, abs=1e-4)
        assert each.effort[0] == pytest.approx(1.5 * 9.81 * 0.2 * np.sin(1.3), abs=0.01)


def test_the_trajectory_route_sets_and_restores_i(simulate):
    sim = simulate("bar", hardware=TRAJECTORY, gains=BAR_PID).arm()
    sim.submit(1.25)
    sim.until("performing")
    assert own_gains(sim) == {"gains.j.p": 18.75, "gains.j.d": 1.875, "gains.j.i": 50}
    sim.supervisor.stop("asked")
    sim.wait(1)
    assert own_gains(sim) == OWN


def test_a_controller_that_had_no_integral_is_left_with_none(simulate):
    hardware = TRAJECTORY | {"capture": 0.2}
    sim = simulate("bar", hardware=hardware, gains=BAR_PID, manoeuvre=LEVEL, unknown=PAYLOAD)
    sim.parameters["gains.j.i"] = 0.0
    sim.wait(2)
    before, sagged = dict(sim.parameters), sim.robot.state[0]
    sim.arm().wait(3)
    assert sim.robot.state[0] - sagged == pytest.approx(0.945 / 12, abs=0.005)
    sim.supervisor.stop("asked")
    sim.wait(1.5)
    assert sim.parameters == before
    # p = 12 alone bears the load: 12 (1.3 - q) = 0.981 sin(q).
    assert sim.robot.state[0] == pytest.approx(1.2232, abs=0.0005)


@pytest.mark.parametrize("fault", ["frozen", "blocked"])
def test_a_stop_leaves_the_integral_nothing_to_wind_up_on(simulate, fault):
    sim = simulate("bar", hardware=TRAJECTORY, gains=BAR_PID).in_mid_motion(0.5)
    (sim.robot.frozen if fault == "frozen" else sim.robot.mechanism.blocked)[:] = True
    sim.until("stopping")
    sim.wait(2)
    effort = sim.robot.command[0]
    sim.wait(2)
    assert sim.robot.command[0] == pytest.approx(effort, abs=1e-6)
    assert abs(effort) < 0.15


def test_a_backup_or_a_journal_with_only_p_and_d_is_read(simulate, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", str(tmp_path))
    sim, backup = simulate("bar", hardware=TRAJECTORY, gains=BAR_PID), GainsBackup("/old")
    keeper = GainsKeeper(sim.route, backup, lambda values: True)
    keeper.assess(sim.status(), journalled=[7.0, 0.7])
    assert keeper.original == [7, 0.7, 32]
    backup.write({"gains.j.p": 9.0, "gains.j.d": 0.9})
    keeper.assess(sim.status())
    assert keeper.original == [9, 0.9, 32]


HUMBLE = {"gains.j.i_clamp_max": None, "gains.j.i_clamp_min": None}


@pytest.mark.parametrize(
    ("route", "changes", "words"),
    [
        ("trajectory", {"gains.j.i_clamp_max": np.inf, "gains.j.i_clamp_min": -np.inf}, ""),
        ("trajectory", {"gains.j.i_clamp_min": -2.0}, "within 2, but the task within 20"),
        ("trajectory", {"gains.j.error_deadband": 0.01}, "no dead band"),
        ("trajectory", HUMBLE | {"gains.j.i_clamp": 20.0}, ""),
        ("trajectory", HUMBLE | {"gains.j.i_clamp": 0.0}, "within 0, but"),
        ("trajectory", HUMBLE | {"gains.j.i_clamp": 20.0, "gains.j.i": 0.0}, "even while i is 0"),
        ("gains", {"setpoint_format": None}, "takes only a plain K"),
        ("gains", {"update_rate": 1000}, "Make update_rate and robot.rate the same"),
        ("gains", {"state_interfaces": ["position"]}, "Add velocity"),
    ],
)
def test_the_check_finds_a_controller_that_cannot_run_the_pid(simulate, route, changes, words):
    sim = simulate("bar", hardware=ROUTES[route], gains=BAR_PID)
    sim.parameters = {k: v for k, v in (sim.parameters | changes).items() if v is not None}
    assert words in sim.errors()
    assert bool(sim.errors()) == bool(words)


def test_what_no_live_robot_can_run_is_refused(make_config):
    with pytest.raises(InvalidInput, match="has no observer"):
        make_config("bar", hardware=TRAJECTORY, sensors=OBSERVED)
    with pytest.raises(InvalidInput, match="does not measure pole_x, pole_y"):
        make_config("pendulum", sensors={"measured": ["cart_x", "cart_y"]})


def test_an_integral_gain_counts_in_a_step_and_can_leave_zero(make_config):
    task = make_config("bar", gains=BAR_PID).task

    def distance(*gains):
        new, old = (ControllerParams(np.array([[15, 1.5, i]])) for i in gains)
        return distances(task, new, [old])[0]

    assert distance(60, 40) == pytest.approx(0.5)
    assert distance(3, 0) == pytest.approx(3 / 7.5)


@pytest.mark.parametrize(
    ("hardware", "space", "words"),
    [
        (TRAJECTORY, "pd", ""),
        (TRAJECTORY, "k", "cross terms"),
        (TRAJECTORY, "motion", "It is a timing"),
        (ROUTES["position"], "pd", "gains do nothing"),
        (ROUTES["gains"] | {"controller": "/lqr"}, "k", ""),
        ({"controller": "/efforts"}, "pd", "/efforts. A forward controller has no gains"),
        ({}, "k", ""),
    ],
)
def test_a_study_says_at_its_start_if_its_result_will_not_load(
    tmp_path, caplog, hardware, space, words
):
    task = write_task(tmp_path, hardware=hardware)
    resolve({"task": str(task), "study": str(tmp_path / "study"), "space": space})
    assert words in caplog.text
    assert ("cannot be exported" in caplog.text) == bool(words)
