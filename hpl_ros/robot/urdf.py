"""Reading a URDF, and rewriting it so that PyBullet simulates what it says."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from math import inf, isfinite
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from hpl_ros.errors import InvalidInput
from hpl_ros.files import read_bytes

MOVING = ("revolute", "continuous", "prismatic")
INERTIA = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")


@dataclass(frozen=True)
class Joint:
    """A joint that moves. A limit that the file leaves out is infinite."""

    name: str
    kind: str
    lower: float
    upper: float
    effort: float
    velocity: float
    damping: float
    friction: float


def read_urdf(path: Path) -> str:
    """Return a URDF as text that depends neither on the file's encoding nor on its comments."""
    try:
        root = fromstring(read_bytes(path))
    except (ParseError, DefusedXmlException) as error:
        raise InvalidInput(f"{path} is not plain, well-formed XML: {error}.") from None
    if root.tag != "robot":
        raise InvalidInput(f"{path} is not a URDF: it starts with <{root.tag}>, not <robot>.")
    return tostring(root, encoding="unicode")


def find_mesh(filename: str, urdf_path: Path) -> Path | None:
    """Return the file that a mesh's `filename` means, or None if it is not on this machine."""
    scheme, _, name = filename.rpartition("://")
    places = [urdf_path.parent / name]
    if scheme in ("package", "model"):
        package, _, inside = name.partition("/")
        folder = find_package(package, urdf_path)
        places += [folder / inside] if folder else []
        # A description that was copied out of its package usually keeps its folders.
        places += [parent / inside for parent in urdf_path.parents[:3]]
    return next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113


def find_package(package: str, near: Path) -> Path | None:
    """Return a ROS package's folder: one around a file of the robot's, or an installed one."""
    places = [parent / package for parent in near.parents]
    for variable, share in (("AMENT_PREFIX_PATH", "share"), ("ROS_PACKAGE_PATH", "")):
        roots = filter(None, os.environ.get(variable, "").split(os.pathsep))
        places += [Path(root, share, package) for root in roots]
    return next((place for place in places if os.path.isdir(place)), None)  # noqa: PTH112


def moving_joints(urdf: str) -> list[Joint]:
    """Return the joints that move, in the file's order."""
    joints = []
    for element in fromstring(urdf).findall("joint"):
        name, kind = element.get("name", ""), element.get("type", "")
        if kind == "fixed":
            continue
        if kind not in MOVING:
            raise InvalidInput(
                f"joint '{name}' is {kind}. Only robots with a fixed base and "
                f"{', '.join(MOVING)} or fixed joints can be tuned."
            )
        lower, upper, effort, velocity = (
            _number(element, "limit", key) for key in ("lower", "upper", "effort", "velocity")
        )
        if kind == "continuous" or lower == upper:
            lower, upper = -inf, inf
        damping, friction = (_number(element, "dynamics", key) for key in ("damping", "friction"))
        joints.append(
            Joint(name, kind, lower, upper, effort or inf, velocity or inf, damping, friction)
        )
    return joints


def for_physics(urdf: str, locked: Collection[str], mass_scale: float) -> str:
    """Return only the masses and the joints, without shapes, stops or damping.

    The supervisor enforces limits, and PyBullet's own damping is unstable on light links.
    """
    source = fromstring(urdf)
    robot = Element("robot", name="robot")
    for link in source.findall("link"):
        # PyBullet gives a link with no <inertial> a kilogram.
        inertial = SubElement(SubElement(robot, "link", name=link.get("name", "")), "inertial")
        inertial.extend(link.findall("inertial/origin"))
        mass = mass_scale * _number(link, "inertial/mass", "value")
        SubElement(inertial, "mass", value=repr(mass))
        moments = {k: repr(mass_scale * _number(link, "inertial/inertia", k)) for k in INERTIA}
        SubElement(inertial, "inertia", moments)
    for joint in source.findall("joint"):
        name = joint.get("name", "")
        kind = "fixed" if name in locked else joint.get("type", "")
        copy = SubElement(robot, "joint", name=name, type=kind.replace("revolute", "continuous"))
        copy.extend(part for part in joint if part.tag in ("origin", "parent", "child", "axis"))
        if joint.find("axis") is None:
            SubElement(copy, "axis", xyz="1 0 0")
        SubElement(copy, "limit", lower="0", upper="-1", effort="0", velocity="0")
    return tostring(robot, encoding="unicode")


def _number(owner: Element, path: str, key: str) -> float:
    element = owner.find(path)
    text = "0" if element is None else element.get(key, "0")
    try:
        if isfinite(float(text)):
            return float(text)
    except ValueError:
        pass
    raise InvalidInput(
        f"{owner.tag} '{owner.get('name')}' has {key}=\"{text}\" in <{path}>. "
        "Write a finite number, with a decimal point."
    )
