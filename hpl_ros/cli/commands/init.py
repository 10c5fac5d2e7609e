"""`hpl init`."""

import shlex
from pathlib import Path

import click

from hpl_ros.cli.options import FILE
from hpl_ros.errors import InvalidInput, UnstableGains


@click.command("init")
@click.argument("robot", type=click.Path(path_type=Path), required=False)
@click.argument("words", nargs=-1, metavar="[NAME:=VALUE]...")
@click.option("--output", "-o", type=FILE, help="The task file to write. With --node, NAME.yaml.")
@click.option("--node", metavar="NAME", help="A running node whose parameters are to be tuned.")
@click.option(
    "--parameter",
    "patterns",
    multiple=True,
    metavar="PATTERN",
    help="Which of the node's, such as 'FollowPath.*lookahead*'. May be repeated.",
)
@click.option(
    "--actuated", multiple=True, metavar="JOINT...", help="The joints with motors, if not all."
)
@click.option("--fixed-base", is_flag=True, help="The base is bolted down, though it has limbs.")
@click.option("--upright", is_flag=True, help="Balance a pendulum, and do not let it hang.")
@click.option(
    "--rotor",
    multiple=True,
    metavar="[JOINT=]KG_M2",
    help="A rotor's inertia as its joint feels it, for every motor or for one. May be repeated.",
)
@click.option(
    "--wheel-radius",
    type=click.FloatRange(1e-3, 10),
    metavar="METRES",
    help="A balancer's, if its wheels are meshes.",
)
@click.option(
    "--controllers", type=FILE, help="A ros2_control YAML file, whose gains and rate are the start."
)
@click.option("--controller", metavar="NAME", help="Which of its controllers, if several fit.")
@click.option("--force", is_flag=True, help="Replace the task file if it exists.")
def command(
    robot: Path | None,
    words: tuple[str, ...],
    output: Path | None,
    node: str | None,
    patterns: tuple[str, ...],
    actuated: tuple[str, ...],
    fixed_base: bool,
    upright: bool,
    rotor: tuple[str, ...],
    wheel_radius: float | None,
    controllers: Path | None,
    controller: str | None,
    force: bool,
) -> None:
    """Draft a task file from a URDF or xacro file, with starting gains tried in simulation.

    NAME:=VALUE are a xacro file's arguments. ROBOT may also be a running robot's topic, such as
    /robot_description, whose URDF is then saved beside the task.

    With --node and no ROBOT, it drafts a task with no model from a running node.
    """
    for_robot = (robot, actuated, fixed_base, upright, rotor, wheel_radius, controllers, controller)
    if node and not any(for_robot):
        _draft_from_node(node, patterns, output, force)
        return
    if node or patterns:
        raise click.UsageError("--node takes only --parameter, --output and --force, and no ROBOT.")
    if not (robot and output):
        raise click.UsageError("Give ROBOT and --output, or --node.")

    from hpl_ros.robot.draft.controllers_file import read_gains
    from hpl_ros.robot.draft.in_use import with_gains_in_use
    from hpl_ros.robot.draft.search import draft_task
    from hpl_ros.robot.draft.warnings import cautions
    from hpl_ros.robot.draft.write import task_text
    from hpl_ros.study.settings import assignments

    output = output.expanduser()
    for source in filter(None, (robot, controllers)):
        if output.resolve() == source.expanduser().resolve():
            raise InvalidInput(f"--output would replace {source}. Name a new .yaml file.")
    if controller and not controllers:
        raise InvalidInput("--controller picks one from a file. Add --controllers FILE.")
    _require_free(output, force)
    if robot.name.endswith("robot_description") and not robot.is_file():
        robot = _saved_description(str(robot), output.with_suffix(".urdf"), force)
    robot = robot.expanduser().absolute()
    # An option takes one value, so the joints after the first arrive among the other words.
    more = [word for word in words if actuated and ":=" not in word]
    arguments = assignments(word for word in words if word not in more)
    draft = draft_task(
        robot, [*actuated, *more], arguments, fixed_base, upright, _rotors(rotor), wheel_radius
    )
    failure = None
    if controllers:
        in_use = read_gains(controllers.expanduser(), draft.task.body.actuators, controller)
        draft, failure = with_gains_in_use(draft, in_use)
    found = cautions(draft.task, draft.run)
    output.write_text(task_text(draft, draft.notes + found, output), encoding="utf-8")

    for note in draft.notes:
        click.echo(f"note: {note}", err=True)
    for caution in found:
        click.echo(f"warning: {caution}", err=True)
    if failure:
        raise UnstableGains(f"Wrote {output}, which needs an edit. {failure}")
    body, locked, name = draft.task.body, draft.data["robot"]["locked"], shlex.quote(str(output))
    click.echo(
        f"Wrote {output}: {len(body.joints)} joints, {len(body.actuators)} of them actuated"
        f"{'; locked ' + ', '.join(locked) if locked else ''}.\n"
        f"At {1 / body.dt:g} Hz, the start finished the manoeuvre in simulation with "
        f"{1000 * draft.data['gains']['delay_margin']:g} ms of extra delay.\n"
        f"Next: hpl check {name}, then hpl launch {name}"
    )


def _draft_from_node(
    node: str, patterns: tuple[str, ...], output: Path | None, force: bool
) -> None:
    from hpl_ros.hardware.ros_trial.draft import draft_node_task
    from hpl_ros.nodes.comm.graph import require_ros

    output = (output or Path(f"{node.strip('/').rpartition('/')[2]}.yaml")).expanduser()
    _require_free(output, force)
    require_ros()

    from hpl_ros.nodes.ros_trial.node_survey import survey_node

    draft, name = draft_node_task(survey_node(node), patterns), shlex.quote(str(output))
    output.write_text(draft.text, encoding="utf-8")
    if draft.gaps:
        raise InvalidInput(
            f"Wrote {output}, which needs an edit. Fill in {' and '.join(draft.gaps)}, "
            f"from the list of the node's topics and services at its end. Then: hpl check {name}"
        )
    click.echo(
        f"Wrote {output}, for {'a simulation' if draft.simulation else 'a real robot'}. "
        f"It tunes {', '.join(draft.tuned)}.\n"
        f"Read it, above all its ranges and stop. Next: hpl check {name}, then hpl launch {name}"
    )


def _require_free(output: Path, force: bool) -> None:
    if output.exists() and not force:
        raise InvalidInput(f"{output} exists. Give another --output, or replace it with --force.")


def _rotors(words: tuple[str, ...]) -> dict[str, float]:
    """Return inertias by joint. The one for every motor is under the empty name."""
    try:
        return {word.rpartition("=")[0]: float(word.rpartition("=")[2]) for word in words}
    except ValueError:
        raise InvalidInput("--rotor takes a number, as in 0.1 or wrist=0.05.") from None


def _saved_description(topic: str, file: Path, force: bool) -> Path:
    from hpl_ros.nodes.comm.graph import require_ros

    require_ros()

    from hpl_ros.nodes.robot_description import receive_description

    content = receive_description(topic).encode()
    if file.exists() and file.read_bytes() != content and not force:
        raise InvalidInput(f"{file} exists. Give another --output, or replace it with --force.")
    file.write_bytes(content)
    click.echo(f"Saved {topic} as {file}.")
    return file
