"""Measure how closely the scorer agrees with NIST md-eval (Debian's `sctk`): `python benchmarks/scoring.py`.

The tests use the same cases and the same wrapper.
"""

import random
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import linear_sum_assignment

from diarcore.labels import Labels, read_rttm, read_uem
from diarcore.scoring import Score, score
from diarcore.timeline import Spans

TOLERANCE = 0.01  # md-eval prints two decimals, so rounding alone makes gaps of up to 0.005
MD_EVAL = Path("/usr/lib/sctk/bin/md-eval.pl")  # what `sctk md-eval` runs
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
OPTIONS = list(product((True, False), (0.0, 0.25), (False, True)))  # UEM, collar, skip overlap

# Reference, hypothesis, UEM, collar, skip overlap, and the DER that md-eval gives.
CONVENTION_CASES = [
    ("A 0-10, B 10-20", "x 0-11, y 11-20", None, 0.25, False, 3.95),
    ("A 0-5, A 5-10", "x 0-9", None, 0.25, False, 8.33),
    ("A 10-20", "x 0-20", None, 0.0, False, 0.0),
    ("A 0-7, A 4-10", "x 0-9", None, 0.0, True, 14.29),
    ("A 0-7, A 4-10", "x 0-9", None, 0.25, False, 8.82),
    ("A 0-10", "x 0-7, x 4-10", None, 0.0, False, 0.0),
    ("A 0-6, C 0-6, B 6-10", "x 0-10", None, 0.0, True, 100.0),
    ("A 0-10", "x 0-4", "0 5", 0.25, False, 21.05),
    ("A 0-10, NOSCORE 5-10", "x 0-5", None, 0.0, False, 0.0),
    ("A 0-10, NON-SPEECH 4-5", "x 0-4, x 5-10", None, 0.0, False, 10.0),
]

_SUBTYPES = {"NOSCORE": "<NA>", "SEGMENT": "<NA>", "NON-SPEECH": "noise", "NON-LEX": "laugh", "LEXEME": "lex"}
_MENDS = [
    (rb"> (\$tbeg\))", rb">= \1"),  # end a scored stretch even if it has no length
    (rb"(\$token->\{TEND\} = )(\S+TDUR\});", rb'\1 0 + sprintf("%.6f", \2);'),  # round start + duration
]
_PRINTED_AS = {
    "der": "OVERALL SPEAKER DIARIZATION ERROR",
    "evaluated_s": "EVAL TIME",
    "scored_s": "SCORED TIME",
    "speech_s": "SCORED SPEECH",
    "missed_speech_s": "MISSED SPEECH",
    "false_speech_s": "FALARM SPEECH",
    "reference_s": "SCORED SPEAKER TIME",
    "missed_s": "MISSED SPEAKER TIME",
    "false_alarm_s": "FALARM SPEAKER TIME",
    "confusion_s": "SPEAKER ERROR TIME",
}


@dataclass(frozen=True)
class Trial:
    """The texts of the files that both scorers get, and the options. Scores come by id, and pooled as `ALL`."""

    reference: str
    hypothesis: str
    uem: str | None = None
    collar_s: float = 0.0
    skip_overlap: bool = False
    mended: bool = False  # run a copy of md-eval without its slips at coinciding edges

    def recordings(self) -> dict[str, tuple[Labels, Labels, Spans | None]]:
        with TemporaryDirectory() as name:
            folder = self._write(Path(name))
            references, hypotheses = read_rttm(folder / "ref.rttm"), read_rttm(folder / "hyp.rttm")
            uems = read_uem(folder / "all.uem") if self.uem else {}
        return {key: (labels, hypotheses.get(key, Labels()), uems.get(key)) for key, labels in references.items()}

    def ours(self) -> dict[str, Score]:
        scores = {
            key: score(reference, hypothesis, uem=uem, collar_s=self.collar_s, skip_overlap=self.skip_overlap)
            for key, (reference, hypothesis, uem) in self.recordings().items()
        }
        return scores | {"ALL": sum(scores.values(), Score())}

    def md_eval(self) -> dict[str, dict[str, float]]:
        command = ["perl", "md-eval.pl", "-af", "-r", "ref.rttm", "-s", "hyp.rttm", "-c", str(self.collar_s)]
        command += ["-u", "all.uem"] * bool(self.uem) + ["-1"] * self.skip_overlap
        script = MD_EVAL.read_bytes()
        for pattern, mend in _MENDS if self.mended else ():
            script = re.sub(pattern, mend, script)
        with TemporaryDirectory() as name:
            Path(name, "md-eval.pl").write_bytes(script)
            report = subprocess.run(command, cwd=self._write(Path(name)), capture_output=True, text=True, check=True)
        _, *parts = re.split(r"Performance analysis for Speaker Diarization for (?:f=)?(\S+)", report.stdout)
        return {key: _figures(text) for key, text in zip(parts[::2], parts[1::2], strict=True)}

    def gaps(self, *, forgive_ties: bool = False) -> dict[str, dict[str, float]]:
        """For each recording and figure, how far apart the scorers are: in points of DER, seconds or speakers.

        With `forgive_ties`, where several mappings are equally good our error may be the lower, but not the higher.
        """
        ours, theirs = self.ours(), self.md_eval()
        excess = {key: {name: getattr(ours[key], name) - x for name, x in theirs[key].items()} for key in ours}
        tied = [key for key, files in self.recordings().items() if forgive_ties and mapping_is_tied(*files)]
        for key in [*tied, "ALL"] if tied else []:
            excess[key] |= {name: max(0.0, excess[key][name]) for name in ("der", "confusion_s")}
            excess[key] |= {name: 0.0 for name in excess[key] if name.endswith("_speakers")}
        return {key: {name: abs(x) for name, x in figures.items()} for key, figures in excess.items()}

    def _write(self, folder: Path) -> Path:
        for name, text in (("ref.rttm", self.reference), ("hyp.rttm", self.hypothesis), ("all.uem", self.uem or "")):
            (folder / name).write_text(text, encoding="utf-8")
        return folder


