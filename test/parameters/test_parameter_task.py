import json

import numpy as np
import pytest

from hpl_ros import Performance
from hpl_ros.errors import InvalidInput, StudyError
from hpl_ros.parameters.columns import as_performance, from_series, signals_of
from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.problem import load_problem
from hpl_ros.starters.resolve import complete
from hpl_ros.trial import Trial

KP = {"name": "kp", "start": 1, "range": [0.1, 10]}


def task_of(*parameters, outputs=("y",), **sections):
    parameters, signals = list(parameters or [KP]), {"outputs": list(outputs)}
    return ParameterTask.from_sections("task", parameters=parameters, signals=signals, **sections)


def test_a_coordinate_is_a_share_of_its_range_on_its_scale():
    space = task_of(
        KP | {"scale": "log"},
        {"name": "offset", "start": 2, "range": [0, 8]},
        {"name": "horizon", "start": 5, "range": [5, 15], "integer": True},
    ).space
    assert space.values(space.start).values == {"kp": 1, "offset": 2, "horizon": 5}
    assert np.allclose(space.bounds, [[-0.5, -0.25, 0], [0.5, 0.75, 1]])
    values = space.values(np.array([0.25, 0.5, 0.37])).values
    assert values == pytest.approx({"kp": 10**0.5, "offset": 6, "horizon": 9})
    assert type(values["horizon"]) is int
    assert space.values(np.full(3, 1e6)).values == pytest.approx(
        {"kp": 10, "offset": 8, "horizon": 15}
    )


def test_each_node_gets_its_own_parameters_and_whole_arrays():
    entry = {"name": "stiffness[1]", "start": 2, "range": [1, 9], "array": [1, 2, 3]}
    space = task_of(KP, KP | {"node": "right"}, entry, node="left").space
    assert space.by_node({"/left:kp": 4, "/right:kp": 5, "stiffness[1]": 7}) == {
        "/left": {"kp": 4, "stiffness": [1, 7, 3]},
        "/right": {"kp": 5},
    }


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"parameters": [KP | {"start": 20}]}, "outside its range"),
        ({"parameters": [KP | {"range": [0, 2], "scale": "log"}]}, "above 0"),
        ({"parameters": [KP | {"integer": True}]}, "whole numbers"),
        ({"parameters": [KP, KP]}, "used twice"),
        ({"parameters": [KP | {"name": "k[0]", "node": "n"}]}, "all of today's values"),
        ({"path": {"x": "y", "y": "yy"}}, "Did you mean 'y'"),
        ({"requirements": {"overshoot": {"z": 0.1}}}, "'z'"),
        ({"requirements": {"phase_margin": 30}}, "not known here"),
        ({"requirements": {"peak_effort": 3}}, "there is none"),
        ({"trial": {"command": "true"}}, "exactly one"),
        ({"trial": {"python": "absent.py:run"}}, "not a file"),
        ({"trial": {"python": None, "command": "true {gian}"}}, "Did you mean 'gain'"),
        ({"trial": {"python": None, "command": "true > {output}"}}, "no shell"),
        ({"trial": {"python": None, "command": "bash -lc 'sim {gain}'"}}, "shell's script"),
        ({"trial": {"python": None, "command": "lag.py {output}"}}, "python3 lag.py"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(write_task, changes, words):
    with pytest.raises(InvalidInput, match=words):
        complete({"task": str(write_task(**changes))})


def test_a_record_names_nothing_to_run(write_task):
    record = json.dumps(ParameterProblem(ParameterTask.load(write_task())).record())
    assert "lag.py" not in record
    stored = load_problem(json.loads(record))
    with pytest.raises(StudyError, match="runs nothing"):
        stored.runner(Trial(stored.parameters(stored.start), 0))


def test_uneven_samples_are_resampled_and_a_step_stays_a_step():
    time = 100 + np.array([0, 0.1, 0.1, 0.7, 0.4, 1.0])
    columns = {
        "y": (time, 2 * (time - 100)),
        "y_reference": (np.array([99, 100.3]), np.array([0, 1.0])),
    }
    run = from_series(columns, task_of())
    assert run.time == pytest.approx([0, 0.25, 0.5, 0.75, 1])
    assert run.state[:, 0] == pytest.approx(2 * run.time)
    assert run.reference[:, 0].tolist() == [0, 0, 1, 1, 1]


@pytest.mark.parametrize("time", [[0, 1, 2, 3], [0, 1.9, 2, 3]])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_an_absurd_value_aborts_the_run_where_it_comes(time, value):
    run = as_performance({"time": time, "y": [0, 1, value, 1]}, task_of())
    assert run.aborted.startswith("y was")
    assert run.time.tolist() == [0, 1]


def test_leaving_the_limits_aborts_the_run():
    task = task_of(outputs=[{"name": "y", "limits": [-1, 2]}])
    run = as_performance({"time": [0, 1, 2, 3], "y": [0, 1, 3, 1]}, task)
    assert run.aborted == "y left its limits at 2 s"


def test_an_unnamed_column_is_a_rate_only_if_it_is_a_derivative():
    time = np.linspace(0, 3, 50)

    def roles(second):
        state = np.column_stack([np.sin(time), second])
        return [each.role for each in signals_of(Performance(time, state, 0 * state, state)).state]

    assert roles(np.cos(time)) == ["output", "rate"]
    assert roles(time) == ["output", "output"]
