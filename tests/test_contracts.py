"""Every installed component keeps the contract of its kind. CI also runs this file alone, outside the checkout."""

import pytest
import soundfile

import diarcore
from diarcore.components import KINDS, FeatureExtractor
from diarcore.testing import check_command, check_component

REGISTRY = diarcore.Registry()
COMPONENTS = [component for kind in KINDS for component in REGISTRY.components(kind).values()]
LITE = REGISTRY.components(FeatureExtractor)["builtin_voices"]()
OPTIONS = {"timeline": {"file": "mic1.wav"}, "voices": {"fallback": LITE}}
SETTINGS = {"second_speaker": {"detect": ["hybrid_vad", "overlap"]}}
NO_DOWNLOAD = {"features.voices": "builtin_voices"}


def enrolled(folder):
    samples, rate = soundfile.read(diarcore.SAMPLE / "mic1.ogg")
    diarcore.enrol("Ann", samples[2 * rate : 10 * rate], folder, sample_rate=rate, recipe="auto_lite")
    return folder


def label(component):
    """For `-k plugin_tdoa`."""
    return f"plugin_{REGISTRY.plugin_of(component).split()[0]}-{component.name}"


@pytest.mark.parametrize("component", COMPONENTS, ids=label)
def test_a_component_keeps_its_contract(component, tmp_path):
    name = component.name
    options = {"folder": enrolled(tmp_path)} if name == "known_voices" else OPTIONS.get(name, {})
    settings = SETTINGS.get(name, {}) | (NO_DOWNLOAD if name != "voices" else {})
    check_component(component(**options), settings=settings, registry=REGISTRY)


def test_the_commands_keep_theirs():
    commands = REGISTRY.commands(lambda command: command.__name__)
    assert {"run", "beamform", "train__music"} <= commands.keys()
    for command in commands.values():
        check_command(command)
