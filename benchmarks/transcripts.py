"""How many of a transcript's words get the right speaker, against the plain most-overlap rule; and how fast.

python benchmarks/transcripts.py REFERENCES RESULTS TRANSCRIPTS
python benchmarks/transcripts.py
"""

import random
import sys
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

from scipy.optimize import linear_sum_assignment

from diarcore import Turn, label_transcript, read_rttm, read_transcript
from diarcore.timeline import Spans
from diarcore.transcripts.matching import match_transcripts
from diarcore.transcripts.text import ends_sentence


def seconds(spans):
    return sum(end - start for start, end in spans)


def true_names(reference, turns):
    """The reference's name for each of the result's speakers: one to one, by most shared time."""
    true, found = Spans.by_speaker(reference), Spans.by_speaker(turns)
    shared = [[seconds(a & b) for b in true.values()] for a in found.values()]
    return {list(found)[i]: list(true)[j] for i, j in zip(*linear_sum_assignment(shared, maximize=True), strict=True)}


def most_overlap(word, turns):
    """Whoever speaks longest during the word; if nobody does, the nearest."""
    shared = Counter()
    for turn in turns:
        shared[turn.speaker] += max(0, min(turn.end_s, word.end_s) - max(turn.start_s, word.start_s))
    if max(shared.values()) > 0:
        return shared.most_common(1)[0][0]
    return min(turns, key=lambda turn: max(turn.start_s - word.end_s, word.start_s - turn.end_s)).speaker


def tally(transcript, turns, reference):
    """Words count if the reference has a speaker at their middle. Tallies add up."""
    words = [w for segment in label_transcript(transcript, turns).segments for w in segment.words]
    words = [word for word in words if word.start_s is not None]
    middles_s = [(word.start_s + word.end_s) / 2 for word in words]
    truths = [{t.speaker for t in reference if t.start_s <= at_s <= t.end_s} for at_s in middles_s]
    names, counts = true_names(reference, turns), Counter(words=sum(map(bool, truths)))
    for rule, speakers in {
        "diar": [w.speaker for w in words],
        "plain": [most_overlap(w, turns) for w in words],
    }.items():
        counts[rule] = sum(names.get(speaker) in truth for speaker, truth in zip(speakers, truths, strict=True))
        changes = zip(words, pairwise(speakers), strict=False)
        counts[f"{rule} cuts"] = sum(a != b and not ends_sentence(word.text) for word, (a, b) in changes)
    return counts


def accuracy(references, results, transcripts):
    truths, found = read_rttm(references), read_rttm(results)
    given = match_transcripts([id for id in found if id in truths and found[id].turns], transcripts).transcripts
    total = sum((tally(given[id], found[id].turns, truths[id].turns) for id in given), Counter())
    print(f"{len(given)} recordings, {total['words']} words")
    for rule in ("diar", "plain"):
        print(f"{rule}: {total[rule] / total['words']:.1%} right, {total[f'{rule} cuts']} changes within a sentence")


def speed(n_words=40_000, n_turns=10_000, length_s=14_400):
    rng, word_s, turn_s = random.Random(0), length_s / n_words, length_s / n_turns
    turns = [Turn(n * turn_s, (n + rng.uniform(0.5, 1.5)) * turn_s, f"S{rng.randrange(8)}") for n in range(n_turns)]
    words = [
        {
            "word": rng.choice([" so", " well,", " then", " words", " stop."]),
            "start": n * word_s,
            "end": (n + 1) * word_s,
        }
        for n in range(n_words)
    ]
    data = {"segments": [{"words": words[n : n + 16]} for n in range(0, n_words, 16)]}

    def timed(step, call):
        start_s, value = time.process_time(), call()
        print(f"{step}: {time.process_time() - start_s:.2f} CPU s")
        return value

    transcript = timed("read", lambda: read_transcript(data))
    done = timed("label", lambda: label_transcript(transcript, turns))
    timed("write", lambda: (done.to_json(), done.to_srt(), done.to_vtt(), done.to_txt()))


if __name__ == "__main__":
    accuracy(*map(Path, sys.argv[1:])) if sys.argv[1:] else speed()