def _figures(report: str) -> dict[str, float]:
    figures = {name: float(re.findall(rf"{label} = *(\S+)", report)[0]) for name, label in _PRINTED_AS.items()}
    # Speakers by gender: a row for each in the reference and one for the spurious; the last column is the missed.
    table = report.split("(count)")[1].split("-----")[0].strip().splitlines()[1:]
    *by_gender, spurious = ([int(count) for count in re.findall(r"(\d+) /", row)] for row in table)
    return figures | {
        "found_speakers": sum(sum(row[:-1]) for row in by_gender),
        "missed_speakers": sum(row[-1] for row in by_gender),
        "spurious_speakers": sum(spurious),
    }


def mapping_is_tied(reference: Labels, hypothesis: Labels, uem: Spans | None) -> bool:
    """Whether a pair of the best mapping can be forbidden at no loss. Worked out without the scorer's code."""
    region = (uem or Spans.of(reference.turns)) - reference.no_score
    ref, hyp = (
        [Spans.of(turn for turn in turns if turn.speaker == name) & region for name in {turn.speaker for turn in turns}]
        for turns in (reference.turns, hypothesis.turns)
    )
    shared_s = np.array([[(a & b).duration_s for b in hyp] for a in ref])
    best = linear_sum_assignment(shared_s, maximize=True)
    for pair in zip(*best, strict=True):
        rest_s = shared_s.copy()
        rest_s[pair] = 0
        loss_s = shared_s[best].sum() - rest_s[linear_sum_assignment(rest_s, maximize=True)].sum()
        if shared_s[pair] > 0 and loss_s < 1e-6:
            return True
    return False


def _line(key: str, name: str, start_s: float, end_s: float, digits: int = 3) -> str:
    start_s, end_s = round(start_s, digits), round(end_s, digits)
    kind, speaker = (name, "<NA>") if name in _SUBTYPES else ("SPEAKER", name)
    return f"{kind} {key} 1 {start_s:.3f} {end_s - start_s:.3f} word {_SUBTYPES.get(name, '<NA>')} {speaker} <NA>\n"


def sketch(reference: str, hypothesis: str, uem: str | None = None, collar_s: float = 0.0, skip: bool = False) -> Trial:
    """A trial of one recording from a shorthand: 'A 0-10, NOSCORE 5-10'."""

    def rttm(text: str) -> str:
        return "".join(_line("m", name, float(a), float(b)) for name, a, b in re.findall(r"(\S+) (\S+)-([\d.]+)", text))

    return Trial(rttm(reference), rttm(hypothesis), uem and f"m 1 {uem}\n", collar_s, skip)


def _with_options(reference: str, hypothesis: str, uem: str) -> list[Trial]:
    return [
        Trial(reference, hypothesis, uem if use_uem else None, collar_s, skip) for use_uem, collar_s, skip in OPTIONS
    ]


def _joined(folder: Path, pattern: str) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(folder.glob(pattern)))


def nist_trials() -> list[Trial]:
    folder = DATA / "scoring/nist"
    return _with_options(_joined(folder, "*.ref.rttm"), _joined(folder, "*.sys.rttm"), _joined(folder, "*.uem"))


