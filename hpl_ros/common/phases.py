"""What a live robot is doing, as its supervisor and the wire messages both name it."""

from typing import Literal

Phase = Literal[
    "disarmed",
    "checking",
    "arming",
    "waiting",
    "homing",
    "holding",
    "settling",
    "idle",
    "resetting",
    "performing",
    "stopping",
]
