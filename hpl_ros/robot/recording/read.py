"""Turning a recording's file into the table that a task keeps."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path

import numpy as np

from hpl_ros.common.bags import is_bag
from hpl_ros.common.schema import MOST_VALUES
from hpl_ros.errors import InvalidInput
from hpl_ros.robot.recording.bag import read_bag
from hpl_ros.robot.recording.csv_recording import read_csv
from hpl_ros.robot.recording.samples import Recording, from_joint_states
from hpl_ros.robot.spec.task import RecordingSpec

# A table too large for a task is thinned to this many values, which leaves room for others.
THINNED_VALUES = MOST_VALUES // 4
# A column may begin late or end early by this many seconds in all.
LONGEST_END_GAP = 0.5


def read_recording(path: Path, joints: Sequence[str], spec: RecordingSpec) -> Recording:
    """Return what a CSV file or a bag says of these joints: positions, velocities and efforts."""
    if is_bag(path):
        recording = from_joint_states(read_bag(path, spec.topic), joints)
    else:
        recording = read_csv(path, joints, spec)
    if not set(joints) & set(recording.columns):
        raise InvalidInput(
            f"{path} has no positions of this robot's joints. Name them {', '.join(joints):.400}."
        )
    return recording


def with_table(spec: RecordingSpec, path: Path, joints: Sequence[str]) -> RecordingSpec:
    """Return the recording with the times and positions of its file, in place of the file."""
    recording = read_recording(path, joints, spec)
    names = [name for name in recording.columns if name in [*joints, "time"]]
    time, table = recording.columns["time"], np.column_stack([recording.columns[n] for n in names])
    for name, column in zip(names, table.T, strict=True):
        gaps = np.isnan(column)
        if gaps.all() or np.ptp(time) - np.ptp(time[~gaps]) > LONGEST_END_GAP:
            raise InvalidInput(
                f"{path} has no numbers for '{name}' at its start or its end. "
                "Remove those rows, or the column."
            )
        # A gap that spans a wrap from pi to -pi is filled on one side, not through zero.
        before = np.interp(time, time[~gaps], np.arange((~gaps).sum())).astype(int)
        jumps = np.append(np.abs(np.diff(column[~gaps])) > np.pi, False)[before]
        between = np.interp(time, time[~gaps], column[~gaps])
        column[gaps] = np.where(jumps, column[~gaps][before], between)[gaps]
    if (values := table.size + len(table)) > MOST_VALUES:
        table = np.vstack([table[: -1 : ceil(values / THINNED_VALUES)], table[-1]])
    return spec.copy(
        update={
            "file": None,
            "topic": None,
            "time_unit": None,
            "angles": "rad" if recording.angles_stated else spec.angles,
            "columns": names,
            "rows": table.tolist(),
        }
    )
