"""Learners: ask and tell over plain vectors, with no robot, ROS or Qt."""

from hpl_ros.learners.factory import make_learner
from hpl_ros.learners.protocol import Answer, Learner, Pair, Search

__all__ = ["Answer", "Learner", "Pair", "Search", "make_learner"]
