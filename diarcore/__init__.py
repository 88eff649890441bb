"""Who spoke when, for recordings made with one microphone or many.

Names are imported when first used, so that the command line starts at once.
"""

import os
import sys
import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from diarcore.api import beamform as beamform
    from diarcore.api import delays as delays
    from diarcore.api import diarize as diarize
    from diarcore.api import open_run as open_run
    from diarcore.cache import Cache as Cache
    from diarcore.corpus import read_corpus as read_corpus
    from diarcore.errors import DiarError as DiarError
    from diarcore.extract import extract_clips as extract_clips
    from diarcore.formats import to_format as to_format
    from diarcore.formats.exclusive import one_at_a_time as one_at_a_time
    from diarcore.formats.pyannote import from_pyannote as from_pyannote
    from diarcore.formats.pyannote import to_pyannote as to_pyannote
    from diarcore.hookspecs import hookimpl as hookimpl
    from diarcore.known import enrol as enrol
    from diarcore.labels import read_rttm as read_rttm
    from diarcore.labels import read_uem as read_uem
    from diarcore.page.report import write_report as write_report
    from diarcore.recipe import load_recipe as load_recipe
    from diarcore.registry import Registry as Registry
    from diarcore.result import Result as Result
    from diarcore.sample import SAMPLE as SAMPLE
    from diarcore.scoring import score as score
    from diarcore.stored import read_results as read_results
    from diarcore.study import compare as compare
    from diarcore.study import sweep as sweep
    from diarcore.timeline import Turn as Turn
    from diarcore.transcripts.labelling import label_transcript as label_transcript
    from diarcore.transcripts.read import read_transcript as read_transcript

_HOMES = {
    "Cache": "cache",
    "DiarError": "errors",
    "Registry": "registry",
    "Result": "result",
    "SAMPLE": "sample",
    "Turn": "timeline",
    "beamform": "api",
    "compare": "study",
    "delays": "api",
    "diarize": "api",
    "enrol": "known",
    "extract_clips": "extract",
    "from_pyannote": "formats.pyannote",
    "hookimpl": "hookspecs",
    "label_transcript": "transcripts.labelling",
    "load_recipe": "recipe",
    "one_at_a_time": "formats.exclusive",
    "open_run": "api",
    "read_corpus": "corpus",
    "read_results": "stored",
    "read_rttm": "labels",
    "read_transcript": "transcripts.read",
    "read_uem": "labels",
    "score": "scoring",
    "sweep": "study",
    "to_format": "formats",
    "to_pyannote": "formats.pyannote",
    "write_report": "page.report",
}


def _started_ns() -> int:
    """When this process started, where the system tells; otherwise now. After an exec, that is its shell's start."""
    try:
        with open("/proc/self/stat", "rb") as status:  # noqa: PTH123
            ticks = int(status.read().rpartition(b")")[2].split()[19])  # since the boot; some sandboxes say 0
        age_ns = ticks and time.clock_gettime_ns(time.CLOCK_BOOTTIME) - (ticks + 1) * 10**9 // os.sysconf("SC_CLK_TCK")
    except (OSError, AttributeError, ValueError, IndexError):
        age_ns = 0
    return time.time_ns() - max(age_ns, 0)


_STARTED_NS, _IMPORTED_NS = _started_ns(), time.time_ns()
_IMPORTED_EARLIER = frozenset(sys.modules) - {"diarcore"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'diarcore' has no attribute '{name}'")
    return getattr(import_module(f"diarcore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(_HOMES)
