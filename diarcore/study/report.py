"""A study as tables: for reading, in the manner of the thesis's, and with every figure, for a spreadsheet."""

from collections.abc import Iterator, Mapping, Sequence
from textwrap import fill

from diarcore.scoring import Score
from diarcore.scoring.bootstrap import RESAMPLES
from diarcore.scoring.conventions import conventions
from diarcore.study.plan import System
from diarcore.study.result import Study
from diarcore.tables import Table, markdown_text

WIDTH = 110
SIDE_BY_SIDE = 3  # systems in one table of meetings
FEW_MEETINGS = 10

Blocks = Sequence[Table | str]  # tables and paragraphs


def as_text(blocks: Blocks) -> str:
    parts = (
        fill(b, 80, break_long_words=False) if isinstance(b, str) else f"{b.title}\n{b.text(WIDTH)}" for b in blocks
    )
    return "\n\n".join(parts) + "\n"


def as_markdown(blocks: Blocks) -> str:
    return "\n\n".join(markdown_text(b) if isinstance(b, str) else b.markdown() for b in blocks) + "\n"


def summary(study: Study) -> Blocks:
    """The thesis's tables 8, 14 and 26; or by precision or merit, 15 to 19."""
    count = len(study.meetings)
    heading, names = _names(study)
    errors = [[*heading, *_pooled(study, study.baseline), "Time"]]
    gains = [[*heading, *_gains(study, study.baseline), f"{study.label} change", "95% interval", "p"]]
    for system, name in zip(study.systems, names, strict=True):
        errors.append([*name, *_pooled(study, system).values(), *_fixed(study.relative_time(system))])
        if system is not study.baseline:
            row = [*name, *("-" if gain is None else f"{gain:.1f}%" for gain in _gains(study, system).values())]
            if found := study.differences[system.name]:
                p = f"{found.p:.3f}" if found.p >= 0.001 else "<0.001"
                row += [f"{found.value:+.2f}", f"{found.low:+.2f} to {found.high:+.2f}", p]
            gains.append(row)
    title = f"{'Scores' if study.rises else 'Errors'} in % on {count} meeting{'s' * (count > 1)}"
    blocks: list[Table | str] = [Table(f"{title}, and run time relative to the first row", errors)]
    if len(gains) > 1:
        gains[0] = gains[0][: len(gains[1])]  # one meeting has no bootstrap
        blocks += [Table(f"Against {_described(study, study.baseline)}", gains), _winners(study)]
    return [*blocks, _rules(study), *study.notes]


def meetings(study: Study) -> Blocks:
    """The thesis's tables 9 to 13, and 20."""
    shown = study.by_meeting()
    groups = [dict(list(shown.items())[n : n + SIDE_BY_SIDE]) for n in range(0, len(shown), SIDE_BY_SIDE)]
    blocks: list[Table | str] = []
    for group in groups:
        rates = [["Meeting", "Overlap", "Miss+FA", *group]]
        for name, (first, *scores) in _with_pooled(study, [study.scores[study.baseline.name], *group.values()]):
            shares = first.reference_s - first.speech_s, first.missed_s + first.false_alarm_s
            common = (100 * time_s / first.reference_s if first.reference_s else None for time_s in shares)
            rates.append([name, *_fixed(*common, *(study.rate(score)[0] for score in scores))])
        blocks.append(Table(f"{study.label} in % by meeting, beside the baseline's miss + FA", rates))
    for group in groups:
        counts = [
            [name, *(f"{s.found_speakers} / {s.missed_speakers} / {s.spurious_speakers}" for s in scores)]
            for name, scores in _with_pooled(study, list(group.values()))
        ]
        blocks.append(Table("Speakers found / missed / spurious", [["Meeting", *group], *counts]))
    if study.axes:
        heading, names = _names(study)
        name_of = {system.name: name for system, name in zip(study.systems, names, strict=True)}
        choices = [[id, *name_of[system.name]] for id, system in study.oracle.items()]
        blocks.append(Table("The oracle's choice", [["Meeting", *heading], *choices]))
    return blocks


def summary_csv(study: Study) -> str:
    rows = []
    keys = "der_gain", "ser_gain", *(f"{study.metric}_change{end}" for end in ("", "_low", "_high")), "p"
    for system in study.systems:
        found = study.differences.get(system.name)
        tested = (found.value, found.low, found.high, found.p) if found else (None,) * 4
        figures = _figures(study.pooled[system.name]) | dict(zip(keys, (*study.gains(system), *tested), strict=True))
        if study.rises:
            figures["precision_error_gain"] = study.precision_gain(system)
        rows.append(_identity(study, system) | figures | {"relative_time": study.relative_time(system)})
    return _csv(rows)