def ami_trials() -> list[Trial]:
    reference, hypothesis = _joined(DATA / "turns/meetings", "*.rttm"), _joined(DATA / "scoring/vbx", "*.rttm")
    return _with_options(reference, hypothesis, _joined(DATA / "scoring", "ami_dev.uem"))


def random_trials(seeds: range, *, transcribed: bool = False, digits: int = 3) -> list[Trial]:
    """A recording for each seed, its times rounded to `digits`. `transcribed` adds NOSCORE, NON-LEX and LEXEME."""
    reference, hypothesis, uem = [], [], []
    for seed in seeds:
        rng, key = random.Random(seed), f"seed{seed}"
        turns = list(_random_spans(rng, "ABCDEF"[: rng.randint(1, 6)], longest_s=8))
        guesses = list(_random_spans(rng, "uvwxyz"[: rng.randint(1, 6)], longest_s=8))
        if rng.random() < 0.6:  # a fair hypothesis: the reference, blurred, with some turns given to others
            guesses = guesses[::4] + [
                (name.lower() if rng.random() < 0.8 else "u", start + rng.uniform(0, 0.4), end + rng.uniform(0.4, 0.6))
                for name, start, end in turns
            ]
        marks = [("A", 100.0, 103.0)]  # md-eval fails if nothing is scored, or if no turn follows a NON-LEX
        if transcribed:
            for name, longest_s, every in (("NOSCORE", 5, 8), ("NON-LEX", 1.5, 2), ("LEXEME", 0.8, 1)):
                marks += list(_random_spans(rng, [name], longest_s))[::every]
        reference += [_line(key, *span, digits) for span in turns + marks]
        hypothesis += [_line(key, *span, digits) for span in guesses] if rng.random() < 0.95 else []
        edges_s = [*sorted(n / 10**digits for n in rng.sample(range(90 * 10**digits), rng.choice((1, 3, 5)))), 105]
        uem += [f"{key} 1 {start} {end}\n" for start, end in zip(edges_s[::2], edges_s[1::2], strict=True)]
    return _with_options("".join(reference), "".join(hypothesis), "".join(uem))


def _random_spans(rng: random.Random, names: str | list[str], longest_s: float) -> Iterator[tuple[str, float, float]]:
    """About 80 s of spans that touch, overlap (those of one name too) or leave a gap."""
    start_s = round(rng.uniform(0, 5), 3)
    while start_s < 80:
        end_s = round(start_s + rng.uniform(0.05, longest_s), 3)
        yield rng.choice(names), start_s, end_s
        start_s = round(rng.choice((end_s, rng.uniform(start_s, end_s), end_s + rng.uniform(0, 4))), 3)


def _report(group: str, trials: list[Trial], *, lenient: bool = False) -> bool:
    """Print one row. True if every recording and every pooled figure is within the tolerance."""
    rows = [row for trial in trials for row in replace(trial, mended=lenient).gaps(forgive_ties=lenient).items()]
    der, seconds, speakers = (
        max(gap for _, gaps in rows for name, gap in gaps.items() if name.endswith(ending))
        for ending in ("der", "_s", "_speakers")
    )
    over = [max(gaps.values()) > TOLERANCE for key, gaps in rows if key != "ALL"]
    print(f"  {group:22}{len(over):7}{sum(over):11}{der:9.3f}{seconds:9.3f}{speakers:10.0f}")
    return max(der, seconds, speakers) <= TOLERANCE


def main() -> int:
    if not MD_EVAL.exists() or not (DATA / "scoring").is_dir():
        sys.exit(f"This needs md-eval (apt install sctk) and the label files in {DATA}.")
    print(f"{'Largest gap to md-eval':24}{'Cases':>7}{'Over 0.01':>11}{'DER':>9}{'Seconds':>9}{'Speakers':>10}")
    agreed = [
        _report("Conventions", [sketch(*case[:-1]) for case in CONVENTION_CASES]),
        _report("NIST's cases", nist_trials()),
        _report("VBx on AMI dev", ami_trials()),
        _report("Random turns", random_trials(range(200))),
    ]
    awkward = {
        "Dense NON-LEX": random_trials(range(200, 300), transcribed=True),
        "Whole seconds": random_trials(range(300, 400), digits=0),
    }
    print("Where edges coincide and mappings tie (known to differ, so not part of the exit status)")
    for group, trials in awkward.items():
        _report(group, trials)
    print("The same, with md-eval's two slips mended and ties allowed to fall our way")
    agreed += [_report(group, trials, lenient=True) for group, trials in awkward.items()]
    return int(not all(agreed))


if __name__ == "__main__":
    sys.exit(main())
