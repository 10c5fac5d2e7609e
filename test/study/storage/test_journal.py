import random
import re
import resource
import sqlite3
import struct
import subprocess
import sys
from contextlib import closing

import pytest

from hpl_ros.errors import PluginError, StudyError
from hpl_ros.study.archive import Archive
from hpl_ros.study.status import status


@pytest.fixture
def stored(start, play, tmp_path):
    with start(judgments=8, seed=3) as study:
        play(study, 5)
    return tmp_path / "study" / "study.sqlite"


def alter(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def refused(start, path, words, **settings):
    before = path.read_bytes()
    with pytest.raises(StudyError, match=words):
        start(**settings)
    assert path.read_bytes() == before


def test_a_resume_keeps_the_settings_that_are_not_given(stored, start):
    with start(learner=None, oracle=None) as study:
        settings = study.settings
        assert (settings.seed, settings.judgments, settings.learner) == (3, 8, "gaussian")
        assert study.history.timeline.count == 5


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM events WHERE id = 5",
        "UPDATE events SET data = replace(data, 'oracle', 'Oracle') WHERE kind = 'judgment'",
        "DROP TABLE events",
        "PRAGMA application_id = 7",
    ],
)
def test_an_altered_study_is_called_damaged(stored, start, statement):
    alter(stored, statement)
    refused(start, stored, "damaged")


@pytest.mark.parametrize("spoil", [lambda b: b[: len(b) // 2], lambda b: b"not SQLite" * 999])
def test_a_cut_or_foreign_file_is_called_damaged(stored, start, spoil):
    stored.write_bytes(spoil(stored.read_bytes()))
    refused(start, stored, "damaged")


def test_a_newer_format_asks_for_an_upgrade(stored, start):
    alter(stored, "PRAGMA user_version = 3")
    refused(start, stored, "Upgrade")


def test_a_changed_task_seed_or_space_is_refused(stored, start, short_task):
    refused(start, stored, "seed:=3", seed=4)
    refused(start, stored, "space:=qr", space="k")
    short_task.write_text(short_task.read_text().replace("lag: 0.02", "lag: 0.03"))
    refused(start, stored, "different task")


def test_a_warm_start_from_another_space_needs_a_learner_of_tastes(stored, start):
    refused(
        start, stored, "learner:=taste", folder="new", space="k", **{"from": str(stored.parent)}
    )


def test_a_second_writer_is_refused_but_a_reader_is_not(stored, start):
    with start():
        refused(start, stored, "another process")
        with Archive.read(stored.parent) as archive:
            assert status(archive)["judgments"] == 5


def test_a_full_disk_is_explained_and_the_study_goes_on_later(stored, start, play, short_task):
    size = stored.stat().st_size
    done = subprocess.run(
        [sys.executable, "-m", "hpl_ros", "tune", short_task, f"study:={stored.parent}"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Free some space" in done.stderr
    with start() as study:
        assert study.history.timeline.count >= 5
        play(study)
        assert study.history.timeline.count == 8


def test_code_that_only_the_study_names_is_never_run(start, play, tmp_path):
    plugin, trace = tmp_path / "mine.py", tmp_path / "ran"
    plugin.write_text(
        f"open({str(trace)!r}, 'w').close()\n"
        "from hpl_ros.learners.gaussian import GaussianLearner as Mine\n"
    )
    with start(learner=f"{plugin}:Mine") as study:
        play(study, 3)
    trace.unlink()
    with Archive.read(tmp_path / "study") as archive:
        assert status(archive)["judgments"] == 3
    refused(start, tmp_path / "study" / "study.sqlite", "give learner:= again", learner=None)
    assert not trace.exists()


def test_another_learner_cannot_change_a_finished_result(start, play):
    with start(judgments=8) as study:
        play(study)
    with start(learner="sweep") as again:
        play(again)
    assert again.result.parameters["gains"] == study.result.parameters["gains"]


def test_flipped_bits_are_either_harmless_or_called_damage(stored):
    def contents():
        with Archive.read(stored.parent) as archive:
            given = archive.history.judgments
            runs = [run.table().tobytes() for run in archive.performances(given[0].pair)]
            vectors = [each.pair.a.x.tobytes() + each.pair.b.x.tobytes() for each in given]
            return status(archive), [each.time for each in given], [*filter(None, vectors)], runs

    def flipped(places):
        spoilt, bit = bytearray(whole), 1 << rng.randrange(8)
        for place in places:
            spoilt[place] ^= bit
        stored.write_bytes(spoilt)
        try:
            return contents()
        except StudyError:
            return "refused"

    whole, expected, rng = stored.read_bytes(), contents(), random.Random(0)
    # The first pages hold the tables' layout and their rows. The rest are samples.
    used = [place for place, byte in enumerate(whole[:60_000]) if byte]
    for place in [*range(100), *rng.sample(used, 300)]:
        assert flipped([place]) in (expected, "refused"), place

    # These bytes are known to matter. SQLite may leave stale copies of them, which are flipped too.
    _, times, vectors, _ = expected
    for value in (*(struct.pack(">d", time) for time in times), vectors[0][:8], b'"operator"'):
        copies = [found.end() - 2 for found in re.finditer(re.escape(value), whole)]
        assert flipped(copies) == "refused", value


def test_a_failed_start_leaves_no_folder_but_never_removes_a_study(stored, start, play, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Unbuilt: pass\n"
        "class Mute:\n"
        "    def __init__(self, search): pass\n"
        "    def observe(self, x, performance): pass\n"
    )
    for folder in ("new/deep", "study"):
        for kind in ("Unbuilt", "Mute"):
            learner = f"{tmp_path}/mine.py:{kind}"
            with pytest.raises(PluginError), start(folder, learner=learner) as study:
                play(study)
    with pytest.raises(StudyError, match="not a study"):
        start("new", **{"from": "nowhere"})
    assert not (tmp_path / "new").exists()
    with Archive.read(stored.parent) as archive:
        assert archive.history.timeline.count == 5


def test_a_warm_start_of_a_study_that_has_begun_is_not_silently_ignored(stored, start):
    refused(start, stored, "without from:=", **{"from": str(stored.parent)})


def test_a_judgments_candidates_can_be_read_once_the_study_is_closed(stored):
    with Archive.read(stored.parent) as archive:
        keys = [each.pair.a.key for each in archive.history.judgments]
    assert [each.pair.a.key for each in archive.history.judgments] == keys


def test_an_oracle_joins_a_persons_study_only_if_it_is_named(
    start, play, hpl, short_task, tmp_path
):
    with start(judge="panel", judgments=8) as study:
        play(study, 3, operator="ada", simulated=False)
    file = tmp_path / "study" / "study.sqlite"
    before = file.read_bytes()
    done = hpl("tune", short_task, "study:=study")
    assert (done.returncode, file.read_bytes()) == (1, before)
    assert "judged by a person" in done.stderr and "judge:=oracle" in done.stderr
    assert "8 of 8 judgments" in hpl("tune", short_task, "study:=study", "judge:=oracle").stdout


def test_a_person_joins_an_oracles_study_only_if_the_panel_is_named(stored, start):
    refused(start, stored, "judge:=panel to mix", judge=None)


def test_a_budget_below_what_is_spent_is_refused(stored, start):
    refused(start, stored, "has 5 judgments already", judgments=4)
