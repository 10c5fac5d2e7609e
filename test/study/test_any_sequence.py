"""Whatever operators send, in whatever order, a study goes on and replays."""

import random
from contextlib import ExitStack, suppress
from typing import get_args

import pytest

from hpl_ros.errors import InvalidInput
from hpl_ros.feedback import ANSWERS
from hpl_ros.robot.runner import simulate_trial
from hpl_ros.study import service as service_module
from hpl_ros.study.archive import Archive
from hpl_ros.study.messages import BEST, Command, JudgmentRecord, Progress
from hpl_ros.study.resume import open_study
from hpl_ros.study.service import StudyService
from hpl_ros.study.status import status

ACTIONS = [*get_args(Command.__fields__["action"].outer_type_), "undo", "undo", "swapped"]
STEPS = 80


def any_record(rng, study, names, sent):
    """Mostly an answer to the open pair. "liar" and "robot" get every check wrong."""
    name, shown = rng.choice(names), [*study.history.timeline.pairs]
    common = {"id": f"m{len(sent)}", "operator": name}
    older = rng.choice([*shown, *shown[-2:] * 3, BEST, "9-foreign"])
    kind = rng.choices(["open", "older", "command", "again"], [10, 3, 5, 1])[0]
    if kind == "again" and sent:
        return rng.choice(sent)
    if kind == "command":
        action = rng.choice(ACTIONS)
        return Command(action=action, pair=older, judgments=rng.randint(1, 6), **common)
    pair = study.pair if kind == "open" else study.history.timeline.pairs.get(older)
    answer = rng.choices(ANSWERS, [4, 4, 0.3, 0, 1, 1, 1])[0]
    if pair and pair.kind == "check" and name != "coin":
        answer = pair.first if name == "honest" else {"a": "b", "b": "a"}[pair.first]
    return JudgmentRecord(
        pair=pair.id if pair else older,
        answer=answer,
        revise=rng.random() < 0.5,
        simulated=name == "robot",
        **common,
    )


def settle(study):
    for _ in range(30):
        if not (trial := study.advance()):
            assert bool(study.pair) != bool(study.result)
            return study.save()
        study.store.performed(trial, simulate_trial(study.problem.task, trial))
    pytest.fail("The study asks for trials without end.")


def picture(study):
    progress = StudyService(study).progress().dict(exclude={"proposer", "since"})
    return progress, study.learner_state.question.xs.tolist(), study.learner_state.best.tolist()


@pytest.mark.parametrize("seed", range(8))
def test_any_records_and_reopenings_lead_to_a_pair_or_a_result(start, seed, monkeypatch):
    monkeypatch.setattr(service_module, "MOST_EDITS_A_SECOND", STEPS + 1)
    rng, sent = random.Random(seed), []
    names = rng.sample(["honest", "liar", "robot", "coin"], rng.randint(1, 3))
    budget, space = rng.choice([3, 7, 12, 20]), rng.choice(["qr", "k"])
    with ExitStack() as opened:
        study = opened.enter_context(start(judge="panel", judgments=budget, space=space, seed=seed))
        service = StudyService(study)
        for _ in range(STEPS):
            # A record may also come while the next pair is being prepared.
            if rng.random() < 0.8:
                settle(study)
            sent.append(any_record(rng, study, names, sent))
            with suppress(InvalidInput):
                service.take(sent[-1])
            progress = Progress.decode(service.progress().encode())
            assert sent[-1].id in progress.handled
            assert progress.status["judgments"] == len(study.history.judgments)
            assert len({(each.pair, each.operator) for each in progress.answers}) == len(
                progress.answers
            )
            if rng.random() < 0.1 and study.history.start:
                study.save()
                live = picture(study)
                with Archive.read(study.store.journal.folder) as archive:
                    assert status(archive) == status(study.store)
                opened.close()
                study = opened.enter_context(open_study(study.settings, study.problem))
                service = StudyService(study)
                assert picture(study) == live

        # From wherever that led, plain answers reach a result within the budget and a rematch.
        settle(study)
        for _ in range(max(study.settings.judgments - study.history.timeline.count, 1) + 1):
            if study.pair:
                service.take(JudgmentRecord(pair=study.pair.id, answer="a", operator="last"))
                settle(study)
        assert study.result
