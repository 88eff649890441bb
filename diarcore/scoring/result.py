"""A score: times and counts that add up, and the percentages that follow from them."""

from dataclasses import asdict, dataclass, fields
from math import sqrt

FRAME_S = 0.01  # the 95% band counts frames of this length

_DERIVED = (
    *("der", "missed", "false_alarm", "confusion", "der_band", "confusion_band", "jer"),
    *("precision", "recall", "merit", "missed_speech", "false_speech", "missed_speakers", "spurious_speakers"),
)


@dataclass(frozen=True)
class Score:
    """One recording's score, or with `+` and `sum(scores, Score())` that of several. Undefined percentages are None."""

    # Speaker time in the scored region: two people talking for 1 s make 2 s.
    reference_s: float = 0.0
    hypothesis_s: float = 0.0
    missed_s: float = 0.0
    false_alarm_s: float = 0.0
    confusion_s: float = 0.0
    # Clock time in the scored region: overlap counts once.
    scored_s: float = 0.0
    speech_s: float = 0.0
    missed_speech_s: float = 0.0
    false_speech_s: float = 0.0
    # The evaluated region: the UEM less NOSCORE, before collars and the rest are taken out.
    evaluated_s: float = 0.0
    extent_s: tuple[float, float] | None = None  # its first and last time
    outside_s: float = 0.0  # hypothesis speech that went uncounted for want of a UEM
    reference_speakers: int = 0
    hypothesis_speakers: int = 0
    found_speakers: int = 0  # mapped to a hypothesis speaker with whom they share time
    jaccard_error_sum: float = 0.0  # 0 to 1 for each reference speaker
    n_recordings: int = 0
    n_recordings_with_uem: int = 0

    def __add__(self, other: "Score") -> "Score":
        names = [field.name for field in fields(self) if field.name != "extent_s"]
        times_s = [*(self.extent_s or ()), *(other.extent_s or ())]
        return Score(
            **{name: getattr(self, name) + getattr(other, name) for name in names},
            extent_s=(min(times_s), max(times_s)) if times_s else None,
        )

    @property
    def error_s(self) -> float:
        return self.missed_s + self.false_alarm_s + self.confusion_s

    @property
    def der(self) -> float | None:
        """Diarization error rate: missed + false alarm + confusion. It can pass 100."""
        return _percent(self.error_s, self.reference_s)

    @property
    def missed(self) -> float | None:
        return _percent(self.missed_s, self.reference_s)

    @property
    def false_alarm(self) -> float | None:
        return _percent(self.false_alarm_s, self.reference_s)

    @property
    def confusion(self) -> float | None:
        """The speaker error rate, SER."""
        return _percent(self.confusion_s, self.reference_s)

    @property
    def der_band(self) -> float | None:
        return self._band(self.der)

    @property
    def confusion_band(self) -> float | None:
        return self._band(self.confusion)

    @property
    def jer(self) -> float | None:
        """Jaccard error rate: the mean over reference speakers of 1 − shared time / time of either."""
        return _percent(self.jaccard_error_sum, self.reference_speakers)

    @property
    def correct_s(self) -> float:
        return max(0.0, self.reference_s - self.missed_s - self.confusion_s)

    @property
    def precision(self) -> float | None:
        return _percent(self.correct_s, self.hypothesis_s)

    @property
    def recall(self) -> float | None:
        return _percent(self.correct_s, self.reference_s)

    @property
    def merit(self) -> float | None:
        """⅔ precision + ⅓ recall."""
        return None if self.precision is None or self.recall is None else (2 * self.precision + self.recall) / 3

    @property
    def missed_speech(self) -> float | None:
        """Speech where the hypothesis has nobody. As in md-eval, a share of all scored time, silence included."""
        return _percent(self.missed_speech_s, self.scored_s)

    @property
    def false_speech(self) -> float | None:
        """Silence where the hypothesis has somebody, also as a share of all scored time."""
        return _percent(self.false_speech_s, self.scored_s)

    @property
    def missed_speakers(self) -> int:
        return self.reference_speakers - self.found_speakers

    @property
    def spurious_speakers(self) -> int:
        return self.hypothesis_speakers - self.found_speakers

    def as_dict(self) -> dict[str, object]:
        """Every percentage, time and count, ready for JSON."""
        return {name: getattr(self, name) for name in _DERIVED} | asdict(self)

    def _band(self, error: float | None) -> float | None:
        """Half the width of the 95% band, 1.96·sqrt(e(100 − e) / frames), over frames of scored speaker time."""
        if error is None or round(error, 9) > 100:
            return None
        return 1.96 * sqrt(error * max(0.0, 100 - error) * FRAME_S / self.reference_s)


def _percent(part: float, whole: float) -> float | None:
    return 100 * (part / whole) if whole > 0 else None
