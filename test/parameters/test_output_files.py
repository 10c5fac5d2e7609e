import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from hpl_ros.errors import InvalidInput
from hpl_ros.parameters.output_files import read_output
from hpl_ros.parameters.task import ParameterTask


def read(path, *outputs):
    parameters = [{"name": "k", "start": 1, "range": [0, 2]}]
    signals = {"outputs": list(outputs)}
    return read_output(
        path, ParameterTask.from_sections("t", parameters=parameters, signals=signals)
    )


@pytest.fixture
def csv(tmp_path):
    def write(text):
        (tmp_path / "output").write_text(text, encoding="utf-8")
        return read(tmp_path / "output", {"name": "lift", "unit": "m"})

    return write


@pytest.mark.parametrize(
    "text",
    [
        "time,lift\n0,0\n0.5,0.25\n1,0.5\n",
        "# t lift\n7 0\n7.5 0.25\n8 0.5\n",
        "\ufeffRun 3\r\nLift (mm);mode;Time (ms)\r\n0;up;0\r\n250,0;up;500\r\n500;up;1000\r\n",
    ],
)
def test_a_table_is_read_as_programs_and_spreadsheets_save_it(csv, text):
    run = csv(text)
    assert (run.time.tolist(), run.state[:, 0].tolist()) == ([0, 0.5, 1], [0, 0.25, 0.5])
    assert not run.aborted


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ("30,inf,0\n", "lift was"),
        ("30,-nan,0\n", "lift was"),
        ("30,,0\n60,,0\n", "lift has no values after 29 s"),
        ("30,1,1\n", "the command said so"),
    ],
)
def test_a_table_that_ends_badly_is_an_abort(csv, rest, reason):
    rows = "".join(f"{second},1,0\n" for second in range(30))
    assert csv(f"time,lift,aborted\n{rows}{rest}").aborted.startswith(reason)


def test_a_missing_column_is_named(csv):
    with pytest.raises(InvalidInput, match="Did you mean 'lifts'"):
        csv("time,lifts\n0,0\n1,1\n")


def test_fields_of_a_bag_are_read_each_at_its_own_rate(tmp_path):
    store = get_typestore(Stores.ROS2_HUMBLE)
    number, turn = "std_msgs/msg/Float64", "geometry_msgs/msg/Quaternion"
    with Writer(tmp_path / "bag", version=8) as bag:
        goal, pose = (
            bag.add_connection(topic, kind, typestore=store)
            for topic, kind in (("/goal", number), ("/base/turn", turn))
        )
        bag.write(goal, 10**18, store.serialize_cdr(store.types[number](0.7), number))
        for step in range(5):
            message = store.types[turn](0, 0, np.sin(0.05 * step), np.cos(0.05 * step))
            bag.write(pose, 10**18 + step * 10**8, store.serialize_cdr(message, turn))
    run = read(
        tmp_path / "bag", {"name": "a", "column": "/base/turn:yaw", "reference": "/goal:data"}
    )
    assert run.table() == pytest.approx(np.array([[t, t, 0.7] for t in np.arange(5) / 10]))
