"""A table of text, for a terminal, for Markdown or for a spreadsheet. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from diarcore.labels.lines import NUMBER

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")  # within a word, `_` is plain


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Sequence[str]]  # the first is the heading; each starts with its name

    def text(self, width: int) -> str:
        """Without the title. Figures are never cut: a name that leaves them no room gets a line of its own."""
        names, cells = [row[0] for row in self.rows], [row[1:] for row in self.rows]
        widths = [2 + max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        name_width = max((length for length in map(cell_len, names) if length + sum(widths) <= width), default=0)
        names[0] = names[0] if cell_len(names[0]) <= name_width else ""
        lines = []
        for name, row in zip(names, cells, strict=True):
            figures = "".join(" " * (room - cell_len(cell)) + cell for cell, room in zip(row, widths, strict=True))
            padding = name_width - cell_len(name)
            lines.append((name + (" " * padding if padding >= 0 else "\n" + " " * name_width) + figures).rstrip())
        return "\n".join(lines)

    def markdown(self) -> str:
        heading, *body = ("| " + " | ".join(map(markdown_text, row)) + " |" for row in self.rows)
        rule = "|---" + "|--:" * (len(self.rows[0]) - 1) + "|"
        return "\n".join([markdown_text(self.title), "", heading, rule, *body])

    def csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_no_formula, row) for row in self.rows)
        return text.getvalue()


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.splitlines()))


def _no_formula(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(cell) else cell
