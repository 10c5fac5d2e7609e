"""Finding a point from advice that may be wrong, and deciding how far to trust a judge."""

from hpl_ros.teachers.environment import StochasticEnvironment
from hpl_ros.teachers.location import Location, OutOfAdvice, locate
from hpl_ros.teachers.maps import LinearMap, LogarithmicMap
from hpl_ros.teachers.trust import Trust, Verdict

__all__ = [
    "LinearMap",
    "Location",
    "LogarithmicMap",
    "OutOfAdvice",
    "StochasticEnvironment",
    "Trust",
    "Verdict",
    "locate",
]
