"""The supervisor against a real lifecycle node, which spins in a thread of its own."""

import time
from threading import Event, Thread

import pytest
from rcl_interfaces.msg import SetParametersResult
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.task import Future
from std_msgs.msg import Float64
from std_srvs.srv import Trigger

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.ros_trial.supervisor import TrialSupervisor
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.ros_trial.graph_link import NodeLink
from hpl_ros.trial import Trial

Fibonacci = pytest.importorskip("test_msgs.action").Fibonacci

OWN = {"gain": 1.0, "order": 2, "masses": [1.0, 2.0, 3.0]}


class Plant(LifecycleNode):
    """While it runs, y is its gain. With `reads_once`, that is the gain when it was configured.

    Attributes:
        starts: its parameters at each start.
        failures: how many starts are yet to fail.
    """

    def __init__(self, namespace):
        super().__init__("plant", namespace=namespace)
        for name, value in OWN.items():
            self.declare_parameter(name, value)
        self.running = self.silent = self.reads_once = False
        self.starts, self.failures, self.stops, self._goal = [], 0, 0, None
        self.add_on_set_parameters_callback(self._vet)
        self._send = self.create_publisher(Float64, "y", 1).publish
        self.create_timer(0.01, self._tick)
        self.create_service(Trigger, "start", self._start)
        self.create_service(Trigger, "stop", self._stop)
        self.create_subscription(Float64, "go", lambda go: setattr(self, "running", go.data > 0), 5)
        self.server = ActionServer(
            self,
            Fibonacci,
            "move",
            self._move,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )
        self.trigger_configure()
        self.trigger_activate()

    @property
    def values(self):
        values = {name: self.get_parameter(name).value for name in OWN}
        return values | {"masses": list(values["masses"])}

    def on_configure(self, state):
        self.configured = self.values["gain"]
        return TransitionCallbackReturn.SUCCESS

    def _vet(self, parameters):
        refused = any(each.name == "gain" and each.value == 0.25 for each in parameters)
        return SetParametersResult(successful=not refused, reason="not a quarter")

    def _tick(self):
        gain = self.configured if self.reads_once else self.values["gain"]
        if not self.silent:
            self._send(Float64(data=gain * self.running))
        if self._goal and (self._goal[0].is_cancel_requested or time.monotonic() > self._goal[1]):
            self._goal[2].set_result(None)
            self._goal = None

    def _start(self, request, reply):
        self.starts.append(self.values)
        self.running = reply.success = self.failures <= 0
        self.failures -= 1
        return reply

    def _stop(self, request, reply):
        self.running, reply.success, self.stops = False, True, self.stops + 1
        return reply

    async def _move(self, goal):
        """The goal's order is its duration, in tenths of a second."""
        self.running, ended = True, Future(executor=self.executor)
        self._goal = goal, time.monotonic() + goal.request.order / 10, ended
        await ended
        self.running = False
        goal.canceled() if goal.is_cancel_requested else goal.succeed()
        return Fibonacci.Result()


class Bench:
    """A supervisor whose watchdog and proposer confirm every arming."""

    def __init__(self, config, node):
        self.config, self.runs, self.during = config, [], lambda: None
        self.link = NodeLink(node, config)
        self.supervisor = TrialSupervisor(
            config, self.link, self.link.record(), lambda _, run: self.runs.append(run)
        )
        node.timer(0.02, self._tick)

    def _tick(self):
        supervisor = self.supervisor
        for heartbeat in (supervisor.interlocks.watchdog, supervisor.interlocks.proposer):
            heartbeat.hear(supervisor.arming, time.monotonic())
        if supervisor.phase == "performing":
            self.during()
        supervisor.watch()

    def arm(self):
        return self.supervisor.arm(time.monotonic() + 1, [])

    def perform(self, **values):
        """Return the performance, or None if the supervisor disarmed without one."""
        space, supervisor, count = self.config.task.space, self.supervisor, len(self.runs)
        values = space.named(space.values(space.start).values | values)
        supervisor.submit(f"{supervisor.arming}1", Trial(values, 0))
        while supervisor.armed and len(self.runs) == count:
            self.link.spin()
            supervisor.step()
        return self.runs[-1] if len(self.runs) > count else None


