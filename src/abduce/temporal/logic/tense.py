"""Past or future: what the verbs and prepositions of a sentence imply for a date such as "Monday" or "in June"."""

import re
from typing import NamedTuple

from abduce.temporal.grammar.cues import split_words

FUTURE_PROBABILITIES = {"past": 0.02, "distant past": 0.15, "present": 0.88, "future": 0.96}
"""The probability of the future for each class of cue. `benchmarks/time_direction.py` measures them."""

_PAST_WORDS = split_words(
    """ago ate became began bought broke brought built came caught chose did didn died drew drove fell felt fled flew
    forgot fought found gave got grew had heard held hid kept knew led left lost made meant met paid ran rang rose said
    sang sank sat saw sent shot slept sold spent spoke stole stood struck swept taught thought threw told took was wasn
    went were weren withdrew woke won wore wrote born"""
)
_FUTURE_WORDS = split_words(
    """add available begins book bring cancel can closes come could deadline due effective ends expect expected expects
    expire expires free going gonna hope hoping join let lets ll must need needs opens payable plan planned planning
    plans please remind reserve resume schedule scheduled see set shall should slated starts upcoming want wanna wants
    will wo won't would"""
)
_PRESENT_WORDS = split_words("am are aren do does has have is isn m re runs works")
_AUXILIARIES = split_words("am are be being get gets is m re the a an")
_RESCHEDULING = re.compile(
    r"\b(?:(?:moved|postponed|pushed|delayed|extended|rescheduled|adjourned|deferred|brought forward)\b[^.;]{0,70}"
    r"\b(?:to|until|till|through)|(?:scheduled|set|planned|slated|booked|rescheduled)\b[^.;,]{0,30}\bfor|"
    r"(?:scheduled|booked|reserved|rented|leased|signed up)\b[^.;,]{0,70}\b(?:until|till|through)) $"
)
_WORD = re.compile(r"won't|[a-z]+")
_NOT_VERBS = split_words("need speed feed indeed hundred united limited shed weed seed proceed exceed succeed wed")
_FORWARD_WORDS = split_words("to by until till for")  # After a past verb, they can still introduce a future date.
_MAX_GOVERNING_DISTANCE = 8  # words
_MAX_WORDS_BEFORE, _MAX_WORDS_AFTER = 30, 14


class Cue(NamedTuple):
    tense: str  # a key of FUTURE_PROBABILITIES
    word: str


def find_tense_cue(prefix: str, suffix: str) -> Cue | None:
    """Return the cue nearest to a date in its sentence. A cue in `prefix` has priority over one in `suffix`."""
    prefix = prefix.lower()
    if prefix.endswith("since "):
        return Cue("past", "since")
    if prefix.endswith(("to ", "until ", "till ", "through ", "for ")) and (match := _RESCHEDULING.search(prefix)):
        return Cue("future", match[0].split()[0])
    if prefix.endswith("from ") and suffix.startswith(" to ") and (match := _RESCHEDULING.search(f"{prefix}to ")):
        return Cue("present", match[0].split()[0])  # The former date of a rescheduled event is usually still ahead.
    if suffix.startswith(("'s ", "’s ")) and not _FUTURE_WORDS & set(_WORD.findall(prefix + suffix[:60])):
        return Cue("distant past", "'s")
    before = _WORD.findall(prefix.replace("’", "'"))[-_MAX_WORDS_BEFORE:]
    for index in reversed(range(len(before))):
        if tense := _classify_word(before, index):
            if tense == "past" and before[index].endswith("ed") and "will" in before[max(index - 10, 0) : index]:
                return Cue("future", "will")  # "will redeem the preferred shares on"
            is_distant = len(before) - index > _MAX_GOVERNING_DISTANCE or not _FORWARD_WORDS.isdisjoint(before[index:])
            return Cue("distant past" if tense == "past" and is_distant else tense, before[index])
    after = _WORD.findall(suffix[:200].lower().replace("’", "'"))[:_MAX_WORDS_AFTER]
    return next((Cue(tense, word) for index, word in enumerate(after) if (tense := _classify_word(after, index))), None)


def _classify_word(words: list[str], index: int) -> str | None:
    word, previous = words[index], words[index - 1] if index else ""
    if word in _FUTURE_WORDS:
        return None if previous in ("the", "a", "its", "his", "her") and word != "deadline" else "future"
    if word in _PAST_WORDS or (word.endswith("ed") and len(word) > 4 and word not in _NOT_VERBS):
        return None if previous in _AUXILIARIES else "past"  # In "will be closed", the auxiliary has the tense.
    if word in ("am", "m") and previous != "i":  # "9 am", "9 p.m."
        return None
    if word == "be":
        return "future"
    if word in ("has", "have") and index + 1 < len(words) and _classify_word(words, index + 1) == "past":
        return "past"
    return "present" if word in _PRESENT_WORDS else None
