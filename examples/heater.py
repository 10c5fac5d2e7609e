"""A PI controller on a heater with dead time, as the function of a task with no model."""

import numpy as np

PERIOD = 0.5  # seconds
DURATION = 120.0
GAIN = 0.6  # kelvin per percent of power
TIME_CONSTANT = 20.0  # seconds
DEAD_TIME = 4.0  # seconds
ROOM = 20.0  # degrees Celsius
SENSOR_NOISE = 0.05  # kelvin


def run(parameters: dict[str, float], seed: int) -> dict[str, np.ndarray]:
    """Heat to 45 degrees, and then to 35."""
    time = np.arange(0, DURATION, PERIOD)
    target = np.where(time < 70, 45.0, 35.0)
    noise = np.random.default_rng(seed).normal(0, SENSOR_NOISE, len(time))
    temperature, integral = ROOM, 0.0
    temperatures, powers = [], [0.0] * round(DEAD_TIME / PERIOD)
    for measured_target in (target - noise).tolist():
        error = measured_target - temperature
        wanted = parameters["kp"] * (error + integral / parameters["integral_time"])
        powers.append(min(max(wanted, 0.0), 100.0))
        # Anti-windup: the integral rests while the power is at a limit.
        integral += PERIOD * error * (powers[-1] == wanted)
        arriving = powers[len(temperatures)]
        temperatures.append(temperature)
        temperature += PERIOD / TIME_CONSTANT * (ROOM + GAIN * arriving - temperature)
    power = np.array(powers[-len(time) :])
    return {"time": time, "temperature": np.array(temperatures), "target": target, "power": power}
