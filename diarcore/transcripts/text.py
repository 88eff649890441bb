"""Words and the text that they are part of, in scripts with spaces and without."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

# Thai and Lao, Tibetan, Myanmar, Khmer, then Chinese and Japanese with their punctuation.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]"
)
_SENTENCE_ENDS = tuple(".?!…。？！؟۔।॥።")
_AFTER_THE_END = " \t\n\u00a0\"'”’»)]」』）"
_WINDOW = 120  # letters compared at a time, which keeps a long text's alignment linear


def is_unspaced(char: str) -> bool:
    return bool(_UNSPACED.match(char))


def ends_sentence(text: str) -> bool:
    return text.rstrip(_AFTER_THE_END).endswith(_SENTENCE_ENDS)


def breaks_off(text: str) -> bool:
    return text.rstrip().endswith(("-", "–", "—"))


def can_begin(text: str) -> bool:
    """Not if it is only closing punctuation, or starts with a mark that sits on the letter before."""
    if text[:1].isalnum():
        return True
    return bool(text) and unicodedata.category(text[0])[0] != "M" and (_opens(text[0]) or any(map(str.isalnum, text)))


def is_one_word(before: str, after: str) -> bool:
    """Whether the two touch in a script that has spaces, as do the `10` and `,000` that Whisper times apart."""
    return not any(char.isspace() or is_unspaced(char) for char in before[-1:] + after[:1])


def can_part(before: str, after: str) -> bool:
    """Whether a segment may end between the two: not within a word, nor so as to strand punctuation."""
    opens_a_reply = after.strip() in ("-", "–", "—") and ends_sentence(before)
    return (can_begin(after) or opens_a_reply) and not is_one_word(before, after) and any(map(str.isalnum, before))


def spellings(text: str, words: Sequence[str]) -> list[str]:
    """The text cut into a piece for each word. Nothing is lost, and a word that the text lacks gets an empty one."""
    return [text[start:end] for start, end in pairwise([*word_starts(text, words), len(text)])]


def joined(parts: Iterable[str]) -> str:
    """With spaces between them, except within a script that has none."""
    pieces: list[str] = []
    for part in filter(None, parts):
        if pieces and not (is_unspaced(pieces[-1][-1]) and is_unspaced(part[0])):
            pieces.append(" ")
        pieces.append(part)
    return "".join(pieces)


def word_starts(text: str, words: Sequence[str]) -> list[int]:
    """Where in the text each word begins: 0 for the first, and never decreasing.

    The words may lack the text's punctuation and case, or differ from it where somebody corrected it.
    """
    starts, at = [], 0
    for word in words:
        while text[at : at + 1].isspace():
            at += 1
        if not text.startswith(word, at):
            starts = _starts_by_letters(text, words)
            break
        starts.append(at)
        at += len(word)
    return [0, *starts[1:]] if words else []


def _starts_by_letters(text: str, words: Sequence[str]) -> list[int]:
    places = [at for at, char in enumerate(text) if char.isalnum()]
    letters = [_letters(word) for word in words]
    matches = _aligned("".join(letters), _letters(text))
    starts = [0]
    for first in accumulate(map(len, letters[:-1])):
        found = first < len(matches) and matches[first] < len(places)
        starts.append(_start_of_word(text, places[matches[first]], starts[-1]) if found else len(text))
    return starts


def _letters(text: str) -> str:
    return "".join(char.lower()[0] for char in text if char.isalnum())


def _aligned(said: str, written: str) -> Sequence[int]:
    """For each letter of `said`, its place in `written`."""
    if said == written:
        return range(len(said))
    matches: list[int] = []
    at = 0
    while (done := len(matches)) < len(said):
        edits = SequenceMatcher(None, said[done : done + _WINDOW], written[at : at + _WINDOW], False).get_opcodes()
        found = [at + min(j + step, j_end) for _, i, i_end, j, j_end in edits for step in range(i_end - i)]
        if done + _WINDOW < len(said):  # the window's edge may have misled its second half
            found, at = found[: _WINDOW // 2], found[_WINDOW // 2]
        matches += found
    return matches


def _start_of_word(text: str, at: int, earliest: int) -> int:
    """Back from a letter to the space before its word or, in a script without spaces, over opening punctuation."""
    unspaced = is_unspaced(text[at])
    while at > earliest and not (char := text[at - 1]).isspace():
        if (unspaced or is_unspaced(char)) and not _opens(char):
            break
        at -= 1
    return max(at, earliest)


def _opens(char: str) -> bool:
    return char in "¿¡" or unicodedata.category(char) in ("Ps", "Pi")
