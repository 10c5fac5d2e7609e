"""Measure the panel from outside, on an X server with no GPU. Needs Xvfb and xdotool.

    python benchmarks/panel.py [--judgments 30] [--choices 4] [--pictures docs/images] [TASK ...]

Each study is a plain `hpl launch`. An oracle chooses the key, xdotool presses it, and a question
counts as shown when the screen's pixels say so. Every other answer has a hint.
"""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache, partial
from itertools import count, product
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pybullet_data
from PIL import Image
from PyQt5.QtCore import QEventLoop, QTimer
from PyQt5.QtGui import QColor
from PyQt5.QtWidgets import QApplication

from hpl_ros import Task
from hpl_ros.common.blas_threads import use_one_thread
from hpl_ros.judging.scenes import make_scene
from hpl_ros.judging.session import Session
from hpl_ros.panel.application import make_application
from hpl_ros.panel.hint_card import KEYS as HINT_KEYS
from hpl_ros.panel.widgets.theme import SIDES
from hpl_ros.panel.window import SIZE, Window
from hpl_ros.starters.kinds import starter_of
from hpl_ros.study.archive import Archive
from hpl_ros.study.messages import Display, PairRecord, Progress, SideRecord
from hpl_ros.study.settings import Settings
from hpl_ros.study.storage.journal import Journal

HPL = [sys.executable, "-m", "hpl_ros"]
WATCH = 1.5  # seconds for each side
HINT_LEAD = 0.5  # the share of that time which is left when a hint is switched on
TIMEOUT = 120  # seconds
KEYS = {side: side for side in "abcd"} | {"tie": "t", "both_bad": "n", "skip": "s"}
# Left, top, width and height of the first plot, whose curves change only with the question.
PLOT = (100, 440, 160, 140)
# A pixel that only the wide badge of the finished view covers.
BADGE = (70, 61, 1, 1)
GIF_RATE = 10  # frames a second
GIF_WIDTH = 880  # pixels


@contextmanager
def x_server():
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-dpi", "96"]
    with subprocess.Popen([*command, "-screen", "0", "1366x768x24"], stdout=subprocess.PIPE) as x:
        os.environ.update(DISPLAY=f":{int(x.stdout.readline())}", QT_QPA_PLATFORM="xcb")
        try:
            yield
        finally:
            x.terminate()


def screen(area=(0, 0, *SIZE)):
    image = QApplication.primaryScreen().grabWindow(0, *area).toImage()
    data = np.frombuffer(image.bits().asstring(image.sizeInBytes()), np.uint8)
    return data.reshape(image.height(), -1, 4)[..., 2::-1]


def curves():
    """Return where the first plot is in colour."""
    red, green, blue = np.moveaxis(screen(PLOT).astype(np.int16), 2, 0)
    return abs(red - green) + abs(green - blue) > 100


def wait_for_new_curves(old):
    deadline = time.monotonic() + TIMEOUT
    # The cursor hides a column or two of the old curves; a new question changes most of them.
    while (curves() & ~old).any(axis=0).sum() < 10:
        if time.monotonic() > deadline:
            raise click.ClickException("No new question came.")
        time.sleep(0.005)


def press(key):
    subprocess.run(["xdotool", "key", "--delay", "0", key], check=True)


def frame_rate(task, sides):
    """Return the frames a second of a playing window, and the CPU milliseconds of one frame."""
    session = Session("operator", lambda record: "")
    window, frames = Window(session, "/hpl"), []
    window.set_scene(make_scene(task.record()))
    lists = {"answers": [], "questions": [], "handled": []}
    session.on_progress(
        Progress(proposer="", since=0, state="judging", pair="1", status={}, **lists)
    )
    records = dict.fromkeys("abcd"[:sides], SideRecord(performance=""))
    runs = [task.perform(task.start_gains, seed) for seed in range(sides)]
    session.on_pair(Display(PairRecord(id="1", study="", number=1, **records), runs))
    window.pair_view.views[1].painted.connect(
        lambda: frames.append((time.monotonic(), time.process_time()))
    )
    window.show()
    loop = QEventLoop()
    QTimer.singleShot(4000, loop.quit)
    loop.exec()
    window.pair_view.playback.play(False)
    window.close()
    QApplication.processEvents()
    wall, cpu = np.diff(frames[10:], axis=0).mean(axis=0)
    return 1 / wall, 1000 * cpu


def wait_for_pair(folder, number):
    """Return that pair and its performances, or None if the study has finished instead."""
    deadline = time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        with Journal(folder) as journal:
            archive = Archive(journal)
            if archive.history.ending.result:
                return None
            if (pair := archive.history.timeline.open.pair) and pair.number == number:
                return pair, archive.performances(pair)
        time.sleep(0.1)
    raise click.ClickException(f"Pair {number} did not come.")


def start_of(folder):
    with Journal(folder) as journal:
        archive = Archive(journal)
        return archive.recall(archive.history.start)


