"""Learns the judge's taste over predicted motion, and searches the candidates against it."""

from hpl_ros.learners.taste.learner import TasteLearner

__all__ = ["TasteLearner"]
