"""The oracle: a simulated judge that answers each pair from its performances."""

from dataclasses import asdict

from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.judge_client import Displays, Outbox
from hpl_ros.nodes.comm.parameters import study_node
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.starters.problems import load_task, make_oracle
from hpl_ros.study.messages import Display, HintRecord, JudgmentRecord
from hpl_ros.study.settings import Settings


def run(settings: Settings, stop: Shutdown) -> None:
    task = load_task(settings)
    oracle = make_oracle(task, settings)
    with study_node("oracle", settings) as node:
        outbox = Outbox(node)

        def judge(shown: Display) -> None:
            pair = shown.pair
            runs = [task.labelled(run, pair.scenario) for run in shown.runs]
            # Only its own study's: a rival's proposer may be heard before this one's has yielded.
            if pair.study == settings.study:
                given = oracle.feedback(pair.number, *runs)
                outbox.send(
                    JudgmentRecord(
                        pair=pair.id,
                        answer=given.answer,
                        strength=given.strength,
                        hints=[HintRecord(**asdict(hint)) for hint in given.hints],
                        operator=settings.judge_name,
                        simulated=True,
                    )
                )

        Displays(node, topics.PAIR, topics.PAIR_SAMPLES, judge)
        while not stop:
            node.spin_once()
