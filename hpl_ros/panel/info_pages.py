"""The pages that open beside the views, as Qt's rich text. Every cell is escaped."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from hpl_ros.judging.scene import Scene
from hpl_ros.judging.status_text import verdict
from hpl_ros.metrics import Metric
from hpl_ros.panel.input import Action
from hpl_ros.panel.widgets.theme import ALERT, FAINT, SIDES, TEXT
from hpl_ros.performance import Performance
from hpl_ros.study.messages import PairRecord, SideRecord
from hpl_ros.study.requirement_text import amount, bound, title
from hpl_ros.study.status import requirements_of
from hpl_ros.teachers.trust import VERDICT_WORDS


def keys(actions: list[Action]) -> str:
    rows = [(a.text, a.keys.replace(" ", "  or  "), a.pad.replace(" ", "  or  ")) for a in actions]
    sticks = "On a gamepad, the left stick scrubs and zooms, and the right stick orbits."
    mouse = (
        "On a plot, click to go to a moment, and scroll to zoom; with Ctrl, that zooms the values. "
        "Double-click to see it all."
    )
    return _table(("", "Key", "Gamepad"), rows, "left") + _text(mouse, FAINT) + _text(sticks, FAINT)


def numbers(
    pair: PairRecord, names: Sequence[str], runs: Sequence[Performance], scene: Scene, blind: bool
) -> str:
    """Return what blind judging hides: the report's measures, and unless `blind` what was tuned."""
    names, measured = names[: len(runs)], (scene.metrics(run, pair.scenario) for run in runs)
    rows = [
        (each[0].name + f" ({each[0].unit})" * bool(each[0].unit), *map(_metric, each))
        for each in zip(*measured, strict=True)
    ]
    tuned = _text(f"The closing check hides the {scene.tuned}.", FAINT)
    return _table(("", *names), rows) + (tuned if blind else _tuned(scene, names, pair.sides))


def result(status: dict[str, Any], scene: Scene) -> str:
    """Return all that the one line of the verdict leaves out."""
    tuned = {key: status[key] for key in ("gains", "timing", "parameters") if status.get(key)}
    details = verdict(status)[1]
    return "".join(
        [
            _text(details, ALERT) if details else "",
            _text(f"{status['reason']} It took {status['judgments']} judgments."),
            *(
                _text(f"Judge {name}: {VERDICT_WORDS[judge['verdict']]}.")
                for name, judge in status["operators"].items()
            ),
            *(_text(each["text"], ALERT) for each in status["disagreements"]),
            _requirements(status),
            _tuned(scene, ["Result"], [SideRecord(performance="", **tuned)]),
            _text("The study's folder, for hpl report and hpl export:", FAINT),
            _text(status["study"]),
        ]
    )


def _requirements(status: dict[str, Any]) -> str:
    rows = "".join(
        f'<tr style="color: {TEXT if each.met else ALERT}">'
        f"<td><b>{'pass' if each.met else 'FAIL'}</b>&nbsp;</td>"
        f"<td>{escape(title(each))}: {escape(amount(each))} "
        f'<span style="color: {FAINT}">({escape(bound(each))})</span></td></tr>'
        for each in requirements_of(status)
    )
    return f'<table cellspacing="3" style="font-size: 12px">{rows}</table>' if rows else ""


def _metric(metric: Metric) -> str:
    return "> " * metric.lower_bound + _number(metric.value)


def _tuned(scene: Scene, names: Sequence[str], sides: Sequence[SideRecord]) -> str:
    page = _text(scene.law, FAINT) if scene.law else ""
    for heads, rows, side in scene.tables(names, sides):
        if side is not None and len(sides) > 1:
            page += _text(names[side], SIDES[side], "h3")
        cells = [(name, *map(_number, values)) for name, values in rows]
        nothing = _text(f"There are no {scene.tuned} to show, or too many.")
        page += _table(["", *heads], cells) if rows else nothing
    return page


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]], align: str = "right") -> str:
    def line(cells: Sequence[str], style: str) -> str:
        first, *rest = map(escape, cells)
        others = "".join(f'<td align="{align}" style="{style}">{cell}</td>' for cell in rest)
        return f'<tr><td style="color: {FAINT}; white-space: nowrap">{first}</td>{others}</tr>'

    body = "".join(line(row, "white-space: nowrap; padding-left: 4px") for row in rows)
    head, size = line(heads, f"color: {FAINT}"), 13
    # Smaller type, and headings broken at their underscores, make room for an arm's seven columns.
    if len(heads) > 5:
        head, size = head.replace("_", "_<br>"), 11
    return f'<table width="98%" cellspacing="3" style="font-size: {size}px">{head}{body}</table>'


def _text(text: str, colour: str = TEXT, tag: str = "p") -> str:
    return f'<{tag} style="color: {colour}">{escape(text)}</{tag}>'


def _number(value: float) -> str:
    """Three figures, with no exponent for a large number."""
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
