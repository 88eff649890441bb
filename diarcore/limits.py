"""The bounds, all far above real use, that keep a small input from taking all memory or time. See docs/limits.md."""

from diarcore.errors import InputError, UsageError

MAX_CHANNELS = 256  # over all of a recording's files
MAX_HOURS = 48
MIN_RATE, MAX_RATE = 1000, 2_000_000

MAX_SPEAKERS = 1000  # that can be asked for, or be on both sides of a score
MAX_LABELS = 10_000  # speakers of one recording in an RTTM file: turns that were never clustered have one each
MAX_COLLAR_S = 3600
MAX_TIME_S = 1e10  # roughly where a float stops holding microseconds

MAX_TEXT_MB = 500
MAX_UNPACKING = 300  # a gzipped file's growth, past its first megabyte
MAX_FOLDERS = 100_000

MAX_RECIPE_MB = 1
MAX_VALUES = 10_000  # in a recipe, with its aliases written out
CHARACTERS_PER_VALUE = 100  # long text counts as several values
MAX_DEPTH = 50
MAX_EXTENDS = 32

MAX_POINTS = 2000
MAX_JOBS = MAX_THREADS = 512


def check_channels(count: int, where: object) -> None:
    if count > MAX_CHANNELS:
        raise InputError(
            f"{where}: {count} channels or more, and a recording has at most {MAX_CHANNELS}. "
            "Keep only the microphones that you need."
        )


def check_files(count: int, where: object) -> None:
    if count > MAX_CHANNELS:
        raise InputError(
            f"{where}: these {count} files would be one recording's microphones, and a recording has at most "
            f"{MAX_CHANNELS} channels. If each is a recording, name them all, or give each its own row in a list."
        )


def check_rate(rate: float, where: object) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(
            f"{where}: its rate is given as {rate} samples a second, and audio has {MIN_RATE:,} to {MAX_RATE:,}. "
            "Give it its true rate, such as 16000."
        )


def check_length(seconds: float, where: object) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(f"{where}: it lasts over {MAX_HOURS} hours, the most for one recording. Cut it into parts.")


def check_speakers(count: int) -> None:
    if count > MAX_SPEAKERS:
        raise UsageError(f"At most {MAX_SPEAKERS:,} speakers can be asked for. Leave the number out to have it found.")


def check_labels(count: int, where: object) -> None:
    if count > MAX_LABELS:
        raise InputError(
            f"{where}: {count:,} speakers, and labels may have at most {MAX_LABELS:,} for one recording. "
            "Give all the turns of a person the same name."
        )