@pytest.fixture
def plant(ros, namespace):
    node, executor, done = Plant(namespace), SingleThreadedExecutor(), Event()
    executor.add_node(node)

    def spin():
        while not done.is_set():
            executor.spin_once(0.01)

    thread = Thread(target=spin)
    thread.start()
    yield node
    done.set()
    thread.join()
    node.server.destroy()
    node.destroy_node()


@pytest.fixture
def bench(plant, namespace, configure):
    """Make an armed bench. A name that begins with ~ is in the plant's namespace."""

    def named(steps):
        return [
            {k: v.replace("~", namespace) if isinstance(v, str) else v for k, v in step.items()}
            for step in steps
        ]

    with TypedNode("performer", f"{namespace}/hpl") as node:

        def make(run=None, stop=None, parameters=None, arm=True, **options):
            output = {"name": "y", "column": f"{namespace}/y:data", "limits": [-2, 2]}
            task = {"node": f"{namespace}/plant", "signals": {"outputs": [output]}}
            config = configure(
                task | ({"parameters": parameters} if parameters else {}),
                run=named(run or [{"service": "~/start"}, {"wait": 0.15}]),
                stop=named(stop or [{"service": "~/stop"}]),
                **{"simulation": True, "reset": [], "stale": 2} | options,
            )
            made = Bench(config, node)
            if arm:
                made.arm()
            return made

        yield make


def test_a_run_sets_typed_values_and_whole_arrays_and_restores_them(bench, plant):
    made = bench(
        parameters=[
            {"name": "gain", "start": 1, "range": [0, 4]},
            {"name": "order", "start": 2, "range": [1, 5], "integer": True},
            {"name": "masses[1]", "start": 2, "range": [1, 5], "array": [1, 2, 3]},
        ]
    )
    run = made.perform(gain=1.5, order=3, **{"masses[1]": 2.5})
    assert plant.starts == [{"gain": 1.5, "order": 3, "masses": [1.0, 2.5, 3.0]}]
    assert (run.aborted, run.state[-1, 0]) == (None, 1.5)
    assert (plant.values, plant.running, made.supervisor.phase) == (OWN, False, "idle")


def test_nothing_is_performed_unarmed_or_too_far_from_what_has_worked(bench, plant):
    made = bench(arm=False, reach=0.05)
    assert made.perform(gain=1.1) is None
    made.arm()
    assert "too far" in made.perform(gain=1.9).aborted
    assert plant.starts == []
    assert [made.perform(gain=gain).aborted for gain in (1.5, 1.9)] == [None, None]


@pytest.mark.parametrize("simulated", [True, False])
def test_a_limit_aborts_the_run_and_disarms_a_real_robot(bench, plant, simulated):
    made = bench([{"service": "~/start"}, {"wait": 0.2}], rehearsal=simulated)
    made.perform()
    assert made.perform(gain=2.4).aborted.startswith(("y left its limits", "y was 2.4"))
    assert (plant.values, plant.running, made.supervisor.armed) == (OWN, False, simulated)


def test_a_failure_blames_a_candidate_only_if_it_repeats_and_never_the_start(bench, plant):
    made = bench()
    made.perform()
    plant.failures = 1
    assert made.perform(gain=1.2).aborted is None
    plant.failures = 2
    assert "start failed" in made.perform(gain=1.3).aborted
    assert "refused the parameters: not a quarter" in made.perform(gain=0.25).aborted
    plant.failures = 2
    assert made.perform() is None
    assert "start failed" in made.supervisor.reason
    assert [each["gain"] for each in plant.starts] == [1, 1.2, 1.2, 1.3, 1.3, 1, 1]


