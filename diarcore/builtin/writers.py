"""The files that every run writes by default."""

from diarcore.components import Writer
from diarcore.labels import format_uem
from diarcore.result import Result
from diarcore.timeline import Spans


class Rttm(Writer):
    """The turns, as RTTM."""

    name = "rttm"
    suffix = ".rttm"

    def __call__(self, result: Result) -> str:
        return result.to_rttm()


class Uem(Writer):
    """The time that was diarized, as a UEM."""

    name = "uem"
    suffix = ".uem"

    def __call__(self, result: Result) -> str:
        return format_uem(result.id, Spans([(0.0, result.duration_s)]))


class Json(Writer):
    """The whole result: turns, speakers, regions, microphones and pairs."""

    name = "json"
    suffix = ".json"

    def __call__(self, result: Result) -> str:
        return result.to_json()
