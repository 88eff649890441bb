"""Enrolled voices, by which people keep their names from one recording to the next."""

from diarcore.known.enrolment import Enrolled, enrol

__all__ = ["Enrolled", "enrol"]
