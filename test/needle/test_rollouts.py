import pytest

from hpl_ros.errors import InvalidInput
from hpl_ros.needle import (
    Experiment,
    Runner,
    best_rollout,
    bisect_nines,
    death_tax,
    episode,
    nines_of,
    rollout,
    runner,
)

HERE = Runner(workers=1)
SWEEP = Experiment(10, "sweep", accuracy=0.9)


def test_the_published_case_takes_about_130_000_judgments():
    result = rollout(Experiment(2000, nines=nines_of(0.999919), gas=160_000), 10, HERE)
    assert result.share("found") > 0.8
    assert result.median == pytest.approx(130_000, rel=0.02)


def test_too_few_nines_die_and_too_many_wander():
    fast, right, slow = episode(Experiment(20, gas=2000), [1.75, 2.2, 2.65], runner=HERE)
    assert min(fast.share("dead"), right.share("found"), slow.share("wandering")) > 0.95
    assert right.median == pytest.approx(850, rel=0.05)


def test_bisection_finds_a_decay_at_least_as_good_as_the_reference():
    tried = bisect_nines(Experiment(20, gas=2000), between=(0.5, 5), trials=30, runner=HERE)
    best = best_rollout(tried)
    assert 1.75 < best.nines < 2.3
    assert best.share("found") == 1
    assert best.median < 900


def test_the_death_test_saves_judgments_and_loses_no_target():
    tax = death_tax(Experiment(20, nines=1.75, gas=2000), runner=HERE)
    assert tax.found_lost == 0
    # Near distance 1.5, death comes when 0.9822^n = 1.5 / 20,000: at n = 530 of 2,000.
    assert tax.judgments_saved == pytest.approx(0.73, abs=0.05)


def test_results_depend_on_the_seed_and_not_on_the_workers():
    alone = rollout(SWEEP, 6, HERE)
    assert rollout(SWEEP, 6, Runner(workers=2)) == alone
    assert rollout(Experiment(10, "sweep", accuracy=0.9, seed=1), 6, HERE).trials != alone.trials


def test_a_dask_cluster_runs_the_trials_and_gives_the_same_results():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster:
        result = rollout(SWEEP, 6, Runner(scheduler=cluster.scheduler_address))
        assert cluster.scheduler.n_tasks == 6
    assert result == rollout(SWEEP, 6, HERE)


def test_an_interrupted_episode_runs_only_what_is_missing(tmp_path, monkeypatch):
    experiment, journal = Experiment(4, full_vector=True), tmp_path / "episode.db"
    whole = episode(experiment, [1.3, 1.6], 4, HERE)
    seen, ran, real = [], [], runner.trial

    def interrupt(trial):
        seen.append(trial)
        if len(seen) == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        episode(experiment, [1.3, 1.6], 4, Runner(1, journal=journal, progress=interrupt))
    monkeypatch.setattr(runner, "trial", lambda e, number: ran.append(number) or real(e, number))
    assert episode(experiment, [1.3, 1.6], 4, Runner(1, journal=journal)) == whole
    assert ran == [1, 2, 3]


def test_a_file_that_is_not_a_journal_is_refused_and_kept(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("precious")
    with pytest.raises(InvalidInput, match="as a journal"):
        rollout(SWEEP, 1, Runner(journal=notes))
    assert notes.read_text() == "precious"
