"""Comparing learners on paired problems, by the regret that simulated judgments leave."""

from hpl_ros.bench.problem import Problem
from hpl_ros.bench.suites import SUITES, Suite, make_problems

__all__ = ["SUITES", "Problem", "Suite", "make_problems"]