def meetings_csv(study: Study) -> str:
    scores = ((system, id, score) for system in study.systems for id, score in study.scores[system.name].items())
    return _csv([_identity(study, system) | {"meeting": id} | _figures(score) for system, id, score in scores])


def _pooled(study: Study, system: System) -> dict[str, str]:
    score = study.pooled[system.name]
    cells = {"DER": _banded(score.der, score.der_band)}
    if study.rises:
        rates = _fixed(score.precision, score.recall, score.merit)
        return cells | dict(zip(("Precision", "Recall", "Merit"), rates, strict=True))
    missed, false_alarm = _fixed(score.missed, score.false_alarm)
    return cells | {"Miss": missed, "FA": false_alarm, "SER": _banded(score.confusion, score.confusion_band)}


def _gains(study: Study, system: System) -> dict[str, float | None]:
    der, ser = study.gains(system)
    other = {"Precision error gain": study.precision_gain(system)} if study.rises else {"SER gain": ser}
    return {"DER gain": der} | other


def _names(study: Study) -> tuple[list[str], list[list[str]]]:
    """The columns that tell the systems apart: their headings, and each system's cells."""
    named = not study.axes or len({system.origin for system in study.systems}) > 1
    cells = [[s.origin] * named + [s.point.get(axis.key, "(as is)") for axis in study.axes] for s in study.systems]
    return ["Recipe"] * named + [axis.label for axis in study.axes], cells


def _described(study: Study, system: System) -> str:
    point = ", ".join(f"{axis.label}={system.point[axis.key]}" for axis in study.axes if system.point)
    return f"{system.origin} at {point}" if point else system.origin


def _winners(study: Study) -> str:
    best, oracle = study.pooled[study.best.name], sum(study.oracle_scores.values(), Score())
    metric, (least, bound) = study.label, _fixed(study.rate(best)[0], study.rate(oracle)[0])
    ties = sum(study.rate(pooled)[0] == study.rate(best)[0] for pooled in study.pooled.values()) - 1
    tied = f", tied with {ties} other{'s' * (ties > 1)}" * bool(ties)
    text = f"Best here: {_described(study, study.best)}, with {metric} {least}{tied}."
    return text + f" An oracle that took the best for each meeting would have {bound}." * (len(study.meetings) > 1)


def _rules(study: Study) -> str:
    count = len(study.meetings)
    facts = conventions(study.pooled[study.baseline.name], **study.baseline.recipe.score.model_dump())
    text = f"Collar: {facts['collar']}. Overlap: {facts['overlap']}. Region: {facts['region']}. "
    text += "± is the 95% band over 10 ms frames."
    if any(study.differences.values()):
        text += f" The interval and p are from a paired bootstrap over meetings, with {RESAMPLES} draws."
        text += f" With only {count} meetings, the interval is likely too narrow." * (count < FEW_MEETINGS)
    elif study.differences:
        text += " A bootstrap needs at least two meetings."
    return text


def _with_pooled(study: Study, columns: Sequence[Mapping[str, Score]]) -> Iterator[tuple[str, list[Score]]]:
    for id in study.meetings:
        yield id, [scores[id] for scores in columns]
    yield "(pooled)", [sum(scores.values(), Score()) for scores in columns]


def _fixed(*values: float | None) -> list[str]:
    return ["-" if value is None else f"{value:.2f}" for value in values]


def _banded(value: float | None, band: float | None) -> str:
    return " ± ".join(_fixed(value) if band is None else _fixed(value, band))


def _identity(study: Study, system: System) -> dict[str, object]:
    return {"system": system.name, "recipe": system.origin} | {a.key: system.point.get(a.key) for a in study.axes}


def _figures(score: Score) -> dict[str, object]:
    names = "der", "der_band", "missed", "false_alarm", "confusion", "confusion_band", "jer", "precision", "recall"
    more = "merit", "found_speakers", "missed_speakers", "spurious_speakers", "reference_s"
    return {name.replace("confusion", "ser"): getattr(score, name) for name in (*names, *more)}


def _csv(rows: Sequence[Mapping[str, object]]) -> str:
    def cell(value: object) -> str:
        return "" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)

    return Table("", [list(rows[0]), *([cell(value) for value in row.values()] for row in rows)]).csv()
