"""The oracle: a simulated judge that answers each pair from its two performances."""

from hpl_ros.nodes import topics
from hpl_ros.nodes.judge_link import Displays, Outbox
from hpl_ros.nodes.port import Port
from hpl_ros.nodes.stop import Stop
from hpl_ros.study.desk import Display
from hpl_ros.study.live import load_task
from hpl_ros.study.records import JudgmentRecord
from hpl_ros.study.settings import Settings
from hpl_ros.study.tune import make_oracle


def run(settings: Settings, stop: Stop) -> None:
    oracle = make_oracle(load_task(settings), settings)
    with Port("oracle", settings.namespace) as port:
        outbox = Outbox(port)

        def judge(shown: Display) -> None:
            pair, a, b = shown
            # Only its own study's: a rival's proposer may be heard before this one's has yielded.
            if pair.study == settings.study:
                answer, name = oracle.judge(pair.number, a, b), settings.judge_name
                outbox.send(
                    JudgmentRecord(pair=pair.id, answer=answer, operator=name, simulated=True)
                )

        Displays(port, topics.PAIR, topics.PAIR_SAMPLES, judge)
        while not stop:
            port.spin_once()
