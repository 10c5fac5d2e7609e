"""The routes to a robot. A route's class holds all that differs between them.

To add one, subclass `Route` in a new file here, and add it to `ROUTES`.
"""

from hpl_ros.errors import InvalidInput, choices
from hpl_ros.hardware.routes.base import Route
from hpl_ros.hardware.routes.effort import EffortRoute
from hpl_ros.hardware.routes.gains import GainsRoute
from hpl_ros.hardware.routes.trajectory_effort import EffortTrajectoryRoute
from hpl_ros.hardware.routes.trajectory_position import PositionTrajectoryRoute
from hpl_ros.hardware.routes.wheel_effort import WheelEffortRoute
from hpl_ros.robot.spec.hardware import HardwareSpec

__all__ = ["ROUTES", "Route", "route_class"]

# By `hardware.route`, and then by `hardware.interface`.
ROUTES: dict[str, dict[str, type[Route]]] = {
    "effort": {"effort": EffortRoute},
    "gains": {"effort": GainsRoute},
    "trajectory": {"effort": EffortTrajectoryRoute, "position": PositionTrajectoryRoute},
}


def route_class(spec: HardwareSpec, balancer: bool) -> type[Route]:
    if balancer:
        if (spec.route, spec.interface) != ("effort", "effort"):
            raise InvalidInput(
                "A two-wheeled balancer needs 'route: effort' and 'interface: effort' in its "
                "hardware section, since no other route reads an IMU."
            )
        return WheelEffortRoute
    if spec.route not in ROUTES:
        raise InvalidInput(
            f"hardware.route cannot be '{spec.route}'. {choices(spec.route, ROUTES)}"
        )
    if spec.interface not in ROUTES[spec.route]:
        able = " or ".join(name for name in ROUTES if spec.interface in ROUTES[name])
        raise InvalidInput(f"hardware: a {spec.interface} interface needs 'route: {able}'.")
    return ROUTES[spec.route][spec.interface]
