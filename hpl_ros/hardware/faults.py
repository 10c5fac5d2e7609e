"""The exceptions that end an arming."""


class Fault(Exception):
    """Ends an arming with the safe action. The message says why. A run in progress is void."""


class LimitBreach(Fault):
    """A fault for which the gains in use may be to blame, so that their run counts as aborted."""


class NotFollowing(Fault):
    """The robot is not where its reference is, so the safe action must not hold that reference."""


class FollowingError(LimitBreach, NotFollowing):
    """The position error is too large."""


class RunFailure(Fault):
    """A step failed, or data stopped. The candidate is to blame only if that happens again."""
