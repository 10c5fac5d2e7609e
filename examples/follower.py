"""Pure pursuit on a differential drive, as the command of a task with no model.

It needs only Python, and writes a CSV file. The run ends at the goal, so its length varies.
"""

import argparse
import csv
import math
import random
from itertools import pairwise
from pathlib import Path

PERIOD = 0.05  # seconds
LONGEST_RUN = 200.0
DRIVE_LAG = 0.35  # seconds
MOST_TURN_RATE = 1.5  # rad/s
POSITION_NOISE = 0.01  # m
GOAL_TOLERANCE = 0.15  # m
SPACING = 0.02  # m, between the points of the plan
CORNERS = [(0, 0), (2, 0), (2, 1.5), (4, 1.5), (5, 0.5), (6, 0.5)]


def plan() -> list[tuple[float, float]]:
    points = []
    for (x0, y0), (x1, y1) in pairwise(CORNERS):
        count = round(math.dist((x0, y0), (x1, y1)) / SPACING)
        points += [(x0 + (x1 - x0) * i / count, y0 + (y1 - y0) * i / count) for i in range(count)]
    return points


def follow(lookahead: float, speed: float, slowing: float, seed: int) -> list[list[float]]:
    points, noise = plan(), random.Random(seed)
    x = y = heading = velocity = turn_rate = 0.0
    nearest, rows = 0, []
    for step in range(round(LONGEST_RUN / PERIOD)):
        ahead = range(nearest, min(nearest + 50, len(points)))
        nearest = min(ahead, key=lambda i: math.dist(points[i], (x, y)))
        if (len(points) - nearest) * SPACING < GOAL_TOLERANCE:
            break
        goal = points[min(nearest + round(lookahead / SPACING), len(points) - 1)]
        dx, dy = (
            to - at + noise.gauss(0, POSITION_NOISE) for to, at in zip(goal, (x, y), strict=True)
        )
        curvature = 2 * (dy * math.cos(heading) - dx * math.sin(heading)) / (dx**2 + dy**2)
        forward = speed / (1 + slowing * abs(curvature))
        turn = min(max(forward * curvature, -MOST_TURN_RATE), MOST_TURN_RATE)
        rows.append([step * PERIOD, x, y, *points[nearest], forward, turn])
        velocity += PERIOD / DRIVE_LAG * (forward - velocity)
        turn_rate += PERIOD / DRIVE_LAG * (turn - turn_rate)
        x += PERIOD * velocity * math.cos(heading)
        y += PERIOD * velocity * math.sin(heading)
        heading += PERIOD * turn_rate
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("lookahead", "speed", "slowing"):
        parser.add_argument(f"--{name}", type=float, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    with given.output.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["time", "x", "y", "x_reference", "y_reference", "forward", "turn"])
        writer.writerows(follow(given.lookahead, given.speed, given.slowing, given.seed))
