"""A two-wheeled balancer's floating-base URDF, rewritten with the joints that rolling leaves it.

With wheel angles a_l and a_r relative to the body, radius r, and half the track b:

    travel = r (a_l + a_r) / 2,  yaw = r (a_r - a_l) / (2 b),

and the axle is at travel + r pitch. The wheels drive only the first two, so pitch is passive.
"""

from collections.abc import Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import combinations
from math import inf
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.robot.model.kinematics import KinematicTree, transform
from hpl_ros.robot.model.urdf import WORLD, Joint, Urdf, parse_urdf
from hpl_ros.robot.model.urdf_extensions import with_all_limits
from hpl_ros.robot.model.urdf_rewrite import add_joint, words
from hpl_ros.robot.model.urdf_xml import Origin, number, origin, roll_pitch_yaw
from hpl_ros.robot.spec.task import indices

TRAVEL = "travel"
PITCH = "pitch"
YAW = "yaw"
# The share of each wheel's effort and speed that is kept for turning, so no sum passes its limit.
TURNING_SHARE = 0.2
ALIGNED = 0.02  # the sine of the angle within which two directions are the same
FARTHEST = 1000.0  # metres of travel


@dataclass(frozen=True, eq=False)
class Axle:
    """Two wheels on one line.

    Attributes:
        frame: (4, 4) at its middle, in the root link's frame: x is forward, and y to the left.
        half_track: in metres.
        signs: for the left wheel and the right, 1 if a positive angle rolls forward, or else -1.
    """

    frame: Matrix
    half_track: float
    signs: Vector


def _frames(urdf: Urdf) -> dict[str, Matrix]:
    tree = KinematicTree(urdf, [])
    return dict(zip(tree.links, tree.frames(np.zeros(0)), strict=True))


def axle(urdf: Urdf, wheels: Sequence[str]) -> Axle | None:
    """Return the axle of a left and a right joint, if they turn about one level line."""
    frames, joints = _frames(urdf), [urdf.joints[name] for name in wheels]
    left, right = (_hub(urdf, joint, frames) for joint in joints)
    track = float(np.linalg.norm(left - right))
    if not track or any(joint.kind == "prismatic" for joint in joints):
        return None
    side = (left - right) / track
    axes = np.array([frames[joint.child][:3, :3] @ joint.axis for joint in joints])
    if max(abs(side[2]), np.abs(np.cross(axes, side)).max()) > ALIGNED:
        return None
    ahead = np.cross(side, [0, 0, 1]) / np.hypot(*side[:2])
    frame = np.eye(4)
    frame[:3] = np.column_stack([ahead, side, np.cross(ahead, side), (left + right) / 2])
    return Axle(frame, track / 2, np.sign(axes @ side))


def _round_parts(urdf: Urdf, joint: Joint, frames: dict[str, Matrix]) -> list[tuple[float, Vector]]:
    """Return the radius and the centre of each cylinder or sphere that turns on a joint's axis."""
    axis, on_axis = frames[joint.child][:3, :3] @ joint.axis, frames[joint.child][:3, 3]
    links = [k for k in urdf.xml.findall("link") if joint.name in urdf.carriers(k.get("name", ""))]
    for role in ("collision", "visual"):
        found = []
        for link, part in ((k, part) for k in links for part in k.findall(role)):
            frame = frames[link.get("name", "")] @ transform(origin(part))
            coaxial = bool(np.linalg.norm(np.cross(frame[:3, 2], axis)) < ALIGNED)
            radius = number(part, "geometry/sphere", "radius")
            radius += coaxial * number(part, "geometry/cylinder", "radius")
            if np.linalg.norm(np.cross(frame[:3, 3] - on_axis, axis)) < ALIGNED * radius:
                found.append((radius, frame[:3, 3]))
        if found:
            return found
    return []


def _hub(urdf: Urdf, joint: Joint, frames: dict[str, Matrix]) -> Vector:
    """Return the middle of a tyre, which may be well along the axis from its joint."""
    at_joint = (0.0, frames[joint.child][:3, 3])
    return max(_round_parts(urdf, joint, frames), key=lambda part: part[0], default=at_joint)[1]


def wheel_radius(urdf: Urdf, wheel: str) -> float | None:
    """Return the largest radius among a wheel's shapes. A mesh gives none."""
    parts = _round_parts(urdf, urdf.joints[wheel], _frames(urdf))
    return max((radius for radius, _ in parts), default=None)


def find_wheels(urdf: Urdf) -> tuple[str, str] | None:
    """Return the left and the right wheel of a robot that stands on these two alone."""
    carrying = {name for joint in urdf.moving for name in urdf.carriers(joint.parent)}
    wheels = [
        joint.name
        for joint in urdf.moving
        if joint.name not in carrying and not joint.mimic and joint.upper - joint.lower > 4 * np.pi
        if "wheel" in f"{joint.name} {joint.child}".lower() or wheel_radius(urdf, joint.name)
    ]
    pairs = [(pair, found) for pair in combinations(wheels, 2) if (found := axle(urdf, pair))]
    if len(wheels) != 2 or not pairs or urdf.from_root()[0] == WORLD:
        return None
    (one, other), found = pairs[0]
    # Two pendulums on one cart, or two rollers on one arm, are no wheels.
    if set.intersection(*(set(urdf.carriers(urdf.joints[name].parent)) for name in wheels)):
        return None
    if _has_caster(urdf, found, wheel_radius(urdf, one) or inf, wheels):
        return None
    side = found.frame[:3, 1]
    # ROS puts x forward and y to the left.
    return (one, other) if side[np.abs(side).argmax()] > 0 else (other, one)


