"""A study's report: one HTML file that needs nothing else."""

from collections import Counter
from contextlib import suppress
from math import isinf, isnan
from pathlib import Path
from shlex import quote

from hpl_ros.common.templating import render
from hpl_ros.export.anonymise import Anonymiser
from hpl_ros.export.atomic_write import move_outdated, staged
from hpl_ros.export.csv_tables import timestamp
from hpl_ros.export.result import kind_of, start_and_best, verdict
from hpl_ros.feedback import answers_to
from hpl_ros.report.parameter_page import parameter_page
from hpl_ros.report.provenance import command_line, consistencies
from hpl_ros.report.robot_page import robot_page
from hpl_ros.report.svg_charts import MOST_CHARTS, SPAN
from hpl_ros.step_response import SETTLING_BAND
from hpl_ros.study import requirement_text
from hpl_ros.study.archive import Archive
from hpl_ros.study.status import spent, status
from hpl_ros.teachers.trust import VERDICT_WORDS

FILE_NAME = "report.html"
# For each kind of problem: its template, and what gives that its own values.
PAGES = {
    "robot": ("report_robot.html", robot_page),
    "parameters": ("report_parameters.html", parameter_page),
}


def write_report(
    archive: Archive, path: Path | None = None, force: bool = False, every_scenario: bool = False
) -> Path:
    """Write the report, by default into the study's folder, and return where it is."""
    path = path or archive.journal.folder / FILE_NAME
    with staged(archive, path.parent, force) as stage:
        (stage / path.name).write_text(
            _page(archive, every_scenario), encoding="utf-8", errors="replace"
        )
    return path


def closing_report(archive: Archive) -> str:
    """Write the report of a study that has just ended, and return a line about it."""
    try:
        return f"Report: {write_report(archive)}"
    # The result is saved and printed already, and no failure here may make it seem lost.
    except Exception as error:
        with suppress(OSError):
            move_outdated(archive, archive.journal.folder)
        return (
            f"The result is saved, but the report was not written: {error}\n"
            f"To try again: hpl report {quote(str(archive.journal.folder))}"
        )


def _page(archive: Archive, every_scenario: bool) -> str:
    history, public, state = archive.history, Anonymiser(archive), status(archive)
    start, best = start_and_best(archive)
    template, values_of = PAGES[kind_of(archive)]
    values = values_of(start, best, every_scenario)
    return render(
        "hpl_ros.report",
        template,
        **values,
        history=history,
        public=public,
        spent=spent(state).removesuffix(" judgments"),
        verdict=verdict(archive),
        start=start,
        best=best,
        text=requirement_text,
        disagreements=[public.message(each["text"]) for each in state["disagreements"]],
        aborts=Counter(public.message(each.aborted or "") for each in history.aborts).most_common(),
        judges=consistencies(archive, public),
        verdict_words=VERDICT_WORDS,
        answers=answers_to(max((len(j.pair.candidates) for j in history.judgments), default=2)),
        command=command_line(values["task_file"], public.settings),
        number=_number,
        when=lambda seconds: timestamp(seconds)[:16].replace("T", " ") + " UTC",
        settling_band=SETTLING_BAND,
        span=SPAN,
        most_charts=MOST_CHARTS,
    )


def _number(value: float, digits: int = 3) -> str:
    if isnan(value):
        return "\N{EN DASH}"
    if isinf(value):
        return "\N{INFINITY}"
    value = round(value, 10) + 0.0
    text = f"{value:,.0f}" if 10**digits - 1 <= abs(value) < 1e7 else f"{value:.{digits}g}"
    return text.replace("-", "\N{MINUS SIGN}")
