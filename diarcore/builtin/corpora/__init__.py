"""The corpora and manifests that the core reads."""

from diarcore.builtin.corpora.kaldi import Kaldi
from diarcore.builtin.corpora.lhotse import Lhotse
from diarcore.builtin.corpora.lists import PlainList
from diarcore.builtin.corpora.meetings import Ami, Icsi, NistRt

READERS = Ami, Icsi, Kaldi, Lhotse, NistRt, PlainList
