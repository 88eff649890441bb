"""The files that report a study. Each system's own results are in a folder beside them."""

from diarcore.output import OutputFolder
from diarcore.study import report
from diarcore.study.result import Study

_ENDINGS = ".md", ".csv", ".png", "-meetings.md", "-meetings.csv", "-meetings.png"


def report_names(*, is_sweep: bool) -> list[str]:
    return [f"sweep{end}" for end in (*_ENDINGS, "-map.png")] if is_sweep else [f"compare{end}" for end in _ENDINGS]


def write_report(study: Study, out: OutputFolder) -> list[str]:
    """Returns the files' names."""
    from diarcore.study import plots

    contents: list[str | bytes] = [
        report.as_markdown(report.summary(study)),
        report.summary_csv(study),
        plots.png(plots.draw_lines if study.axes else plots.draw_bars, study),
        report.as_markdown(report.meetings(study)),
        report.meetings_csv(study),
        plots.png(plots.draw_meetings, study),
        *([plots.png(plots.draw_map, study)] if study.axes else []),
    ]
    names = report_names(is_sweep=bool(study.axes))
    out.write(dict(zip(names, contents, strict=True)))
    return names
