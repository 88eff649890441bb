"""How often `--known` misses an enrolled person, and how often it names a stranger. CAM++ must be at hand.

python benchmarks/voices.py [threshold] [meetings] [--seeds 101 102] [--meetings DIR]
"""

import importlib.util
import random
import shutil
import time
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise, permutations
from types import SimpleNamespace

import numpy as np
import soundfile
from scipy import signal

import diarcore
import kit
from diarcore.cache import Cache
from diarcore.errors import InputError
from diarcore.known.hearing import hear, log_odds, probabilities
from diarcore.labels import format_rttm
from diarcore.pipeline import finish
from diarcore.recipe.extras import with_known
from diarcore.result import Diarization
from diarcore.timeline import Spans, Turn

RATE, DATA = 16000, kit.KIT / "data"
RECIPES = {"CAM++": "auto", "built-in": "auto_lite"}
SCENES = "array8", "moving8", "table7", "pair2", "measured8", "phones4", "podcast3", "single1", "show1"
SOURCE_SCENES = "single1", "pair2", "podcast3", "phones4", "array8", "table7"  # each has a room of its own
CLIP_S, ENROLLED = 20, 8
REGISTRY = diarcore.Registry()


def in_a_room(samples, rng):
    """Decaying noise for a response, with an RT60 of 0.3 to 0.7 s, and rumble 10 to 25 dB down."""
    fall = np.linspace(0, 3, round(rng.uniform(0.3, 0.7) * RATE))
    response = rng.standard_normal(len(fall)) * 10**-fall
    response *= 10 ** (rng.uniform(-3, 6) / 20) / np.linalg.norm(response)
    response[0] = 1
    wet = signal.oaconvolve(samples, response)[: len(samples)]
    rumble = signal.lfilter([1], [1, -0.95], rng.standard_normal(len(samples)))
    return wet + rumble * wet.std() / rumble.std() * 10 ** (-rng.uniform(10, 25) / 20)


def threshold(scratch, options):
    """On other voices than the meetings have: halves of the crowd's utterances, and real speakers."""
    rng, halves, real = np.random.default_rng(0), [], []
    for file in sorted((DATA / "crowd").iterdir()):
        if len(samples := soundfile.read(file)[0]) >= 13 * RATE:
            halves.append([in_a_room(half, rng) for half in np.array_split(samples, 2)])
    for file in sorted((DATA / "real").glob("*.rttm")):
        turns = diarcore.read_rttm(file)[file.stem].turns
        samples = soundfile.read(next(file.with_suffix("").iterdir()))[0]
        for who in sorted({turn.speaker for turn in turns}):
            own, others = (Spans.of(t for t in turns if (t.speaker == who) == mine) for mine in (True, False))
            if (own - others).duration_s >= 2:
                real.append((who, np.concatenate([samples[int(a * RATE) : int(b * RATE)] for a, b in own - others])))
    kit.row("Model", "known_threshold", "Crowd: unnamed %", "Crowd: strangers named %", "Real: strangers named %")
    clips = [*(half for two in halves for half in two), *(samples for _, samples in real)]
    edges_s = np.cumsum([0, *map(len, clips)]) / RATE
    for model, recipe in RECIPES.items():
        run = diarcore.open_run(np.concatenate(clips, dtype=np.float32), recipe, sample_rate=RATE, threads=1)
        voices = run.feature("voices")
        heard = iter([hear(Spans([span]), voices, 32) for span in pairwise(edges_s)])
        crowd, people = [(next(heard), next(heard)) for _ in halves], [(who, next(heard)) for who, _ in real]
        for value in voices.trust.known_threshold + np.array([-0.05, 0, 0.05]):
            trust = voices.trust.across_recordings().model_copy(update={"threshold": value})

            def odds(speaker, enrolled, trust=trust):
                return [log_odds(speaker, voice, trust) for voice in enrolled]

            draw, tally = random.Random(0), Counter()
            for own, speaker in crowd * 20:
                absent = odds(speaker, draw.sample([first for first, _ in crowd if first is not own], ENROLLED))
                tally["unnamed"] += probabilities([*odds(speaker, [own]), *absent[1:]])[0] < 0.8
                tally["named"] += probabilities(absent).max() >= 0.8
            wrong = [probabilities(odds(a, [b]))[0] >= 0.8 for (x, a), (y, b) in permutations(people, 2) if x != y]
            shares = [100 * tally[key] / (20 * len(crowd)) for key in ("unnamed", "named")]
            kit.row(model, float(value), *map(float, shares), float(100 * np.mean(wrong)))
    print(f"{len(halves)} readers with {ENROLLED} enrolled; {len(dict(real))} real speakers with one enrolled.")


