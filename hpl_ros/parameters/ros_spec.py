"""The schema of `trial.ros`: a trial on running nodes."""

from hpl_ros.common.schema import Schema


class RosTrialSpec(Schema):
    """`simulation` says that no real robot moves, so that runs which nobody judges are allowed."""

    simulation: bool = False
