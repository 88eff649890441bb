"""Text files as people save them. Every reader of text gets it from here."""

import gzip
import json
import os
import re
import zlib
from pathlib import Path
from typing import Any
from unicodedata import normalize

from diarcore import limits
from diarcore.errors import InputError

MB = 1 << 20
_CURLY_QUOTED = re.compile("[“”„«]([^“”„«»]*)[“”»]|[\u2018\u2019\u201a](.*)[\u2018\u2019]")


def read_text(path: Path, most_mb: int = limits.MAX_TEXT_MB) -> str:
    return decoded(read_bytes(path, most_mb), path)


def read_bytes(path: Path, most_mb: int = limits.MAX_TEXT_MB) -> bytes:
    """Unpacked, if its name ends in .gz."""
    most, problem = most_mb * MB, f"it holds over {most_mb} MB, the most for a file of its kind"
    try:
        size = path.stat().st_size  # 0 for a pipe
        packed = path.suffix.lower() == ".gz"
        if packed and (plausible := MB + size * limits.MAX_UNPACKING) < most:
            most, problem = plausible, f"it unpacks to over {limits.MAX_UNPACKING} times its size. Unpack it first"
        if size <= most:
            with gzip.open(path) if packed else path.open("rb") as file:
                data = bytearray()
                while len(data) <= most and (block := file.read(MB)):
                    data += block
            if len(data) <= most:
                return bytes(data)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or f'cannot be read ({error})'}.") from error
    raise InputError(f"{path}: {problem}.")


def decoded(data: bytes, path: Path, errors: str = "strict") -> str:
    """From UTF-8, 16 or 32, with one kind of line ending, and no byte order mark even where files were joined."""
    try:
        text = data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        text = error.object[: error.start].decode(error.encoding, "replace") + "\0"  # which marks the fault
    text = text.replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if (fault := text.find("\0")) >= 0:  # as where PowerShell's >> has added UTF-16 to UTF-8
        number = text.count("\n", 0, fault) + 1
        raise InputError(f"{path}, line {number}: this is not UTF-8 text. Save the file as UTF-8.")
    return text


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        number, cause = first_line + error.lineno - 1, error.msg
        if (char := text[error.pos : error.pos + 1]) and not char.isascii():
            cause += f"; {char!a} is not a plain quote or space"
        raise InputError(f"{path}, line {number}: this is not JSON ({cause}).") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as JSON ({error}).") from error


def unquoted(value: str) -> str:
    """Without the curly quotes that a word processor makes of straight ones around a value."""
    return match[1] or match[2] or "" if (match := _CURLY_QUOTED.fullmatch(value)) else value


def file_spellings(name: str) -> list[str]:
    """As a file system may hold it: macOS decomposes accents, and a no-break space may stand for a plain one."""
    plain = name.replace("\xa0", " ")
    return list(dict.fromkeys([name, *(normalize(form, text) for text in (name, plain) for form in ("NFC", "NFD"))]))


def named_path(folder: Path, text: str) -> Path:
    """The path that a file in `folder` names, though it was written on another system or pasted from a web page."""
    written = folder / os.path.expanduser(text)  # noqa: PTH111  # pathlib's forms raise on some texts
    if os.path.exists(written):  # noqa: PTH110
        return written
    portable, found = Path(os.path.expanduser(text.replace("\\", "/"))), folder  # noqa: PTH111
    for part in portable.parts:
        forms = (found / name for name in file_spellings(part))
        if (step := next(filter(os.path.exists, forms), None)) is None:
            return folder / portable
        found = step
    return found
