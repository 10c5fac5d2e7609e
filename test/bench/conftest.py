import pytest

from hpl_ros import Task
from hpl_ros.bench import Suite

# A mass on a line, for so short a time that a search for its best gains takes a moment.
SLIDER = """
robot: {a: [[0, 1], [0, 0]], b: [[0], [1]], joints: [x], rate: 20}
limits: {position: {x: [-3, 3]}}
simulation: {mass_scale: 1.15}
manoeuvre:
  duration: 3
  moves: [{at: 0, to: {x: 1}}]
gains:
  tolerances: {position: 1, velocity: 1, effort: 1}
"""


@pytest.fixture(scope="session")
def slider(tmp_path_factory):
    path = tmp_path_factory.mktemp("task") / "slider.yaml"
    path.write_text(SLIDER)
    return path


@pytest.fixture(scope="session")
def optima(tmp_path_factory):
    return tmp_path_factory.mktemp("optima")


@pytest.fixture(scope="session")
def suite(slider, optima):
    return Suite(Task.load(slider), "qr", "shipped", optima)
