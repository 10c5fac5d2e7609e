"""Measure the panel from outside, on an X server with no GPU. Needs Xvfb and xdotool.

    python benchmarks/panel.py [--judgments 30] [--pictures docs/images] [TASK ...]

Each study is a plain `hpl launch`. An oracle chooses the key, xdotool presses it, and a pair counts
as shown when the screen's pixels say so.
"""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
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
from hpl_ros.panel.widgets.theme import SIDES
from hpl_ros.panel.window import SIZE, Window
from hpl_ros.starters.problems import make_oracle
from hpl_ros.study.archive import Archive
from hpl_ros.study.messages import Display, PairRecord, Progress, SideRecord
from hpl_ros.study.settings import Settings
from hpl_ros.study.storage.journal import Journal

HPL = [sys.executable, "-m", "hpl_ros"]
WATCH = 3.0  # seconds for each pair
TIMEOUT = 120  # seconds
KEYS = {"a": "Left", "b": "Right", "tie": "t", "both_bad": "n", "skip": "s"}
# Left, top, width and height of the first plot, whose curves change with the pair and only then.
PLOT = (60, 500, 160, 80)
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
    plot = screen(PLOT).astype(int)
    return np.array([np.abs(plot - QColor(side).getRgb()[:3]).max(axis=2) < 50 for side in SIDES])


def wait_for_new_curves(old):
    deadline = time.monotonic() + TIMEOUT
    # The cursor hides a column or two of the old curves; a new pair changes most of them.
    while (curves() & ~old).any(axis=(0, 1)).sum() < 20:
        if time.monotonic() > deadline:
            raise click.ClickException("No new pair came.")
        time.sleep(0.005)


def press(key):
    subprocess.run(["xdotool", "key", "--delay", "0", key], check=True)


def frame_rate(task):
    """Return the frames a second of a playing window, and the CPU milliseconds of one frame."""
    session = Session("operator", lambda record: "")
    window, frames = Window(session, "/hpl"), []
    window.set_scene(make_scene(task.record()))
    lists = {"answers": [], "questions": [], "handled": []}
    session.on_progress(
        Progress(proposer="", since=0, state="judging", pair="1", status={}, **lists)
    )
    side = SideRecord(performance="")
    runs = [task.perform(task.start_gains, seed) for seed in (0, 1)]
    session.on_pair(Display(PairRecord(id="1", study="", number=1, a=side, b=side), runs))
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


def study(task, folder, judgments, watch):
    """Judge a whole study. Return the seconds to the first pair, and from each key to the next."""
    oracle = make_oracle(Task.load(task), Settings(oracle="gentle", seed=1))
    settings = [f"study:={folder}", f"judgments:={judgments}", "seed:=1", "operator:=operator"]
    command = [*HPL, "launch", task, *settings, f"namespace:=/bench_{os.getpid()}"]
    subprocess.run(["xdotool", "mousemove", "600", "20"], check=True)
    waits, old, pressed = [], curves(), time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as launch:
        try:
            closing = False
            for number in count(1):
                # A rematch may look the same as the closing pair before it, so it is not timed.
                if not closing:
                    wait_for_new_curves(old)
                    waits.append(time.monotonic() - pressed)
                if not (found := wait_for_pair(folder, number)):
                    break
                (pair, runs), shown = found, time.monotonic()
                answer, closing = oracle.judge(number, *runs), pair.kind == "closing"
                watch(number, shown + WATCH)
                old, pressed = curves(), time.monotonic()
                press(KEYS[answer])
            # The finished view appears once the result and the start have been simulated.
            while screen(BADGE)[0, 0].tolist() != list(QColor(SIDES[0]).getRgb()[:3]):
                if time.monotonic() > pressed + TIMEOUT:
                    raise click.ClickException("The result was not shown.")
                time.sleep(0.1)
            watch(0, time.monotonic() + WATCH)
            press("ctrl+q")
            if launch.wait(TIMEOUT):
                raise click.ClickException("Closing the window ended in an error.")
        finally:
            launch.terminate()
    # Without a closing pair, the last change of the curves was the finished view.
    return waits[0], waits[1 : None if closing else -1]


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


@click.command(help=__doc__)
@click.argument("tasks", nargs=-1)
@click.option("--judgments", default=30)
@click.option("--pictures", type=click.Path(file_okay=False, exists=True, path_type=Path))
def main(tasks, judgments, pictures):
    use_one_thread()
    tasks = tasks or ("pendulum", "arm")
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with x_server(), TemporaryDirectory() as scratch:
        application = make_application()
        iiwa = f"{scratch}/iiwa.yaml"
        urdf = f"{pybullet_data.getDataPath()}/kuka_iiwa/model.urdf"
        subprocess.run([*HPL, "init", urdf, "--output", iiwa], check=True, capture_output=True)
        for task in map(Task.load, (*tasks, iiwa)):
            rate, cpu = frame_rate(task)
            print(f"{task.name}: {rate:.1f} frames a second; {cpu:.1f} ms of CPU a frame")
        for task in tasks:
            name, watch, middle = Path(task).stem, just_watch, judgments // 2
            if pictures and name == "pendulum":
                watch = Screenshots(pictures / "panel", middle, 0.8, (middle + 1, middle + 2))
            elif pictures:
                watch = Screenshots(pictures / f"panel-{name}", middle, 0.2, ())
            first, waits = study(task, Path(scratch, name), judgments, watch)
            print(
                f"{name}: first pair after {first:.2f} s; key to next pair, median "
                f"{np.median(waits):.3f} s, longest {max(waits):.3f} s of {len(waits)}; "
                f"load {os.getloadavg()[0]:.1f}\n  " + " ".join(f"{wait:.2f}" for wait in waits),
                flush=True,
            )
        # Qt ends the process if its X server goes first.
        del application


if __name__ == "__main__":
    main()
