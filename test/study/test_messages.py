import json

import pytest

from hpl_ros.errors import InvalidInput
from hpl_ros.study.messages import ListedAnswer, Progress

ANSWER = {"pair": "1-ab", "number": 1, "operator": "ada", "answer": "tie"}
REST = {"proposer": "p", "since": 0, "state": "judging", "pair": "", "status": {}}


def sent(answer):
    return json.dumps(REST | {"answers": [answer], "questions": [], "handled": []})


def test_progress_lists_each_answer_as_an_object():
    progress = Progress.decode(sent(ANSWER))
    assert progress.answers == [ListedAnswer(**ANSWER)]
    assert json.loads(progress.encode())["answers"] == [ANSWER | {"strength": None, "hints": []}]


@pytest.mark.parametrize(
    "answer",
    [3, [], {}, *(ANSWER | bad for bad in ({"answer": []}, {"number": "x"}, {"unknown": 1}))],
)
def test_a_malformed_answer_in_progress_is_refused(answer):
    with pytest.raises(InvalidInput, match="answers"):
        Progress.decode(sent(answer))
