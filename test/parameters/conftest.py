import json
import sys
from textwrap import dedent, indent

import pytest

from hpl_ros.starters.parameter_starter import ParameterStarter
from hpl_ros.study.settings import Settings

GAIN = {"name": "gain", "start": 1, "range": [0.1, 10], "scale": "log"}
SIGNALS = {"outputs": [{"name": "y", "reference": 1}]}
FUNCTION = """\
import os, pathlib, time
import numpy as np
from hpl_ros import Performance

def run(p, seed):
    t = np.linspace(0, 4, 41)
{}
    return {{"time": t, "y": 1 - np.exp(-p["gain"] * t)}}
"""
COMMAND = """\
import math, os, subprocess, sys, time
gain, output = float(sys.argv[1]), sys.argv[2]
{}
rows = [f"{{i / 10}},{{1 - math.exp(-gain * i / 10)}}" for i in range(41)]
open(output, "w").write("\\n".join(["time,y", *rows]))
"""


@pytest.fixture
def write_task(tmp_path):
    """Write a first-order lag as a function or a command. `code` runs before it returns."""

    def write(kind="python", code="", trial=None, **sections):
        if kind == "python":
            (tmp_path / "lag.py").write_text(FUNCTION.format(indent(dedent(code), "    ")))
            how = "lag.py:run"
        else:
            (tmp_path / "lag.py").write_text(COMMAND.format(dedent(code)))
            how = [sys.executable, "-S", "lag.py", "{gain}", "{output}"]
        task = {"parameters": [GAIN], "signals": SIGNALS, "trial": {kind: how} | (trial or {})}
        (tmp_path / "lag.yaml").write_text(json.dumps(task | sections))
        return tmp_path / "lag.yaml"

    return write


@pytest.fixture
def local_trial(write_task):
    return lambda *given, **named: (
        ParameterStarter(Settings(task=str(write_task(*given, **named)))).trial
    )
