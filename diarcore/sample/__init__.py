"""The synthetic sample meeting: a folder of microphones, with its reference and UEM beside it."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("meeting")
