"""Another simulator in PyBullet's place: the Furuta pendulum, from Lagrange's equations.

    hpl tune furuta robot:=examples/own_simulator.py:Furuta

The class is the mechanism alone. The task's drives, sensors, pushes and limits are put around it.
"""

import numpy as np

ARM_INERTIA = 0.00023  # kg m^2, about the motor
ARM_LENGTH = 0.09  # m
ROD_INERTIA = 0.000188  # kg m^2, about its pivot
ROD_MASS = 0.025  # kg
ROD_CENTRE = 0.075  # m, from its pivot
DAMPING = np.array([0.0003, 0.00001])  # N m s
GRAVITY = 9.81


class Furuta:
    def __init__(self, task):
        """`task.body` names the `states` and the `inputs`; `task.urdf` is the URDF's text."""
        self.dt = task.body.dt

    def reset(self, state):
        """Put the robot in a state: every position, then every velocity."""
        self.state = state

    def step(self, effort):
        """Hold a torque on each joint, driven or not, for one period. Return the new state."""
        middle = self.state + self.dt / 2 * slope(self.state, effort)
        self.state = self.state + self.dt * slope(middle, effort)
        return self.state


def slope(state, effort):
    _, rod, arm_speed, rod_speed = state
    sin, cos = np.sin(rod), np.cos(rod)
    coupling = ROD_MASS * ARM_LENGTH * ROD_CENTRE
    turning = ARM_INERTIA + ROD_MASS * ARM_LENGTH**2 + ROD_INERTIA * sin**2
    inertia = [[turning, -coupling * cos], [-coupling * cos, ROD_INERTIA]]
    bias = [
        2 * ROD_INERTIA * sin * cos * arm_speed * rod_speed + coupling * sin * rod_speed**2,
        -ROD_INERTIA * sin * cos * arm_speed**2 - ROD_MASS * GRAVITY * ROD_CENTRE * sin,
    ]
    return np.append(state[2:], np.linalg.solve(inertia, effort - bias - DAMPING * state[2:]))