def study(task, folder, judgments, choices, watch):
    """Judge a whole study. Return the seconds to the first question, and from each key to the next.

    Those are in two lists: for the answers without a hint, and with one.
    """
    judge = Settings(task=task, oracle="gentle", seed=1, hints=1)
    oracle = cache(lambda: starter_of(judge).oracle(judge, partial(start_of, folder)))
    settings = [f"study:={folder}", f"judgments:={judgments}", "seed:=1", "operator:=operator"]
    settings += [f"choices:={choices}", f"namespace:=/bench_{os.getpid()}"]
    command = [*HPL, "launch", task, *settings]
    subprocess.run(["xdotool", "mousemove", "600", "20"], check=True)
    waits, old, pressed = [], curves(), time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as launch:
        try:
            closing = hinted = False
            for number in count(1):
                # A rematch may look the same as the closing pair before it, so it is not timed.
                if not closing:
                    wait_for_new_curves(old)
                    waits.append((hinted, time.monotonic() - pressed))
                if not (found := wait_for_pair(folder, number)):
                    break
                (pair, runs), shown = found, time.monotonic()
                said, closing = oracle().feedback(number, *runs), pair.kind == "closing"
                just_watch(number, shown + (1 - HINT_LEAD) * WATCH * len(runs))
                if hinted := bool(said.hints and number % 2):
                    press(HINT_KEYS[said.hints[0].kind])
                watch(number, shown + WATCH * len(runs))
                old, pressed = curves(), time.monotonic()
                press(KEYS[said.answer])
            # The finished view appears once the result and the start have been simulated.
            while screen(BADGE)[0, 0].tolist() != list(QColor(SIDES[0]).getRgb()[:3]):
                if time.monotonic() > pressed + TIMEOUT:
                    raise click.ClickException("The result was not shown.")
                time.sleep(0.1)
            watch(0, time.monotonic() + 2 * WATCH)
            press("ctrl+q")
            if launch.wait(TIMEOUT):
                raise click.ClickException("Closing the window ended in an error.")
        finally:
            launch.terminate()
    # Without a closing pair, the last change of the curves was the finished view.
    timed = waits[1 : None if closing else -1]
    return waits[0][1], [[wait for had, wait in timed if had == hint] for hint in (False, True)]


def just_watch(number, until):
    time.sleep(max(until - time.monotonic(), 0))


class Screenshots:
    """Watches as well, and keeps a picture of one pair, and perhaps a film and the end."""

    def __init__(self, stem, pictured, later, filmed):
        self._stem, self._pictured, self._filmed, self._film = stem, pictured, filmed, []
        self._later = later

    def __call__(self, number, until):
        while number in self._filmed and (now := time.monotonic()) < until + 1:
            self._film.append(screen())
            time.sleep(max(now + 1 / GIF_RATE - time.monotonic(), 0))
        just_watch(number, until + self._later * (number == self._pictured))
        if number == self._pictured or (not number and self._film):
            picture = Image.fromarray(screen()).quantize(method=Image.MAXCOVERAGE, kmeans=3)
            picture.save(f"{self._stem}{'' if number else '-finished'}.png")
        if not number and self._film:
            size = GIF_WIDTH, GIF_WIDTH * SIZE[1] // SIZE[0]
            frames = [Image.fromarray(frame).resize(size, Image.LANCZOS) for frame in self._film]
            # One palette, so that only what moves is stored again.
            palette = frames[-1].quantize(96, method=Image.MAXCOVERAGE, kmeans=3)
            first, *rest = (frame.quantize(palette=palette, dither=0) for frame in frames)
            options = {"append_images": rest, "duration": 1000 // GIF_RATE, "loop": 0}
            first.save(f"{self._stem}.gif", save_all=True, **options)


def load():
    return f"load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"


def print_frame_rates(choices, scratch):
    iiwa = f"{scratch}/iiwa.yaml"
    urdf = f"{pybullet_data.getDataPath()}/kuka_iiwa/model.urdf"
    subprocess.run([*HPL, "init", urdf, "--output", iiwa], check=True, capture_output=True)
    for task, sides in product(map(Task.load, ("pendulum", "arm", iiwa)), choices):
        rate, cpu = frame_rate(task, sides)
        print(f"{sides} of {task.name}: {rate:.1f} frames a second, {cpu:.1f} ms of CPU; {load()}")


@click.command(help=__doc__)
@click.argument("tasks", nargs=-1)
@click.option("--judgments", default=30)
@click.option("--choices", multiple=True, default=(2, 4), type=click.IntRange(2, 4))
@click.option("--frames/--no-frames", default=True, help="Measure the frame rates.")
@click.option("--pictures", type=click.Path(file_okay=False, exists=True, path_type=Path))
def main(tasks, judgments, choices, frames, pictures):
    use_one_thread()
    tasks = tasks or ("pendulum", "arm")
    with x_server(), TemporaryDirectory() as scratch:
        application = make_application()
        if frames:
            print_frame_rates(choices, scratch)
        for task, sides in product(tasks, choices):
            name, watch, middle = Path(task).stem, just_watch, (judgments // 2 | 1) + 1
            if pictures and (name, sides) == ("pendulum", 4):
                watch = Screenshots(pictures / "panel", middle, 1, (middle + 2,))
            elif pictures and name != "pendulum" and sides == 2:
                watch = Screenshots(pictures / f"panel-{name}", middle, 0.2, ())
            first, waits = study(task, Path(scratch, f"{name}{sides}"), judgments, sides, watch)
            print(f"{name}, {sides} choices: first question after {first:.2f} s; {load()}")
            for hint, each in zip(("without", "with"), waits, strict=True):
                listed = " ".join(f"{wait:.2f}" for wait in each)
                median = f"median {np.median(each):.3f} s of {listed}" if each else "none"
                print(f"  key to next question, {hint} a hint: {median}", flush=True)
        # Qt ends the process if its X server goes first.
        del application


if __name__ == "__main__":
    main()
