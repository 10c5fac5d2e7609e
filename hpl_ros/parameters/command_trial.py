"""A `command` trial: a program that is given the values, and writes a CSV file or a bag."""

import json
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from hpl_ros.common.ros_parameters import ANY_NODE, write_nodes
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.parameters.output_files import read_output
from hpl_ros.parameters.process import GuardedProcess, how_it_ended
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance

# Each is a {PLACEHOLDER}, and an environment variable such as HPL_OUTPUT.
GIVEN = ("output", "seed", "parameters", "params_file")
SHELLS = ("sh", "bash", "dash", "zsh", "ksh", "fish", "csh", "tcsh")
SHELL_SYNTAX = ("|", "||", "&&", "&", ";", "<", ">", ">>", "2>", "2>&1")
_PLACEHOLDER = re.compile(r"(?<!\$)\{([\w/][\w./:\[\]-]*)\}")


def checked_command(task: ParameterTask) -> list[str]:
    """Return the task's command, with the program's full path. Nothing is run."""
    assert task.trial and task.trial.command
    program, *arguments = words = task.trial.command
    known = [*task.space.entries, *GIVEN]
    for name in (name for word in words for name in _PLACEHOLDER.findall(word)):
        if name not in known:
            raise InvalidInput(
                f"trial.command has {{{name}}}, which is not known. {choices(name, known)}"
            )
        if known.count(name) > 1:
            raise InvalidInput(
                f"{{{name}}} in trial.command has two meanings. Rename the parameter."
            )
    for word in set(SHELL_SYNTAX).intersection(words):
        raise InvalidInput(f"trial.command has '{word}', but no shell runs it. Put it in a script.")
    _require_no_value_in_a_script(words)
    local = task.file(program)
    if found := shutil.which(str(local) if "/" in program else program):
        return [str(Path(found).absolute()), *arguments]
    if local.is_file():
        raise InvalidInput(
            f"trial.command cannot run {program} as it is. Name its interpreter first, as in "
            f"`python3 {program}`, or make it executable and write ./{Path(program)}."
        )
    raise InvalidInput(
        f"trial.command names '{program}', which is not on PATH or in {task.folder}."
    )


def _require_no_value_in_a_script(words: list[str]) -> None:
    shell = next((i for i, word in enumerate(words) if Path(word).name in SHELLS), len(words))
    rest = words[shell + 1 :]
    for place, word in enumerate(rest):
        if re.fullmatch(r"-[a-z]*c[a-z]*", word):
            script = next((each for each in rest[place:] if not each.startswith("-")), "")
            if _PLACEHOLDER.search(script):
                raise InvalidInput(
                    "trial.command would put a value into a shell's script. Give it after the "
                    'script, as an argument, or use "$HPL_PARAMETERS" and "$HPL_OUTPUT".'
                )
        if not word.startswith("-"):
            return


class CommandTrial:
    """Implements `Executor`. Each run has a new process and a new temporary folder."""

    def __init__(self, task: ParameterTask, timeout: float) -> None:
        self._task, self._timeout, self._command = task, timeout, checked_command(task)
        self._process: GuardedProcess | None = None
        self.seconds = 0.0

    def perform(self, values: dict[str, float], seed: int) -> Performance:
        with TemporaryDirectory(prefix="hpl-trial-", ignore_cleanup_errors=True) as scratch:
            folder, began = Path(scratch), perf_counter()
            process = self._process = self._started(folder, values, seed)
            try:
                status = process.wait(self._timeout)
            finally:
                process.stop()
            self.seconds = perf_counter() - began
            if status != 0:
                raise process.failure(f"the command {how_it_ended(status, self._timeout)}")
            # The program may have added a suffix.
            written = sorted(folder.glob("output*"))
            if not written:
                raise process.failure("the command wrote nothing to {output}, which is $HPL_OUTPUT")
            try:
                return read_output(written[0], self._task)
            except InvalidInput as error:
                reason = str(error).replace(str(written[0]), "the command's output")
                raise process.failure(reason) from None

    def stop(self) -> None:
        if process := self._process:
            process.stop()

    def _started(self, folder: Path, values: dict[str, float], seed: int) -> GuardedProcess:
        plain, for_ros = folder / "parameters.json", folder / "parameters.yaml"
        plain.write_text(json.dumps(values), encoding="utf-8")
        nodes = self._task.space.by_node(values)
        write_nodes(for_ros, "", {node or ANY_NODE: each for node, each in nodes.items()})
        given = dict(zip(GIVEN, map(str, (folder / "output", seed, plain, for_ros)), strict=True))
        texts = {name: _number(value) for name, value in values.items()} | given
        words = [_PLACEHOLDER.sub(lambda found: texts[found[1]], word) for word in self._command]
        environment = {f"HPL_{name.upper()}": text for name, text in given.items()}
        return GuardedProcess(words, self._task.folder, environment)


def _number(value: float) -> str:
    """Return every digit, with no exponent: argparse takes -1e-05 for an option."""
    return str(value) if isinstance(value, int) else np.format_float_positional(value, trim="0")
