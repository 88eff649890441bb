"""What computing a node took and did. A node is a stage or a feature, under its recipe key."""

from dataclasses import dataclass, field
from typing import Any


def kind_of(node: str) -> str:
    """A node that takes arguments is KIND@DIGEST."""
    return node.partition("@")[0]


@dataclass
class Trace:
    """It includes the traces of the nodes that were asked for, whether or not they had been computed before."""

    facts: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)  # in order, each once
    costs_s: dict[str, float] = field(default_factory=dict)  # of each node's own steps

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def include(self, other: "Trace") -> None:
        self.facts |= other.facts
        self.costs_s = other.costs_s | self.costs_s
        for text in other.notes:
            self.note(text)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted(self.facts))


@dataclass(frozen=True)
class Entry:
    value: Any
    trace: Trace
    checksum: str | None = None  # of the value as it was made, if its type is known