def _has_caster(urdf: Urdf, found: Axle, radius: float, wheels: list[str]) -> bool:
    """Know a third support by its name, or as a ball that reaches the ground."""
    frames = _frames(urdf)
    for link in urdf.xml.findall("link"):
        name = link.get("name", "")
        if "caster" in name.lower() or "castor" in name.lower():
            return True
        for part in () if set(wheels) & set(urdf.carriers(name)) else link.findall("collision"):
            height = (frames[name] @ transform(origin(part)))[2, 3] - found.frame[2, 3]
            if height - number(part, "geometry/sphere", "radius") < -0.9 * radius:
                return True
    return False


def rolling(text: str, wheels: Sequence[str], radius: float, locked: Collection[str]) -> str:
    """Return the URDF whose free joints are travel, pitch and yaw, and whose wheels mimic those.

    It is exact while the robot heads along x. `RollingModel` makes it so for any heading.
    """
    urdf = parse_urdf(text)
    indices(wheels, [joint.name for joint in urdf.moving], "robot.wheels")
    joints = [urdf.joints[name] for name in wheels]
    # A report's copy of the description has been rewritten already.
    if all(joint.mimic and joint.mimic.leader == TRAVEL for joint in joints):
        return text
    found = _checked_axle(urdf, joints, locked)
    robot, half = deepcopy(urdf.xml), found.half_track
    robot[:] = [part for part in robot if part.tag not in ("ros2_control", "transmission")]
    limited = [with_all_limits(urdf, joint, locked) for joint in joints]
    force = 2 * min(joint.effort for joint in limited) / radius
    speed, share = radius * min(joint.velocity for joint in limited), TURNING_SHARE

    def add(joint: Joint, effort: float = inf, velocity: float = inf) -> Element:
        SubElement(robot, "link", name=joint.child)
        element = add_joint(robot, joint)
        SubElement(element, "axis", xyz=words(joint.axis))
        limits = {"effort": effort, "velocity": velocity}
        if joint.kind == "prismatic":
            limits |= {"lower": -FARTHEST, "upper": FARTHEST}
        SubElement(element, "limit", {k: words([v]) for k, v in limits.items() if v < inf})
        return element

    SubElement(robot, "link", name=WORLD)
    x, y, z = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    travel = Joint(TRAVEL, "prismatic", WORLD, "travel frame", axis=x)
    add(travel, (1 - share) * force, (1 - share) * speed)
    add(Joint(PITCH, "continuous", "yaw frame", "pitch frame", axis=y))
    turning = Joint(YAW, "continuous", "axle frame", "yaw frame", axis=z)
    add(turning, share * force * half, share * speed / half)
    rolled = add(Joint("pitch rolling", "prismatic", "travel frame", "axle frame", axis=x))
    SubElement(rolled, "mimic", joint=PITCH, multiplier=words([radius]))
    body = np.linalg.inv(found.frame).astype(float)
    place = Origin(tuple(body[:3, 3]), roll_pitch_yaw(body[:3, :3]))
    add_joint(robot, Joint("body mount", "fixed", "pitch frame", urdf.from_root()[0], place))
    for joint, sign, side in zip(joints, found.signs, (-1, 1), strict=True):
        # A mimic has one leader, so each wheel becomes two joints on one axis.
        between = f"{joint.name} frame"
        robot[:] = [p for p in robot if (p.tag, p.get("name")) != ("joint", joint.name)]
        outer = Joint(
            f"{joint.name} yaw", "continuous", joint.parent, between, joint.origin, joint.axis
        )
        inner = add_joint(robot, Joint(joint.name, "continuous", between, joint.child))
        SubElement(inner, "axis", xyz=words(joint.axis))
        for element, leader, ratio in ((add(outer), YAW, side * half), (inner, TRAVEL, 1)):
            SubElement(element, "mimic", joint=leader, multiplier=words([sign * ratio / radius]))
            losses = {"damping": words([joint.damping]), "friction": words([joint.friction])}
            SubElement(element, "dynamics", losses)
    return tostring(robot, encoding="unicode")


def wheel_ratios(urdf: Urdf, wheels: Sequence[str]) -> Matrix:
    """Return (2, 2): each wheel's angle for a unit of travel and of yaw, in a rolling URDF."""
    mimics = [urdf.joints[name].mimic for wheel in wheels for name in (wheel, f"{wheel} yaw")]
    return np.reshape([mimic.multiplier for mimic in mimics if mimic], (2, 2))


def _checked_axle(urdf: Urdf, wheels: list[Joint], locked: Collection[str]) -> Axle:
    if WORLD in urdf.links:
        raise InvalidInput("robot.wheels is for a floating base, and this one is fixed to 'world'.")
    for name in {TRAVEL, PITCH, YAW} & set(urdf.joints):
        raise InvalidInput(f"a balancer's model needs the name '{name}'. Rename that joint.")
    legs = (urdf.joints[name] for wheel in wheels for name in urdf.carriers(wheel.parent))
    for leg in (leg for leg in legs if (leg.mimic.leader if leg.mimic else leg.name) not in locked):
        raise InvalidInput(f"'{leg.name}' carries a wheel. Add it to robot.locked.")
    if not (found := axle(urdf, [wheel.name for wheel in wheels])):
        raise InvalidInput(
            f"'{wheels[0].name}' and '{wheels[1].name}' do not turn about one level line. "
            "Check robot.wheels, and lock both legs in the same pose."
        )
    return found