def test_stale_data_stops_a_real_robot_and_voids_its_run(bench, plant):
    run, stop = [{"topic": "~/go", "message": {"data": 1}}, {"wait": 9}], [{"topic": "~/go"}]
    made = bench(run, stop, rehearsal=False, stale=0.5)
    made.during = lambda: setattr(plant, "silent", plant.running or plant.silent)
    assert made.perform(gain=1.5) is None
    assert "no new value" in made.supervisor.reason
    assert (plant.values, plant.silent, plant.running) == (OWN, True, False)


def test_an_action_ends_the_run_with_its_result(bench):
    run = bench([{"action": "~/move", "message": {"order": 3}}]).perform()
    assert run.aborted is None
    assert run.time[-1] > 0.2


@pytest.mark.parametrize("cause", ["did not end within 0.4 s", "Esc"])
def test_a_goal_is_cancelled_though_the_stop_does_not_say_so(bench, plant, cause):
    run = [{"action": "~/move", "message": {"order": 900}}]
    made = bench(run, timeout=9 if cause == "Esc" else 0.4, rehearsal=False)
    made.during = lambda: cause == "Esc" and plant.running and made.supervisor.stop("Esc")
    assert made.perform(gain=1.5) is None
    assert cause in made.supervisor.reason
    assert (plant.values, plant._goal) == (OWN, None)


@pytest.mark.parametrize(("reconfigure", "seen"), [(None, 1.0), ("lifecycle", 1.5)])
def test_a_reconfigure_reaches_a_node_that_reads_its_parameters_once(
    bench, plant, reconfigure, seen
):
    plant.reads_once = True
    assert bench(reconfigure=reconfigure).perform(gain=1.5).state[-1, 0] == seen
    assert plant.configured == 1.0
    assert plant._state_machine.current_state[1] == "active"


def test_a_manual_reset_disarms_after_each_run(bench):
    made = bench(reset="manual")
    assert made.perform().aborted is None
    assert not made.supervisor.armed


@pytest.mark.parametrize(("present", "after"), [(1.5, 1.0), (1.2, 1.2)])
def test_a_crash_is_undone_unless_the_value_has_been_set_since(
    bench, plant, namespace, present, after
):
    crashed = bench()
    crashed.supervisor.keeper.apply({f"{namespace}/plant": {"gain": 1.5}})
    crashed.link.write(f"{namespace}/plant", {"gain": present})
    assert not bench().supervisor.keeper.unrestored
    assert plant.values["gain"] == after


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"parameters": [{"name": "gian", "start": 1, "range": [0, 4]}]}, "no parameter 'gian'"),
        ({"parameters": [{"name": "order", "start": 2, "range": [1, 5]}]}, "Add 'integer: true'"),
        (
            {
                "parameters": [
                    {"name": "masses[0]", "start": 1, "range": [0, 5], "array": [1, 2, 4]}
                ]
            },
            r"is \[1.0, 2.0, 3.0\]",
        ),
        (
            {"parameters": [{"name": "gain", "start": 3, "range": [0, 4]}], "rehearsal": False},
            "too large a step",
        ),
        ({"stop": [{"topic": "~/go", "message": {"date": 0}}]}, "Did you mean 'data'"),
    ],
)
def test_arming_refuses_a_task_that_does_not_fit_the_node(bench, options, words):
    with pytest.raises(InvalidInput, match=words):
        bench(**options)


def test_a_stop_that_reaches_nothing_is_found_before_arming(bench, namespace):
    # The performer itself records this topic, and nothing else listens.
    made = bench(stop=[{"topic": "~/y"}, {"service": "~/halt"}], arm=False)
    wanted = {
        f"nothing subscribes to {namespace}/y",
        f"nothing offers the service {namespace}/halt",
    }
    for _ in range(20):
        made.link.spin()
        assert wanted <= set(made.link.missing(made.config.steps))