@cache
def maker():
    spec = importlib.util.spec_from_file_location("make_meetings", kit.KIT / "bench/make_meetings.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def taken(rttm, seed, scratch):
    """Each turn, with the part of its reader's file that it holds: the kit's draws, replayed without the sound."""
    make, parts = maker(), []
    turns = diarcore.read_rttm(rttm)[rttm.stem].turns

    class Done(Exception):
        pass

    def say(reader, n):
        start = reader.onsets[np.searchsorted(reader.onsets, reader.at) % len(reader.onsets)]
        reader.at = (start + n) % len(reader.audio)
        parts.append(
            (reader.audio, Spans([(start / RATE, (start + n) / RATE), (0, (start + n - len(reader.audio)) / RATE)]))
        )
        if len(parts) == len(turns):
            raise Done
        return np.zeros(n, np.float32)

    def room(*arguments, **keywords):
        silent = SimpleNamespace(add_source=lambda source: None, compute_rir=lambda: None)
        silent.add_microphone_array = lambda mics: setattr(silent, "rir", [[np.ones(1)]] * mics.shape[1])
        return silent

    make.Reader.say, make.add, make.pra.ShoeBox = say, lambda *arguments: None, room
    try:
        make.render(rttm.stem, DATA, scratch, seed, 600)
    except Done:
        waiting = defaultdict(list)
        for audio, part in parts:
            waiting[id(audio)].append(part)
        found = [(turn, waiting[id(reader_audio(turn.speaker))].pop(0)) for turn in turns]
        if all(part.duration_s > turn.duration_s - 0.01 for turn, part in found):
            return found
    raise SystemExit(f"{rttm} is not what the kit makes with seed {seed}")


def reader_audio(who):
    return maker().load(DATA / "voices" / f"{who[1:]}.opus")


def offers(meetings):
    """By way of enrolling and by reader: (part of their file, meeting, turns), each CLIP_S long."""
    clean, in_meetings = defaultdict(list), defaultdict(list)
    for rttm, turns in sorted(meetings.items(), key=lambda item: (*SOURCE_SCENES, item[0].stem).index(item[0].stem)):
        for who in sorted({turn.speaker for turn, _ in turns}) if rttm.stem in SOURCE_SCENES else ():
            others, own, parts = Spans.of(t for t, _ in turns if t.speaker != who), [], Spans()
            for turn, part in turns:
                if turn.speaker == who:
                    own, parts = [*own, turn], parts | part
                    if (Spans.of(own) - others).duration_s >= CLIP_S:
                        in_meetings[who].append((parts, rttm, [*own, *(Turn(a, b, "other") for a, b in others)]))
                        own, parts = [], Spans()
    for who in sorted({turn.speaker for turns in meetings.values() for turn, _ in turns}):
        starts_s = range(0, len(reader_audio(who)) // RATE - CLIP_S, CLIP_S)
        clean[who] = [(Spans([(start_s, start_s + CLIP_S)]), None, None) for start_s in starts_s]
    return {"a clean clip": clean, "another meeting": in_meetings}


def enrolled(who, offer, scratch):
    """Its file, which holds both models' voices; None if the clip was refused."""
    part, rttm, turns = offer
    try:
        if rttm is None:
            [(start_s, end_s)] = part
            clip = reader_audio(who)[round(start_s * RATE) : round(end_s * RATE)]
            return diarcore.enrol(who, clip, scratch / "all", sample_rate=RATE, threads=1).file
        (scratch / "turns.rttm").write_text(format_rttm(rttm.stem, turns))
        labels = {"rttm": scratch / "turns.rttm", "speaker": who}
        return diarcore.enrol(who, rttm.with_suffix(""), scratch / "all", threads=1, **labels).file
    except InputError as error:
        print(f"refused: {error}")
        return None


def judge(truth, result, names, known):
    """A speaker is the participant with whom they share most time. A participant's main speaker has most of theirs."""
    people, labels = (
        {who: Spans.of(t for t in turns if t.speaker == who) for who in {t.speaker for t in turns}}
        for turns in (truth, result)
    )
    shared = {(who, label): (a & b).duration_s for who, a in people.items() for label, b in labels.items()}
    owner = {label: max(people, key=lambda who: shared[who, label]) for label in labels}
    for who in people:
        own = sorted((label for label in labels if owner[label] == who), key=lambda label: -shared[who, label])
        wrong = any(names.get(label, who) != who for label in own)
        if who not in known:
            yield from ["strangers", *["strangers named"] * wrong] if own else ()
        else:
            yield "enrolled"
            yield "not found" if not own else "misnamed" if wrong else "named" if own[0] in names else "unnamed"


def meetings(scratch, options):
    """Each meeting twice, with either half of its people enrolled, and absent people to make up the number."""
    folders = {seed: kit.meetings(options, seed, SCENES) for seed in options.seeds}
    rttms = {folder / f"{scene}.rttm": seed for seed, folder in folders.items() for scene in SCENES}
    parts = {rttm: taken(rttm, seed, scratch) for rttm, seed in rttms.items()}
    ways, files, tallies = offers(parts), {}, defaultdict(Counter)

    def file_for(way, who, rttm):
        """From speech that is not in this meeting, and what is enrolled already if that will do."""
        used = Spans(span for turn, part in parts[rttm] if turn.speaker == who for span in part)
        fit = [n for n, (part, source, _) in enumerate(ways[way][who]) if source != rttm and not part & used]
        for n in sorted(fit, key=lambda n: (way, who, n) not in files):
            if (way, who, n) not in files:
                files[way, who, n] = enrolled(who, ways[way][who][n], scratch)
            if files[way, who, n]:
                return files[way, who, n]
        return None

    for number, rttm in enumerate(rttms):
        truth, draw, trials = [turn for turn, _ in parts[rttm]], random.Random(number), []
        present = sorted({turn.speaker for turn in truth})
        draw.shuffle(present)
        for way in ways:
            for half in (present[::2], present[1::2]):
                absent = sorted(set(ways["a clean clip"]) - set(present))
                wanted = [*half, *draw.sample(absent, len(absent))][:ENROLLED]
                known = {who: file for who in wanted if (file := file_for(way, who, rttm))}
                (folder := scratch / f"known-{number}-{len(trials)}").mkdir()
                for file in known.values():
                    shutil.copy(file, folder)
                trials.append((way, folder, known))
        shared_cache = Cache()
        for model, recipe in RECIPES.items():
            # The meeting is diarized once. What --known adds, the last refiner, is then run for each folder.
            plain = diarcore.load_recipe(recipe, registry=REGISTRY)
            turns = finish(diarcore.open_run(rttm.with_suffix(""), plain, threads=1, cache=shared_cache)).turns
            for way, folder, known in trials:
                named = with_known(plain, folder, REGISTRY)
                run = diarcore.open_run(rttm.with_suffix(""), named, threads=1, cache=shared_cache)
                refined = run.recipe.refine[-1](Diarization(turns), run)
                tallies[model, way].update(outcomes := list(judge(truth, refined.turns, refined.names, known)))
                print(rttm.parent.name, rttm.stem, model, way, len(known), dict(Counter(outcomes)), flush=True)
        print(f"{time.process_time():.0f} CPU s so far", flush=True)
    columns = "enrolled", "named", "unnamed", "misnamed", "not found", "strangers", "strangers named"
    kit.row("Model", "Enrolled from", *columns)
    for key, tally in tallies.items():
        kit.row(*key, *(tally[column] for column in columns))
    print(f"{sum(file is None for file in files.values())} of {len(files)} enrolments were refused.")


if __name__ == "__main__":
    kit.main({"threshold": threshold, "meetings": meetings}, __doc__, [101, 102])
