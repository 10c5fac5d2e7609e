import pytest

import hpl_ros
from hpl_ros import make_learner
from hpl_ros.common.builtin_names import LEARNERS


@pytest.mark.parametrize("name", [name for name in LEARNERS if name != "auto"])
def test_every_learner_that_the_help_lists_can_be_made(name):
    learner = hpl_ros.make_learner(name, start=[0.0], radius=1)
    assert type(learner).__name__.lower() == f"{name}learner"


@pytest.mark.parametrize("name", hpl_ros.__all__)
def test_every_top_level_name_can_be_imported(name):
    assert getattr(hpl_ros, name).__name__ == name


def test_a_plug_in_may_choose_its_scenario(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from hpl_ros import Pair\n"
        "class Mine:\n"
        "    def __init__(self, search): pass\n"
        "    def ask(self): return Pair([0.0], [1.0], 'loaded')\n"
    )
    assert (
        make_learner(f"{tmp_path}/mine.py:Mine", start=[0.0], radius=1).ask().scenario == "loaded"
    )
