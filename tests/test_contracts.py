"""Every installed component keeps the contract of its kind. CI also runs this file alone, outside the checkout."""

import pytest

from diarcore import Registry
from diarcore.components import KINDS, FeatureExtractor
from diarcore.testing import check_command, check_component

REGISTRY = Registry()
COMPONENTS = [component for kind in KINDS for component in REGISTRY.components(kind).values()]
LITE = REGISTRY.components(FeatureExtractor)["builtin_voices"]()
OPTIONS = {"timeline": {"file": "mic1.wav"}, "voices": {"fallback": LITE}}
SETTINGS = {"second_speaker": {"detect": ["hybrid_vad", "overlap"]}}


def label(component):
    """For `-k plugin_tdoa`."""
    return f"plugin_{REGISTRY.plugin_of(component).split()[0]}-{component.name}"


@pytest.mark.parametrize("component", COMPONENTS, ids=label)
def test_a_component_keeps_its_contract(component):
    name = component.name
    check_component(component(**OPTIONS.get(name, {})), settings=SETTINGS.get(name), registry=REGISTRY)


def test_the_commands_keep_theirs():
    commands = REGISTRY.commands(lambda command: command.__name__)
    assert {"run", "beamform", "train__music"} <= commands.keys()
    for command in commands.values():
        check_command(command)
