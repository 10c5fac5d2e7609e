"""Recordings, as people save them."""

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from hpl_ros.errors import InvalidInput

TIME = np.linspace(0, 2, 21)
FIRST, SECOND = 0.3 * TIME, 1 - 0.25 * TIME
EPOCH = 1_800_000_000


@pytest.fixture
def follow(make_task, serial, tmp_path):
    """Return the reference of two continuous joints that follow a file's text."""

    def reference(text=None, duration=2, **keys):
        if text:
            (tmp_path / "motion.csv").write_text(text, encoding="utf-8")
        recording = {"file": "motion.csv", "smoothing": 0} | keys
        manoeuvre = {"duration": duration, "recording": recording}
        task = make_task(serial({}, {"at": "0 0 1"}), robot={"rate": 10}, manoeuvre=manoeuvre)
        return task.plan().reference[:, :2]

    return reference


def lines(header, row):
    values = zip(TIME.tolist(), FIRST.tolist(), SECOND.tolist(), strict=True)
    return "\n".join([header, *(row(*each) for each in values)]) + "\n"


def stamp(t):
    return EPOCH * 10**9 + round(t * 1e9)


FORMS = {
    "numpy": lines("# time j0 j1", "{:.18e} {:.18e} {:.18e}".format),
    "extra columns": lines("J1,note,Time,J0,j0_velocity", "{2},ok,{0},{1},9".format),
    "title": lines("Run 7, time trial\n\n% by me\ntime,j0,j1,", "{},{},{},".format),
    "german": lines("time;j0;j1", lambda *row: ";".join(map(str, row)).replace(".", ",")),
    "units": lines(
        "Time (ms)\tj0 [deg]\tj1_rad", lambda t, a, b: f"{1e3 * t}\t{np.degrees(a)}\t{b}"
    ),
    "row of units": lines("time,j0,j1\nsec,rad,deg", lambda t, a, b: f"{t},{a},{np.degrees(b)}"),
    "units twice": lines(
        "time (s),j0_rad,j1 [deg]\nsec,-,deg", lambda t, a, b: f"{t},{a},{np.degrees(b)}"
    ),
    "wide brackets": lines(
        "time\uff08s\uff09,j0,j1\uff08deg\uff09", lambda t, a, b: f"{t},{a},{np.degrees(b)}"
    ),
    "repeated stamps": lines("time,j0,j1", "{0},{1},{2}\n{0},{1},{2}".format),
    "nanoseconds": lines("time,j0,j1", lambda t, a, b: f"{stamp(t)},{a},{b}"),
    "plotjuggler": lines(
        "__time,/imu/x,/joint_states/j0/effort,/joint_states/j0/position,/joint_states/j1/position",
        lambda t, a, b: f"{EPOCH + t},,5,{a},{b}" + f"\n{EPOCH + t + 0.05},1,,," * (t < 2),
    ),
    "echo": lines(
        "A message was lost!!!",
        lambda t, a, b: "{},{},,j1,tool,j0,{},7,{},0,0,0,nan,nan,nan".format(
            *divmod(stamp(t), 10**9), b, a
        ),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_reference(follow, form):
    assert follow(FORMS[form]) == pytest.approx(np.column_stack([FIRST, SECOND]), abs=1e-5)


def test_a_column_with_two_different_units_is_refused(follow):
    with pytest.raises(InvalidInput, match="'deg' below it"):
        follow(lines("time,j0 (rad),j1\ns,deg,rad", "{},{},{}".format))


def test_a_file_with_no_header_takes_its_names_and_units_from_the_task(follow):
    text = lines("", lambda t, a, b: f"{1e3 * t},{np.degrees(a)}")
    reference = follow(text, columns=["time", "j1"], time_unit="ms", angles="deg")
    assert reference == pytest.approx(np.column_stack([0 * TIME, FIRST]))


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
def test_a_bag_is_read_by_its_messages_own_stamps(follow, tmp_path, storage):
    store, kind = get_typestore(Stores.ROS2_HUMBLE), "sensor_msgs/msg/JointState"
    with Writer(tmp_path / "bag", version=8, storage_plugin=storage) as bag:
        for topic, sign in (("/joint_states", 1), ("/leader", -1)):
            connection = bag.add_connection(topic, kind, typestore=store)
            for row, t in enumerate(TIME):
                time = store.types["builtin_interfaces/msg/Time"](*divmod(stamp(t), 10**9))
                header, none = store.types["std_msgs/msg/Header"](time, ""), np.empty(0)
                position = sign * np.array([SECOND[row], FIRST[row]])
                message = store.types[kind](header, ["j1", "j0"], position, none, none)
                bag.write(connection, row, store.serialize_cdr(message, kind))
    expected = np.column_stack([FIRST, SECOND])
    assert follow(file="bag") == pytest.approx(expected)
    assert follow(file="bag", topic="leader") == pytest.approx(-expected)
    with pytest.raises(InvalidInput, match="Choose from: /joint_states, /leader"):
        follow(file="bag", topic="/other")


def test_a_table_too_large_for_a_task_is_thinned(follow):
    rows = "\n".join(f"{i / 1000},{i / 1e5},0" for i in range(130_001))
    reference = follow(f"time,j0,j1\n{rows}", duration=130)
    assert reference[:, 0] == pytest.approx(np.linspace(0, 1.3, 1301))


@pytest.mark.parametrize(
    ("rows", "keys", "end"),
    [
        ("0,0\n1,4\n2,8", {}, 8),
        ("0,3\n0.1,3.1\n0.2,-3.1\n2,-3", {}, 2 * np.pi - 3),
        ("0,0\n2,4", {"turns": "counted"}, 4),
        ("0,0\n2,4", {"turns": "wrapped"}, 4 - 2 * np.pi),
        ("0,0\n2,45", {"angles": "rad"}, 45),
    ],
)
def test_turns_are_counted(follow, rows, keys, end):
    assert follow(f"time,j0\n{rows}", **keys)[-1, 0] == pytest.approx(end)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,j0\n0,0\n1,20\n2,45", "look like degrees. Add `angles: deg`"),
        ("time,j0\n0,0\n2,4", "wrapping is ambiguous"),
        ("time,j0\n0,0\n1500,1", "set its time_unit"),
        ("time,j0\n0,0\n1,5,0,25", "line 3.*decimal comma"),
        ("time,j0,j11\n0,0,0\n1,1,1", "column 'j11', and none for the joint 'j1'"),
        ("time,j0 (turns)\n0,0\n1,1", "'j0' is in 'turns'"),
        ("time,/a/j0/position,/b/j0/position\n0,0,0\n1,1,1", "set recording.topic"),
        ("time,j0\n#REF!,0\n1,1\n2,1", "line 2: '#REF!'"),
        ("time,other\n0,0\n1,1", "no positions of this robot's joints"),
        ("0,0\n1,1", "recording.columns"),
    ],
)
def test_what_is_unclear_is_named(follow, text, message):
    with pytest.raises(InvalidInput, match=message):
        follow(text)
