"""A judge's end of the conversation with the proposer, for the oracle and the panel alike."""

from collections import deque
from collections.abc import Callable
from uuid import uuid4

from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.codecs import Samples
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.topics import Topic
from hpl_ros.study.messages import Command, Display, JudgmentRecord, PairRecord, Progress

RESEND_EVERY = 0.5  # seconds


class Displays:
    """Calls `show` when a pair and all of its performances have come, in whatever order."""

    def __init__(
        self,
        node: TypedNode,
        pairs: Topic[PairRecord],
        samples: Topic[Samples],
        show: Callable[[Display], object],
    ) -> None:
        self._show = show
        self._pair: PairRecord | None = None
        self._samples: deque[Samples] = deque(maxlen=8)
        node.subscribe(pairs, self._on_pair)
        node.subscribe(samples, self._on_samples)

    def _on_pair(self, pair: PairRecord) -> None:
        self._pair = pair
        self._match()

    def _on_samples(self, samples: Samples) -> None:
        self._samples.append(samples)
        self._match()

    def _match(self) -> None:
        pair, runs = self._pair, {samples.id: samples.performance for samples in self._samples}
        if pair and all(side.performance in runs for side in pair.sides):
            self._pair = None
            self._show(Display(pair, tuple(runs[side.performance] for side in pair.sides)))


class Outbox:
    """Sends records in order, each again and again until the proposer says that it has it."""

    def __init__(self, node: TypedNode) -> None:
        self.unacknowledged: deque[JudgmentRecord | Command] = deque()
        self._send_judgment = node.publisher(topics.JUDGMENT)
        self._send_command = node.publisher(topics.COMMAND)
        node.subscribe(topics.PROGRESS, self._on_progress)
        node.timer(RESEND_EVERY, self._send_oldest)

    def send(self, record: JudgmentRecord | Command) -> str:
        """Return the id by which `Progress.handled` will acknowledge the record."""
        record = record.copy(update={"id": uuid4().hex})
        if isinstance(record, Command) and not record.needs_acknowledging:
            self._send_command(record)
            return record.id
        self.unacknowledged.append(record)
        if len(self.unacknowledged) == 1:
            self._send_oldest()
        return record.id

    def _on_progress(self, progress: Progress) -> None:
        if self.unacknowledged and self.unacknowledged[0].id in progress.handled:
            self.unacknowledged.popleft()
            self._send_oldest()

    def _send_oldest(self) -> None:
        # One at a time: an undo must not overtake its answer, which travels on another topic.
        if not self.unacknowledged:
            return
        record = self.unacknowledged[0]
        if isinstance(record, JudgmentRecord):
            self._send_judgment(record)
        else:
            self._send_command(record)
