"""`hpl check`."""

from math import inf
from typing import TYPE_CHECKING

import click

from hpl_ros.cli.settings_args import SettingsCommand, given_settings, settings_argument
from hpl_ros.common.tables import gains_by_state, text_table
from hpl_ros.errors import InvalidInput, UnstableGains

if TYPE_CHECKING:
    from hpl_ros.robot.margins import Margins
    from hpl_ros.robot.task import Task
    from hpl_ros.study.settings import Settings

SLOWEST_POLES = 16


@click.command("check", cls=SettingsCommand)
@click.argument("task")
@settings_argument
def command(task: str, settings: tuple[str, ...]) -> None:
    """Verify a task and its model, and print the starting gains' poles and margins.

    TASK is a shipped task's name or a task file. space:= and robot:= choose what is checked.
    With robot:=hardware it also listens to the robot and reads its controller, moving nothing.
    For a task with no model, it runs the function or the command with the starting values.
    """
    from hpl_ros.cli.check_parameters import check_parameters
    from hpl_ros.common.arrays import rms
    from hpl_ros.common.plugins import is_plugin
    from hpl_ros.robot.diagnosis import set_point_warnings
    from hpl_ros.robot.draft.warnings import cautions
    from hpl_ros.robot.margins import margins
    from hpl_ros.robot.model.matrix_plant import sampling_warnings
    from hpl_ros.robot.spaces import make_space
    from hpl_ros.starters.kinds import starter_of
    from hpl_ros.starters.parameter_starter import ParameterStarter
    from hpl_ros.starters.robot_starter import RobotStarter
    from hpl_ros.study.settings import Settings

    chosen = Settings.parse(given_settings(task, settings), "settings")
    if chosen.gains:
        raise InvalidInput("`hpl check` looks at a task's own starting gains. Remove gains:=.")
    starter = starter_of(chosen)
    if isinstance(starter, ParameterStarter):
        check_parameters(starter, chosen)
        return
    assert isinstance(starter, RobotStarter)
    loaded = starter.task
    if is_plugin(chosen.robot):
        loaded = loaded.with_simulator(chosen.robot)
    body = loaded.body
    click.echo(
        f"{loaded.name}: K is {len(body.actuators)} x {len(loaded.columns)} (actuators x states), "
        f"at {1 / body.dt:g} Hz."
    )
    for caution in sampling_warnings(loaded.spec.robot):
        click.echo(f"warning: {caution}", err=True)
    click.echo(_controller(loaded))
    click.echo(_tables(margins(loaded, loaded.start_gains)))

    space = make_space(loaded, chosen.space)
    labels = ", ".join(space.labels[:24]) + ", ..." * (len(space.labels) > 24)
    name = chosen.space or loaded.spec.gains.space
    click.echo(f"\nKnobs of the {name} space ({len(space.labels)}): {labels}")

    runs = [loaded.perform(loaded.start_gains, scenario=name) for name in loaded.scenarios]
    for caution in cautions(loaded, runs[0]) + set_point_warnings(loaded, runs[0]):
        click.echo(f"warning: {caution}", err=True)
    for run in runs:
        if run.aborted:
            keys = {"nominal": "manoeuvre", "closing": "closing_manoeuvre"}
            key = keys.get(run.scenario, f"scenario '{run.scenario}'")
            raise UnstableGains(
                f"The starting gains do not finish the {key}: at {run.time[-1]:.2f} s, "
                f"{run.aborted}. Make it gentler, or start from other gains."
            )
    simulated, predicted = (
        rms(run.output_error) for run in (runs[0], *loaded.preview(loaded.start_gains[None]))
    )
    click.echo(
        f"The start finishes the manoeuvre. Its RMS position error is {simulated:.3g} in "
        f"simulation, and {predicted:.3g} on the linear model."
    )
    if chosen.live:
        _check_live(chosen, name)


def _check_live(settings: "Settings", space: str) -> None:
    from hpl_ros.nodes.comm.graph import require_ros
    from hpl_ros.starters.problems import load_hardware_config

    config = load_hardware_config(settings)
    config.require_space(space)
    if config.rehearsal:
        click.echo("The hardware section is sound. Arming checks the simulated robot itself.")
        return
    require_ros()

    from hpl_ros.cli.check_parameters import print_findings
    from hpl_ros.nodes.hardware.cli_client import check_robot

    print_findings(check_robot(config, settings))


def _controller(task: "Task") -> str:
    """Describe what the task's controller has besides K, and then K if it is small."""
    body, structure = task.body, task.structure
    unmeasured = [i for i in range(structure.layout.states) if i not in structure.measured]
    lines = [
        f"{what}: {', '.join(body.states[i] for i in states)}."
        for what, states in (
            ("Integral action on", structure.layout.integrated),
            (f"A Kalman filter at {structure.bandwidth:g} rad/s estimates", unmeasured),
            ("These positions do not matter, and need no gain", body.ignorable),
        )
        if states
    ]
    lines += ["The robot cancels its own gravity."] * body.compensates
    columns = gains_by_state(task.start_gains.tolist(), task.columns)
    if rows := [(name, *(f"{round(k, 9) + 0:.5g}" for k in gains)) for name, gains in columns]:
        lines += ["", "The starting K, transposed:", text_table(("", *body.actuators), rows)]
    return "\n".join(lines)


def _tables(found: "Margins") -> str:
    count = len(found.poles)
    some = f" ({SLOWEST_POLES} of {count})" * (count > SLOWEST_POLES)
    poles = [
        (
            f"{pole.real:.3f}",
            f"+/-{pole.imaginary:.3f}" if pole.imaginary else "",
            f"{pole.frequency:.2f}",
            f"{pole.damping:.2f}",
        )
        for pole in found.poles[:SLOWEST_POLES]
    ]
    loops = [
        (
            loop.actuator,
            f"{loop.least_gain:.2f} to {_any(loop.most_gain)}",
            _any(loop.phase),
            _any(1000 * loop.delay),
        )
        for loop in found.loops
    ]
    lines = ["", f"Poles of the starting gains, slowest first{some}:"]
    lines += [text_table(("real", "imaginary", "Hz", "damping"), poles, names=0)]
    if loops:
        lines += ["", "Margins, one loop at a time, at the worst pose:"]
        lines += [text_table(("", "gain factor", "phase, deg", "delay, ms"), loops)]
        lines += [f"Disk margin, all loops at once: {found.disk:.2f}"]
    return "\n".join(lines)


def _any(margin: float) -> str:
    return "any" if margin == inf else f"{margin:.1f}"
