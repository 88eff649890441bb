"""What a study found: every system's score on every meeting, and what follows from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from diarcore.errors import DiarError
from diarcore.scoring import Score
from diarcore.scoring.bootstrap import Difference, paired_bootstrap
from diarcore.study.grid import Axis
from diarcore.study.plan import System

Metric = Literal["der", "ser", "precision", "merit"]

PRECISION_SHARE = {"precision": 1.0, "merit": 2 / 3}  # the rest is recall's


@dataclass(frozen=True)
class Study:
    """Every system has a score for the same meetings. The first system is the baseline."""

    systems: tuple[System, ...]
    scores: Mapping[str, Mapping[str, Score]] = field(repr=False)  # by system's name, then by meeting's id
    costs_s: Mapping[str, float]  # each system's run time on these meetings, with nothing cached
    axes: tuple[Axis, ...] = ()
    metric: Metric = "der"  # what the bootstrap, the best system, the oracle and the plots go by
    failures: tuple[DiarError, ...] = ()
    notes: tuple[str, ...] = ()  # what was left out

    @property
    def baseline(self) -> System:
        return self.systems[0]

    @property
    def meetings(self) -> list[str]:
        return list(self.scores[self.baseline.name])

    @property
    def rises(self) -> bool:
        """Whether more of the metric is better."""
        return self.metric in PRECISION_SHARE

    @property
    def label(self) -> str:
        return self.metric.capitalize() if self.rises else self.metric.upper()

    @cached_property
    def pooled(self) -> dict[str, Score]:
        return {name: sum(scores.values(), Score()) for name, scores in self.scores.items()}

    @cached_property
    def differences(self) -> dict[str, Difference | None]:
        """Each later system's, from the baseline. They do not depend on the order of the meetings."""
        ids = sorted(self.meetings)
        parts_s = {name: [self._part_s(own[id], self.pooled[name]) for id in ids] for name, own in self.scores.items()}
        baseline_s = parts_s.pop(self.baseline.name)
        reference_s = [self.scores[self.baseline.name][id].reference_s for id in ids]
        return {name: paired_bootstrap(own_s, baseline_s, reference_s) for name, own_s in parts_s.items()}

    @cached_property
    def best(self) -> System:
        """Of equals, the first."""
        return min(self.systems, key=lambda system: self._error_s(self.pooled[system.name]))

    @cached_property
    def oracle(self) -> dict[str, System]:
        """The best system for each meeting, which only its reference can tell."""
        return {
            id: min((self.best, *self.systems), key=lambda system: self._error_s(self.scores[system.name][id]))
            for id in self.meetings
        }

    @property
    def oracle_scores(self) -> dict[str, Score]:
        return {id: self.scores[system.name][id] for id, system in self.oracle.items()}

    def rate(self, score: Score) -> tuple[float | None, float | None]:
        """The metric, and half the width of its band."""
        if self.rises:
            return getattr(score, self.metric), None
        return (score.der, score.der_band) if self.metric == "der" else (score.confusion, score.confusion_band)

    def gains(self, system: System) -> list[float | None]:
        """The share of the baseline's DER, and of its SER, that the system takes away, in %."""
        base, own = self.pooled[self.baseline.name], self.pooled[system.name]
        pairs = (base.error_s, own.error_s), (base.confusion_s, own.confusion_s)
        return [100 * round(before - after, 6) / before + 0.0 if before else None for before, after in pairs]

    def precision_gain(self, system: System) -> float | None:
        """The share of the baseline's precision error, 100 − precision, that the system takes away, in %."""
        before, after = self.pooled[self.baseline.name].precision, self.pooled[system.name].precision
        if before is None or after is None or round(before, 9) == 100:
            return None
        return 100 * round(after - before, 9) / (100 - before) + 0.0

    def relative_time(self, system: System) -> float | None:
        return self.costs_s[system.name] / whole_s if (whole_s := self.costs_s[self.baseline.name]) else None

    def by_meeting(self) -> dict[str, Mapping[str, Score]]:
        """What is shown meeting by meeting: every recipe; or of a sweep, the baseline, the best and the oracle."""
        if not self.axes:
            return dict(self.scores)
        ends = {"baseline": self.scores[self.baseline.name], "best": self.scores[self.best.name]}
        return ends | {"oracle": self.oracle_scores}

    def _error_s(self, score: Score) -> float:
        if self.rises:
            return round(score.reference_s - self._part_s(score, score), 6)
        return round(score.error_s if self.metric == "der" else score.confusion_s, 6)

    def _part_s(self, score: Score, pooled: Score) -> float:
        """A meeting's part in the pooled metric, which is the sum of the parts over the reference time.

        Precision is a ratio to the hypothesis's time instead, so it is expanded to first order about its pooled value.
        """
        if not self.rises:
            return self._error_s(score)
        precise_s, share = 0.0, PRECISION_SHARE[self.metric]
        if pooled.hypothesis_s:
            precision = pooled.correct_s / pooled.hypothesis_s
            excess_s = score.correct_s - precision * score.hypothesis_s
            precise_s = precision * score.reference_s + excess_s * pooled.reference_s / pooled.hypothesis_s
        return share * precise_s + (1 - share) * score.correct_s
