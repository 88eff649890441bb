"""Synthetic inputs with a planted truth, and checks that a plugin keeps its contracts. Any test runner will do."""

from diarcore.audio.signal import RATE
from diarcore.testing.checks import check_command, check_component, check_plugin, check_recipe
from diarcore.testing.inputs import make_cluster, make_pairs, make_result, make_scores, open_array, write_meeting
from diarcore.testing.offering import registry_with
from diarcore.testing.sounds import SEATS, VOICES, babble, conversation, delayed, meeting, noise, whole
from diarcore.testing.values import ContractError

__all__ = [
    "RATE",
    "SEATS",
    "VOICES",
    "ContractError",
    "babble",
    "check_command",
    "check_component",
    "check_plugin",
    "check_recipe",
    "conversation",
    "delayed",
    "make_cluster",
    "make_pairs",
    "make_result",
    "make_scores",
    "meeting",
    "noise",
    "open_array",
    "registry_with",
    "whole",
    "write_meeting",
]
