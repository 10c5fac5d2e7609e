"""The player: in place of a proposer and a judge, it has exported gains performed once."""

from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.graph import claim_namespace
from hpl_ros.nodes.comm.parameters import study_node
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.comm.trial_client import TrialClient
from hpl_ros.nodes.hardware.armed_trial_client import ArmedTrialClient
from hpl_ros.starters.kinds import starter_of
from hpl_ros.study.messages import TaskRecord
from hpl_ros.study.settings import Settings


def run(settings: Settings, stop: Shutdown) -> None:
    player = starter_of(settings).player(settings)
    task = player.task
    print(*player.introduction, sep="\n", flush=True)
    with claim_namespace(settings.namespace), study_node("player", settings) as node:
        node.publisher(topics.TASK)(TaskRecord(task=task.record()))
        client = (
            ArmedTrialClient(node, task, player.on_performance, settings)
            if settings.live
            else TrialClient(node, task, player.on_performance)
        )
        # There is no time limit, since a live performer waits for a person to arm it.
        while player.trials and not stop:
            client.request(player.trials[0])
            node.spin_once()
    print(*player.summary(), sep="\n", flush=True)
