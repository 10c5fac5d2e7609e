"""The oracle: a simulated judge that answers each pair from its performances."""

from dataclasses import asdict
from functools import cache

from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.judge_client import Displays, Outbox
from hpl_ros.nodes.comm.parameters import study_node
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.performance import Performance
from hpl_ros.starters.kinds import starter_of
from hpl_ros.study.archive import Archive
from hpl_ros.study.messages import Display, HintRecord, JudgmentRecord
from hpl_ros.study.settings import Settings


def run(settings: Settings, stop: Shutdown) -> None:
    starter = starter_of(settings)

    def start() -> Performance:
        with Archive.read(str(settings.study)) as study:
            assert study.history.start is not None  # a pair has been shown
            return study.recall(study.history.start)

    oracle = cache(lambda: starter.oracle(settings, start))
    with study_node("oracle", settings) as node:
        outbox = Outbox(node)

        def judge(shown: Display) -> None:
            pair = shown.pair
            # Only its own study's: a rival's proposer may be heard before this one's has yielded.
            if pair.study == settings.study:
                runs = [starter.task.labelled(run, pair.scenario) for run in shown.runs]
                given = oracle().feedback(pair.number, *runs)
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
