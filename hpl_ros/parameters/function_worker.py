"""The process that calls a user's function: `python -m MODULE FILE.py:NAME DESCRIPTOR`.

It answers each (values, seed) with (result, error, seconds), and first says the same of loading.
"""

import random
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from time import perf_counter
from typing import Any

import numpy as np

from hpl_ros.common.plugins import blamed_on, load_plugin
from hpl_ros.errors import HplError, InvalidInput
from hpl_ros.parameters.columns import arrays_by_name
from hpl_ros.parameters.problem import Function
from hpl_ros.performance import Performance


def main() -> None:
    # `-m` puts the working folder first, where a user's control.py would hide the library.
    sys.path.append(sys.path.pop(0))
    name, connection = sys.argv[1], Connection(int(sys.argv[2]))
    try:
        function = load_plugin(name)
    except HplError as error:
        connection.send((None, _explained(error), 0.0))
        return
    connection.send((None, None, 0.0))
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(_call(function, name, *connection.recv()))


def _call(function: Function, name: str, values: dict[str, float], seed: int) -> tuple[Any, ...]:
    # So that a function which draws from the global generators is repeatable too.
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    began = perf_counter()
    try:
        with blamed_on(name):
            result = function(values, seed)
        seconds = perf_counter() - began
        # Only plain arrays are sent, since unpickling a user's class would import their code.
        if isinstance(result, Performance):
            aborted = str(result.aborted) if result.aborted else None
            parts = result.time, result.state, result.reference, result.effort
            return Performance(*parts, aborted, result.signals), None, seconds
        columns, aborted = arrays_by_name(result)
        return {**columns, "aborted": aborted}, None, seconds
    except InvalidInput as error:
        return None, f"{name}: {error}", 0.0
    except HplError as error:
        return None, _explained(error), 0.0


def _explained(error: HplError) -> str:
    """Print the user's part of any traceback, and return the message."""
    if cause := error.__cause__:
        frames = traceback.extract_tb(cause.__traceback__)
        own = [f for f in frames if "/hpl_ros/" not in f.filename and f.filename[0] != "<"]
        sys.stderr.writelines(traceback.format_list(own))
    return str(error)


if __name__ == "__main__":
    main()
