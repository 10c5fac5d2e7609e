"""What an armed robot does, in order: take over, go home, and then settle, perform and return."""

from collections.abc import Callable, Iterator

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.phases import Phase
from hpl_ros.hardware.control_loop import ControlLoop
from hpl_ros.hardware.faults import Fault, NotFollowing
from hpl_ros.hardware.homing import HomingPaths
from hpl_ros.hardware.link import Waypoints
from hpl_ros.hardware.recording import LiveRun
from hpl_ros.hardware.routes import Route

# Each `yield` waits for the next state.
Steps = Iterator[None]

RESET_TIMEOUT = 120.0  # seconds for somebody to put the robot at its start
GAINS_TIMEOUT = 3.0  # seconds for the robot to take new gains
SHORTEST_MOVE = 0.3  # seconds
TAKEOVER_HOLD = 0.1  # seconds on the first reference, before any gain changes


class Sequencer:
    """The motions of one arming. Advance `steps` once for each new state. It may raise Fault.

    Attributes:
        waiting_for: why control cannot begin yet.
        next_run: is performed once the robot is free.
        run: the run that is being settled for or performed.
        loop: the control loop, once control has begun.
    """

    def __init__(
        self, route: Route, paths: HomingPaths, completed: Callable[[LiveRun], None]
    ) -> None:
        self._route, self._config = route, route.config
        self.phase: Phase = "arming"
        self.waiting_for = ""
        self.next_run: LiveRun | None = None
        self.run: LiveRun | None = None
        self.loop: ControlLoop
        self.steps = self._all(paths, completed)

    def _all(self, paths: HomingPaths, completed: Callable[[LiveRun], None]) -> Steps:
        config, start_gains = self._config, self._config.task.start_gains
        yield from self._take_over(paths)
        while True:
            self.phase = "holding"
            while self.next_run is None:
                yield from self._hold()
            run = self.run = self.next_run
            self.next_run = None
            yield from self._move(run.plan.initial[: len(config.home)])
            yield from self._settle()
            run.on_trial = True
            yield from self._blend(run.controller.gains, config.spec.blend)
            yield from self._perform(run)
            self.phase, self.run = "homing", None
            completed(run)
            yield from self._blend(start_gains, config.spec.blend)
            for pose in (*config.via, config.home):
                yield from self._move(pose)

    def _take_over(self, paths: HomingPaths) -> Steps:
        """Wait, sending nothing, until control may begin. Then hold the robot, and take it home."""
        config, route, began = self._config, self._route, self._route.latest.time
        while refusal := route.waiting_for(paths.refusal(route.latest.state)):
            if config.spec.reset != "manual" or route.latest.time - began > RESET_TIMEOUT:
                raise Fault(f"the robot is outside hardware.capture: {refusal}")
            self.phase, self.waiting_for = "waiting", refusal
            yield
        way = paths.way_home(route.latest.position) or []
        route.monitor.count_from(way[0])
        # Joints with no actuator cannot be led home, so they are balanced there from the first.
        pose, driven = config.home.copy(), config.body.driven
        pose[driven] = route.latest.position[driven]
        takeover = route.take_over(pose)
        self.loop = ControlLoop(route, takeover)
        self.phase, self.waiting_for = "homing", ""
        self._rest_at(takeover.pose, 0 * pose)
        # The controller may have an old reference, which higher gains would throw the robot at.
        yield from self._line(takeover.pose, TAKEOVER_HOLD)
        yield from self._blend(config.task.start_gains, takeover.blend)
        for pose in way:
            yield from self._move(pose)

    def _rest_at(self, pose: Vector, error: Vector) -> None:
        """`error` is how far from the pose the robot is expected to be."""
        config, self._pose = self._config, pose
        # An actuator that balances other joints must be free to go wherever they need it.
        self._margin = np.maximum(error, config.near if config.fully_actuated else np.inf)
        self._resting = config.body.at_rest(pose), config.holding_command(pose)
        self.loop.stall.reset()

    def _hold(self) -> Steps:
        self.loop.drive(*self._resting, self._margin)
        yield

    def _shares(self, duration: float, start: float | None = None) -> Iterator[float]:
        """Yield the share of a duration that has passed by the robot's clock, until all has."""
        start = self._route.latest.time if start is None else start
        while (share := (self._route.latest.time - start) / duration) < 1:
            yield max(share, 0.0)

    def _move(self, pose: Vector) -> Steps:
        if (change := np.abs(pose - self._pose)[self._config.body.driven]).any():
            # A cubic's peak speed is 1.5 times its mean.
            slowest = float(np.max(1.5 * change / self._config.homing_speed))
            self.phase = "homing"
            yield from self._line(pose, max(slowest, SHORTEST_MOVE))

    def _line(self, pose: Vector, duration: float) -> Steps:
        """Go along a straight line in joint space, from rest to rest."""
        config = self._config
        ends = np.array([config.body.at_rest(end) for end in (self._pose, pose)])
        path = Waypoints(np.array([0, duration]), ends)
        self.loop.check(ends[0], self._margin)
        for share in self._shares(duration, self._route.follow(path)):
            reference = path.at(share * duration)
            self.loop.drive(reference, config.holding_command(reference[: len(pose)]), self._margin)
            yield
        self._rest_at(pose, self._margin)

    def _settle(self) -> Steps:
        config, anchor, self.phase = self._config, self._route.latest, "settling"
        for _ in self._shares(config.spec.settle.timeout):
            latest = self._route.latest
            away = np.abs(latest.position - self._pose) > config.near
            if away.any() or (np.abs(latest.position - anchor.position) > config.still).any():
                anchor = latest
            if latest.time - anchor.time >= config.spec.settle.time:
                self._rest_at(self._pose, 0 * self._pose)
                return
            yield from self._hold()
        raise Fault("the robot did not settle under the starting gains; see hardware.settle")

    def _blend(self, gains: Matrix, duration: float) -> Steps:
        """Change the gains gradually, so that the command does not jump."""
        law = self.loop.law
        if not np.array_equal(law.gains, gains):
            law.begin_blend(gains)
            for share in self._shares(duration):
                law.blend(share)
                yield from self._hold()
            law.blend(1.0)
        for _ in self._shares(GAINS_TIMEOUT + self._config.stale):
            yield from self._hold()
            if self._route.has(law.gains):
                return
        raise Fault("the robot did not take its new gains")

    def _perform(self, run: LiveRun) -> Steps:
        route, loop, plan, joints = self._route, self.loop, run.plan, len(self._pose)
        loop.check(self._resting[0], self._margin)
        start, dt = route.follow(run.path), self._config.body.dt
        while route.latest.time < start - dt / 2:
            yield from self._hold()
        self.phase, run.start, row = "performing", start, 0
        loop.stall.reset()
        while row < len(plan.time) - 1:
            row = min(max(round((route.latest.time - start) / dt), 0), len(plan.time) - 1)
            loop.drive(
                plan.reference[row], run.feedforward[row], run.margin[row], run.predicted[row]
            )
            run.record(route.latest, loop.reference, loop.effort)
            yield
        if run.motionless(route.monitor.freeze.visible):
            raise NotFollowing("the robot did not move; is its controller active?")
        self._rest_at(plan.reference[-1, :joints], run.margin[-1])
