"""Learners: ask and tell over plain vectors, with no robot, ROS or Qt."""

from hpl_ros.feedback import Answer
from hpl_ros.learners.factory import make_learner
from hpl_ros.learners.protocol import Learner, Pair, Question, Search

__all__ = ["Answer", "Learner", "Pair", "Question", "Search", "make_learner"]
