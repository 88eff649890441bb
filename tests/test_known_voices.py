"""Enrolled people get their names, and nobody else does. It needs the segmentation model, which is downloaded once."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import diarcore
from diarcore.errors import InputError, RecipeError, UsageError
from diarcore.known.hearing import Heard, log_odds, pieces, probabilities
from diarcore.known.store import Clip, read_people, save
from diarcore.labels import format_rttm
from diarcore.output import OutputFolder
from diarcore.recipe.extras import with_known
from diarcore.result import Diarization
from diarcore.timeline import Spans, Turn
from diarcore.voices import Trust
from spoken import in_turn, spoken, voice
from synthetic import RATE, SHARED, needs_shared, noise

REGISTRY = diarcore.Registry()
LITE = {"recipe": "auto_lite", "registry": REGISTRY, "threads": 1}
TURNS = in_turn("ABCABC", turn_s=3.5)  # the first 7 s of each voice
ANN, BO = "Ann / Lee", "李"


def clip(who):
    """Speech that is not in the meeting."""
    return voice(who)[7 * RATE : 17 * RATE]


def enrol(name, clips, folder, **options):
    return diarcore.enrol(name, clips, folder, **{"sample_rate": RATE} | LITE | options)


def who_is(turns, planted=TURNS):
    """The name that each planted speaker mostly has."""

    def shared_s(who, name):
        own = Spans.of(turn for turn in planted if turn.speaker == who)
        return (own & Spans.of(turn for turn in turns if turn.speaker == name)).duration_s

    names = sorted({turn.speaker for turn in turns})
    return [max(names, key=lambda name: shared_s(who, name)) for who in "ABC"]


@pytest.fixture(scope="module")
def enrolled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("known")
    enrol(ANN, clip("A"), folder)
    enrol(BO, clip("B"), folder)
    return folder


@pytest.fixture
def known(enrolled, tmp_path):
    return Path(shutil.copytree(enrolled, tmp_path / "known", ignore=shutil.ignore_patterns(".*")))


@pytest.fixture(scope="module")
def meeting(tmp_path_factory):
    path = tmp_path_factory.mktemp("meeting") / "meeting.wav"
    soundfile.write(path, spoken(TURNS)[0], RATE)
    path.with_suffix(".rttm").write_text(format_rttm("meeting", TURNS))
    return path


def refined(meeting, known, turns=TURNS, **options):
    """What the refiner makes of these turns, and its notes."""
    run = diarcore.open_run(meeting, known=known, **LITE | options)
    return run.recipe.refine[-1](Diarization(tuple(turns)), run), " ".join(run.notes)


@pytest.mark.parametrize("recipe", ["auto_lite", "rt09_xcorrpairs"])
def test_the_enrolled_are_named_and_a_stranger_is_not(known, recipe):
    settings = {"features.voices": "builtin_voices"}
    turns = in_turn("ABC", turn_s=7)
    result = diarcore.diarize(spoken(turns), recipe, sample_rate=RATE, known=known, speakers=3, settings=settings)
    assert who_is(result.turns, turns) == [speaker.name for speaker in result.speakers] == [ANN, BO, "speaker1"]


@needs_shared
def test_a_real_speaker_is_known_in_another_excerpt_by_either_model(tmp_path, monkeypatch):
    monkeypatch.setenv("DIAR_MODELS", str(SHARED.parent / "models"))
    real = SHARED / "real"
    diarcore.enrol("Fay", real / "trn06", tmp_path, rttm=real / "trn06.rttm", speaker="FEE083")
    for recipe in ("auto", "auto_lite"):
        turns = diarcore.read_rttm(real / "trn09.rttm")["trn09"].turns
        diarization, notes = refined(real / "trn09", tmp_path, turns, recipe=recipe)
        assert (diarization.names, notes) == ({"FEE083": "Fay"}, "")
    assert [speaker.name for speaker in diarcore.diarize(real / "trn05", known=tmp_path).speakers] == ["speaker1"]


def test_a_recipe_without_a_voice_model_gets_one_that_falls_back(known):
    recipe = with_known(diarcore.load_recipe("rt09_baseline"), known, REGISTRY)
    assert (recipe.features["voices"].model, recipe.features["voices"].fallback.name) == (
        "campplus.onnx",
        "builtin_voices",
    )


def test_a_person_who_was_split_is_joined_unless_that_cannot_be(known, meeting):
    split = [*TURNS[:3], Turn(TURNS[3].start_s, TURNS[3].end_s, "A2"), *TURNS[4:]]
    diarization, notes = refined(meeting, known, split)
    assert [diarization.names.get(turn.speaker) for turn in diarization.turns] == [ANN, BO, None] * 2
    assert f"joined, as both have the voice of {ANN}" in notes

    at_once = [*split, Turn(TURNS[0].start_s, TURNS[0].start_s + 0.5, "A2")]
    for turns, options in ((split, {"speakers": 4}), (at_once, {})):
        diarization, notes = refined(meeting, known, turns, **options)
        assert (diarization.turns, sorted(diarization.names.values())) == (tuple(turns), [ANN, BO])
        assert f"left unnamed, who sounds like {ANN}" in notes


def test_a_voice_with_two_names_gets_neither(known, meeting):
    assert f"The same speech is enrolled as {ANN}" in enrol("Cy", clip("A"), known).notes[-1]
    diarization, notes = refined(meeting, known)
    assert diarization.names == {"B": BO}
    assert "more than one known voice" in notes


def test_enrolling_again_adds_and_a_clip_counts_once(known, tmp_path):
    before = {file: file.read_bytes() for file in known.iterdir()}
    again = enrol(f" {ANN}\n", clip("A"), known)
    assert (again.file, again.n_clips) == (None, 1)
    (folder := tmp_path / "clips").mkdir()
    for name, samples in {"a": voice("A")[: 4 * RATE], "copy": voice("A")[: 4 * RATE], "hiss": noise(2, 0)}.items():
        soundfile.write(folder / f"{name}.wav", samples, RATE)
    more = enrol(ANN, folder, known)
    assert (more.n_clips, more.speech_s - again.speech_s) == (2, pytest.approx(4, abs=0.5))
    assert more.notes[0].startswith("hiss.wav: left out")
    assert {file: file.read_bytes() for file in before} == before


def test_only_speech_counts(known, tmp_path):
    padded = enrol(ANN, np.concatenate([noise(8, 0, 0.002), clip("A"), noise(8, 1, 0.002)]), tmp_path / "padded")
    assert padded.speech_s == pytest.approx(read_people(known)[ANN].speech_s, abs=1)


def test_clips_that_will_not_do_add_nothing(tmp_path, meeting):
    folder = tmp_path / "known"
    for clips, options, error, message in [
        (noise(3, 0), {}, InputError, "too little speech"),
        (clip("A")[: 2 * RATE], {}, InputError, "It takes 3 s"),
        ([clip("A"), meeting], {}, InputError, "meeting.wav: several people"),
        (meeting, {"rttm": meeting.with_suffix(".rttm")}, UsageError, "--speaker"),
        (meeting, {"rttm": meeting.with_suffix(".rttm"), "speaker": "D"}, InputError, "Its speakers: A, B, C"),
        ([meeting, meeting], {"speaker": "speaker1"}, UsageError, "one recording at a time"),
        (tmp_path, {}, InputError, "no audio files"),
        ([], {}, UsageError, "one or more clips"),
    ]:
        with pytest.raises(error, match=message):
            enrol(ANN, clips, folder, **options)
    for name in (" ", "a\x1b[0m"):
        with pytest.raises(UsageError, match="cannot be a name"):
            enrol(name, clip("A"), folder)
    assert not folder.exists()


def test_any_name_stays_in_the_folder_and_apart(tmp_path):
    names = ["Ann", "ann", "../../up", "a/b", "a_b", ".hidden", "C:\\x", "=1+1", "Łucja 李", "😀" * 300]
    for name in names:
        save(OutputFolder(tmp_path / "known"), name, [Clip(id="0", source="", speech_s=5, voices={"m": [1.0]})])
    assert list(read_people(tmp_path / "known")) == sorted(names)
    assert len({file.name.casefold() for file in tmp_path.rglob("*.json") if file.parent.name == "known"}) == len(names)


def test_the_released_format_opens():
    [person] = read_people(Path(__file__).with_name("known_format_1")).values()
    assert (person.name, person.speech_s) == ("Speaker Å", 16.0)
    assert person.voice("model one").vector == pytest.approx(np.array([3, 1, 0]) / 10**0.5)
    assert person.voice("model two").seconds == 12.0


def test_clips_that_the_model_has_not_heard_are_mentioned(known, meeting):
    save(OutputFolder(known), BO, [Clip(id="0", source="", speech_s=5, voices={"another model": [1.0]})])
    diarization, notes = refined(meeting, known)
    assert diarization.names == {"A": ANN, "B": BO}
    assert f"Some clips of {BO} were enrolled without" in notes


def test_voices_of_another_model_are_neither_compared_nor_ignored(known, meeting):
    file = next(known.glob("Ann*.json"))
    file.write_text(file.read_text("utf-8").replace("embedding sha256:", "embedding sha256:0"), "utf-8")
    with pytest.raises(InputError, match=f"{ANN} was enrolled with other voice models"):
        refined(meeting, known)
    assert enrol(ANN, clip("A"), known).n_clips == 1
    assert refined(meeting, known)[0].names == {"A": ANN, "B": BO}


@needs_shared
def test_who_was_enrolled_without_campplus_is_still_named_with_a_note(known, meeting, monkeypatch):
    monkeypatch.setenv("DIAR_MODELS", str(SHARED.parent / "models"))
    enrol(BO, clip("B"), known, recipe="auto")
    diarization, notes = refined(meeting, known, recipe="auto")
    assert diarization.names == {"A": ANN, "B": BO}
    assert f"built-in one: {ANN}. Enrol" in notes


def test_a_folder_that_will_not_do_is_refused_before_the_audio(known, tmp_path):
    def refused(folder, message):
        with pytest.raises(UsageError, match=message):
            diarcore.diarize("absent.wav", known=folder, **LITE)
        with pytest.raises(RecipeError, match=message):
            diarcore.load_recipe("auto", {"refine": [{"use": "known_voices", "folder": folder}]}, registry=REGISTRY)

    refused(tmp_path / "absent", "no such folder")
    refused(tmp_path, "nobody is enrolled")
    file = next(known.glob("Ann*.json"))
    data = json.loads(file.read_bytes())
    [clip] = data["clips"]
    for damage, message in [
        ({"format_version": 2}, "later release"),
        ({"format_version": None}, "not a voice"),
        ({"clips": [clip | {"speech_s": float("nan")}]}, "speech_s"),
        ({"clips": [clip | {"voices": dict.fromkeys(clip["voices"], (1.0,))}]}, "differ in length"),
    ]:
        file.write_text(json.dumps(data | damage))
        refused(known, message)
    file.write_text(json.dumps(data)[:100])
    refused(known, "not JSON")
    file.write_text(json.dumps(data, indent=1), "utf-8-sig", newline="\r\n")
    assert list(read_people(known)) == [ANN, BO]


def test_the_commands_enrol_from_a_result_and_a_changed_folder_redoes_a_kept_one(diar, known, meeting, tmp_path):
    run = "recipe", "auto_lite", meeting, "--known", known
    assert "speaker1" in diar(*run).stdout
    assert "Kept" in diar(*run).stdout
    labels = "--rttm", "diar-out/meeting.rttm", "--speaker", "speaker1"
    assert "[b]Cy: 7 s" in diar("enrol", "[b]Cy", meeting, *labels, "--known", known, "--recipe", "auto_lite").stdout
    assert "Wrote" in diar(*run).stdout
    assert who_is(diarcore.Result.load(tmp_path / "diar-out/meeting.json").turns) == [ANN, BO, "[b]Cy"]


def test_less_speech_and_more_people_need_more_likeness():
    def chance(long_cosine, seconds, n_enrolled):
        cosine = long_cosine / (1 + Trust().half_s / seconds)
        a, b = Heard(np.array([1.0, 0.0]), seconds), Heard(np.array([cosine, (1 - cosine**2) ** 0.5]), seconds)
        return probabilities([log_odds(a, b, Trust(threshold=0.5)), *[-10] * (n_enrolled - 1)])[0]

    assert chance(0.5, 2, 1) == pytest.approx(0.5) == chance(0.5, 60, 1)
    assert chance(0.6, 60, 1) > 0.8 > chance(0.6, 2, 1) > 0.5 > chance(0.6, 60, 20)


def test_pieces_come_from_all_through_the_longer_stretches():
    long = Spans((20 * n, 20 * n + 6) for n in range(10))
    chosen = pieces(long | Spans((20 * n + 10, 20 * n + 10.3) for n in range(10)), 28)
    assert [piece.duration_s for piece in chosen] == pytest.approx([4] * 7)
    assert not any(piece - long for piece in chosen)
    assert (chosen[0].edges_s[0], chosen[-1].edges_s[-1]) == (0, 186)
    assert pieces(Spans([(1, 1.5), (3, 3.7)]), 28) == [Spans([(1, 1.5), (3, 3.7)])]
